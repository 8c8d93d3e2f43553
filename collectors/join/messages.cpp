#include "collectors/join/messages.hpp"

#include <algorithm>
#include <span>

namespace gpuwait::joining {
namespace {

// The calls that a thread made between one communication kernel's launch and this one's.
void add_calls_of_kernel(Trace& trace, OpId op, std::span<const MessageRecord> calls) {
  const auto differs = [&](const MessageRecord& each) {
    return each.message.group != calls.back().message.group;
  };
  // Which of several communicators is launched first is NCCL's own choice.
  if (calls.empty() || std::ranges::any_of(calls, differs)) return;
  if (calls.back().message.kind == MessageKind::collective) calls = calls.last(1);
  for (const MessageRecord& call : calls) trace.messages.emplace_back(call.message).op = op;
}

}  // namespace

void add_messages(Records& records) {
  if (records.messages.empty()) return;
  Trace& trace = records.trace;
  std::vector<MessageRecord>& messages = records.messages;
  const auto by_launch = [](const MessageRecord& each) {
    return std::tuple(each.correlation, each.pid, each.thread, each.time);
  };
  std::ranges::stable_sort(messages, {}, by_launch);

  std::vector<const Op*> kernels;
  for (const Op& op : trace.ops) {
    if (op.kind == OpKind::kernel && is_collective(trace.names[op.name]) && !op.in_graph)
      kernels.push_back(&op);
  }
  std::ranges::stable_sort(kernels, {}, [](const Op* op) { return op->launch.value_or(op->ran).start; });
  std::map<std::pair<Pid, Maybe<std::uint32_t>>, Time> last_launches;
  for (const Op* op : kernels) {
    const Pid pid = trace.processes[trace.streams[op->stream].process].pid;
    if (op->correlation) {
      for (const MessageRecord& stated :
           std::ranges::equal_range(messages, op->correlation, {}, &MessageRecord::correlation))
        trace.messages.emplace_back(stated.message).op = trace.ops.id_of(*op);
    }
    if (!op->launch) continue;
    const auto from = [&](Time time) {
      return std::ranges::lower_bound(messages, by_launch({.pid = pid, .thread = op->thread, .time = time}),
                                      {}, by_launch);
    };
    Time& last = last_launches.try_emplace({pid, op->thread}, Time::min()).first->second;
    add_calls_of_kernel(trace, trace.ops.id_of(*op), {from(last), from(op->launch->start)});
    last = op->launch->start;
  }
  std::ranges::stable_sort(trace.messages, {}, &Message::op);
}

}  // namespace gpuwait::joining
