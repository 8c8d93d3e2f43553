#include "watch/shared_delays.hpp"

#include <algorithm>
#include <vector>

namespace gpuwait {
namespace {

constexpr std::size_t most_remembered = 256;

// Each examination matches the clocks anew, so their times differ a little.
Nanos slack_of(const SeenJob& job) { return job.open.length() / 100; }

// A job of another thread is a part of it only if it waits for that thread.
bool holds(const SeenJob& outer, const SeenJob& inner) {
  const bool may_hold = inner.thread == outer.thread ||
                        (inner.thread.first == outer.thread.first && outer.cause.may_wait_for_another);
  return may_hold && inner.name != outer.name && outer.open.contains(inner.open.start + slack_of(inner)) &&
         outer.open.contains(inner.open.end - slack_of(inner));
}

}  // namespace

Nanos SharedDelays::lost_inside(const SeenJob& job) const {
  Nanos lost{};
  for (const auto& [inner, excess] : last_slow_) lost += holds(job, inner) ? excess : Nanos{};
  return lost;
}

Nanos SharedDelays::lost_behind(const SeenJob& job, std::span<const SeenJob> jobs) const {
  Time free = job.when.start;
  const auto add = [&](PidAndThread thread, const std::string& name, Time close, Time end) {
    if (thread == job.thread && name != job.name && close < job.open.start + slack_of(job))
      free = std::max(free, std::min(end, job.when.end));
  };
  for (const SeenJob& other : jobs) add(other.thread, other.name, other.open.end, other.when.end);
  for (const auto& [key, ends] : last_ends_) add(key.first, key.second, ends.first, ends.second);
  return free - job.when.start;
}

void SharedDelays::discount(std::span<SeenJob> jobs) {
  std::vector<SeenJob*> slow;
  for (SeenJob& job : jobs) {
    if (job.is_slow && !job.is_cut) slow.push_back(&job);
  }
  std::ranges::stable_sort(slow, {}, &SeenJob::time);
  for (SeenJob* job : slow) {
    const Nanos own = job->time - lost_inside(*job) - lost_behind(*job, jobs);
    job->is_slow = own > job->over;
    if (job->is_slow) last_slow_.emplace_back(*job, std::max(own - job->usual, Nanos{}));
    if (last_slow_.size() > most_remembered) last_slow_.pop_front();
  }
  if (last_ends_.size() > most_remembered) last_ends_.clear();
  for (const SeenJob& job : jobs) {
    if (job.when.end > job.open.end) last_ends_[{job.thread, job.name}] = {job.open.end, job.when.end};
  }
}

}  // namespace gpuwait
