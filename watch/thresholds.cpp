#include "watch/thresholds.hpp"

#include <algorithm>

#include "analysis/stats/statistics.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_recent_jobs = 1000;
constexpr std::size_t least_recent_jobs = 5;
// Hosts delay a thread by less than this now and then, whatever the program does.
constexpr Nanos least_excess = std::chrono::milliseconds(10);

Thresholds::Threshold threshold_of(const std::deque<Nanos>& recent) {
  if (recent.empty()) return {};
  std::vector<Nanos> times(recent.begin(), recent.end());
  const Nanos usual = quantile_of(times, 500);
  if (times.size() < least_recent_jobs) return {usual};
  return {usual, std::max({4 * usual, 2 * quantile_of(times, 800), usual + least_excess})};
}

}  // namespace

void Thresholds::add(Pid pid, Nanos time) {
  const auto add_to = [&](std::deque<Nanos>& recent) {
    recent.push_back(time);
    if (recent.size() > most_recent_jobs) recent.pop_front();
  };
  if (!own_.contains(pid)) add_to(firsts_);
  add_to(own_[pid]);
  add_to(all_);
}

void Thresholds::keep_only(const std::set<Pid>& pids) {
  std::erase_if(own_, [&](const auto& each) { return !pids.contains(each.first); });
}

Thresholds::Threshold Thresholds::of_all() const { return threshold_of(all_); }

Thresholds::Threshold Thresholds::of(Pid pid) const {
  const auto found = own_.find(pid);
  if (found == own_.end() || found->second.size() == 1) return threshold_of(firsts_);
  if (const Threshold own = threshold_of(found->second); own.over) return own;
  Threshold pooled = of_all();
  if (pooled.over) pooled.over = std::max(*pooled.over, 4 * std::ranges::min(found->second));
  return pooled;
}

}  // namespace gpuwait
