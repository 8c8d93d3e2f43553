#include "collectors/cupti/stall_finder.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

constexpr std::int64_t ops_in_a_buffer = 100'000;
// Records of several threads arrive out of order, so their count is off by those that are on the way.
constexpr std::int64_t count_error = 8;
constexpr std::int64_t count_error_of_streams = 5'000;
constexpr Nanos shortest_stall = std::chrono::microseconds(300);
constexpr Nanos longest_stall = std::chrono::milliseconds(10);

}  // namespace

void StallFinder::mark(Activity& activity, const std::function<std::uint32_t(std::string_view)>& name) {
  std::map<std::uint32_t, const CallActivity*> slow;
  for (const CallActivity& call : activity.calls) {
    const auto explains = [&](const OverheadActivity& each) {
      return each.start < call.end && call.start < each.end;
    };
    if (const Nanos length = call.end - call.start; length >= shortest_stall && length <= longest_stall &&
                                                    std::ranges::none_of(activity.overheads, explains))
      slow.try_emplace(call.correlation, &call);
  }
  for (const std::vector<GpuActivity>* ops : {&activity.ops, &activity.unfinished}) {
    for (const GpuActivity& op : *ops) {
      if (op.is_migration) continue;
      if (!first_stream_) first_stream_ = op.stream.stream;
      has_several_streams_ = has_several_streams_ || first_stream_ != op.stream.stream;
      Context& context = contexts_[op.stream.context];
      const std::int64_t error = has_several_streams_ ? count_error_of_streams : count_error;
      const std::int64_t count = context.ops++ + error;
      const std::int64_t buffer = count / ops_in_a_buffer;
      if (count % ops_in_a_buffer > 2 * error || buffer == context.last_marked) continue;
      const auto call = slow.find(op.correlation);
      if (call == slow.end()) continue;
      context.last_marked = buffer;
      activity.overheads.push_back({CallKind::profiler, name("CUPTI reusing its GPU memory"),
                                    call->second->thread, call->second->start, call->second->end});
    }
  }
}

}  // namespace gpuwait
