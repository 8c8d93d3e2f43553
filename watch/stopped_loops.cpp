#include "watch/stopped_loops.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/units.hpp"

namespace gpuwait {
namespace {

// A loop also stops for an op that hangs. By this much later, its process has told of that op.
constexpr Nanos time_to_hear_of_ops = std::chrono::seconds(1);

bool has_stuck_op(const ProcessSnapshot& process, Time since) {
  return std::ranges::any_of(process.chunks, [&](const auto& kept) {
    return kept->written >= since && !kept->chunk.activity.unfinished.empty();
  });
}

// A server waits for its next request on a socket or a timer. A thread that runs is mostly writing a
// checkpoint, and a compiler waits for its workers.
// Where jobs have ranges, only the wait for a batch is a part of them that lies outside.
bool may_be_stuck(const ThreadDoing& doing, bool has_ranges) {
  if (doing.marks.contains(Reason::compile)) return false;
  return doing.marks.contains(Reason::input) ||
         (!has_ranges && (doing.state == ThreadState::on_lock || doing.state == ThreadState::on_gil));
}

}  // namespace

std::optional<Hang> StoppedLoops::find(const WindowSnapshot& snapshot, const Loops& loops,
                                       const JobNames& names,
                                       const std::function<std::vector<ThreadDoing>()>& threads) {
  std::erase_if(pauses_, [&](const auto& each) {
    const Loops::Loop* loop = loops.of(each.first);
    return loop == nullptr || loop->number != each.second.loop;
  });
  std::optional<Hang> hang;
  for (const ProcessSnapshot& process : snapshot.processes) {
    const Loops::Loop* loop = loops.of(process.head.pid);
    if (loop == nullptr || !process.is_alive() || snapshot.is_unheard(process)) continue;
    Pauses& pauses = pauses_[process.head.pid];
    if (const Time last_work = last_work_of(process); last_work > pauses.last_work)
      pauses = {
          .loop = loop->number, .last_work = last_work, .longest = std::max(pauses.longest, pauses.present)};
    if (pauses.last_work == Time::min()) continue;
    pauses.present = snapshot.whole.end - pauses.last_work;
    if (hang ||
        pauses.present < std::max({after_ + time_to_hear_of_ops, 2 * pauses.longest, pauses.next_look}))
      continue;
    pauses.next_look = pauses.present + after_;
    const auto is_stuck_loop = [&](const ThreadDoing& doing) {
      return doing.pid == process.head.pid && doing.thread == loop->thread &&
             may_be_stuck(doing, !names.empty());
    };
    if (has_stuck_op(process, pauses.last_work) || oldest_open_job(process, names) ||
        !std::ranges::any_of(threads(), is_stuck_loop))
      continue;
    pauses.next_look = Nanos::max();
    hang = {fmt::format("the loop{} has done no GPU work for {}", in_process(snapshot, process),
                        format_time(pauses.present))};
  }
  return hang;
}

}  // namespace gpuwait
