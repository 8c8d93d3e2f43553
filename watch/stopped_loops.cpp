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

// A server waits for its next request on a socket, or polls for it with a timer.
bool may_be_stuck(const ThreadDoing& doing) {
  return doing.waits_for_input || doing.state == ThreadState::running ||
         doing.state == ThreadState::on_lock || doing.state == ThreadState::on_gil;
}

}  // namespace

std::optional<Hang> StoppedLoops::find(const WindowSnapshot& snapshot,
                                       const std::map<std::int64_t, std::uint32_t>& loops,
                                       const std::function<std::vector<ThreadDoing>()>& threads) {
  std::erase_if(pauses_, [&](const auto& each) { return !loops.contains(each.first); });
  std::optional<Hang> hang;
  for (const ProcessSnapshot& process : snapshot.processes) {
    const auto loop = loops.find(process.head.pid);
    if (loop == loops.end() || process.state != ProcessSnapshot::State::runs) continue;
    Pauses& pauses = pauses_[loop->first];
    if (const Time last_work = last_work_of(process); last_work > pauses.last_work)
      pauses = {.last_work = last_work, .longest = std::max(pauses.longest, pauses.present)};
    if (pauses.last_work == Time::min()) continue;
    pauses.present = snapshot.whole.end - pauses.last_work;
    // The threads are looked at only once in a pause, since that costs more than all the rest.
    if (pauses.present < std::max(after_ + time_to_hear_of_ops, 2 * pauses.longest) ||
        std::exchange(pauses.is_judged, true) || has_stuck_op(process, pauses.last_work))
      continue;
    const auto is_stuck_loop = [&](const ThreadDoing& doing) {
      return doing.pid == loop->first && doing.thread == loop->second && may_be_stuck(doing);
    };
    if (!hang && std::ranges::any_of(threads(), is_stuck_loop))
      hang = {fmt::format("the loop{} has done no GPU work for {}", in_process(snapshot, process),
                          format_time(pauses.present))};
  }
  return hang;
}

}  // namespace gpuwait
