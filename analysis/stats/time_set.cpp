#include "analysis/stats/time_set.hpp"

#include <algorithm>

namespace gpuwait {

TimeSet::TimeSet(std::vector<Interval> intervals) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::start)) {
    std::ranges::stable_sort(intervals, {}, &Interval::start);
  }
  // In place, since there can be one for each op.
  std::size_t kept = 0;
  for (const Interval interval : intervals) {
    if (interval.end <= interval.start) continue;
    if (kept > 0 && interval.start <= intervals[kept - 1].end) {
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, interval.end);
    } else {
      intervals[kept++] = interval;
    }
  }
  const bool shrank = kept < intervals.size() / 2;
  intervals.resize(kept);
  stretches_ = std::move(intervals);
  if (shrank) stretches_.shrink_to_fit();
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
  result.stretches_.reserve(stretches_.size());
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
