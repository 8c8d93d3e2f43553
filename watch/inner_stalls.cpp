#include "watch/inner_stalls.hpp"

#include <algorithm>
#include <vector>

namespace gpuwait {

void InnerStalls::discount(std::span<SeenJob> jobs) {
  constexpr std::size_t most_remembered = 256;
  std::vector<SeenJob*> slow;
  for (SeenJob& job : jobs) {
    if (job.is_slow && !job.is_cut) slow.push_back(&job);
  }
  std::ranges::stable_sort(slow, {}, &SeenJob::time);
  for (SeenJob* job : slow) {
    Nanos own = job->time;
    for (const SeenJob& inner : last_slow_) {
      if (inner.thread == job->thread && inner.name != job->name &&
          job->when.contains(inner.when.start + inner.when.length() / 2) && inner.time <= job->time)
        own -= std::max(inner.time - inner.usual, Nanos{});
    }
    job->is_slow = own > job->over;
    if (job->is_slow) last_slow_.push_back(*job);
    if (last_slow_.size() > most_remembered) last_slow_.pop_front();
  }
}

}  // namespace gpuwait
