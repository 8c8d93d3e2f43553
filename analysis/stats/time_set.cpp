#include "analysis/stats/time_set.hpp"

#include <algorithm>

namespace gpuwait {

TimeSet::TimeSet(std::vector<Interval> intervals) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::start)) {
    std::ranges::stable_sort(intervals, {}, &Interval::start);
  }
  for (const Interval& interval : intervals) {
    if (interval.end <= interval.start) continue;
    if (!stretches_.empty() && interval.start <= stretches_.back().end) {
      stretches_.back().end = std::max(stretches_.back().end, interval.end);
    } else {
      stretches_.push_back(interval);
    }
  }
}

TimeSet TimeSet::within(const TimeSet& other) const {
  TimeSet result;
  for (const Interval& stretch : stretches_) {
    for (auto it = other.first_ending_after(stretch.start); it != other.end() && it->start < stretch.end;
         ++it) {
      result.stretches_.push_back({std::max(stretch.start, it->start), std::min(stretch.end, it->end)});
    }
  }
  return result;
}

TimeSet TimeSet::without(const TimeSet& other) const {
  TimeSet result;
  for (Interval rest : stretches_) {
    for (auto it = other.first_ending_after(rest.start); it != other.end() && it->start < rest.end; ++it) {
      if (rest.start < it->start) result.stretches_.push_back({rest.start, it->start});
      rest.start = it->end;
    }
    if (rest.start < rest.end) result.stretches_.push_back(rest);
  }
  return result;
}

bool TimeSet::contains(Time time) const {
  const auto found = first_ending_after(time);
  return found != end() && found->start <= time;
}

bool TimeSet::covers(const Interval& interval) const {
  const auto found = first_ending_after(interval.start);
  return found != end() && found->start <= interval.start && interval.end <= found->end;
}

bool TimeSet::overlaps(const Interval& interval) const {
  const auto found = first_ending_after(interval.start);
  return found != end() && found->start < interval.end;
}

Nanos TimeSet::length_in(const Interval& interval) const {
  Nanos total{};
  for (auto it = first_ending_after(interval.start); it != end() && it->start < interval.end; ++it) {
    total += std::min(interval.end, it->end) - std::max(interval.start, it->start);
  }
  return total;
}

Nanos TimeSet::length() const {
  Nanos total{};
  for (const Interval& stretch : stretches_) total += stretch.length();
  return total;
}

std::vector<Interval>::const_iterator TimeSet::first_ending_after(Time time) const {
  return std::ranges::upper_bound(stretches_, time, {}, &Interval::end);
}

}  // namespace gpuwait
