#pragma once

#include <vector>

#include "os/time.hpp"

namespace gpuwait {

// A set of moments, kept as sorted stretches that are not empty and do not touch.
class TimeSet {
 public:
  TimeSet() = default;
  // The union of intervals in any order.
  explicit TimeSet(std::vector<Interval> intervals);

  [[nodiscard]] TimeSet within(const TimeSet& other) const;
  [[nodiscard]] TimeSet without(const TimeSet& other) const;

  [[nodiscard]] bool contains(Time time) const;
  [[nodiscard]] bool covers(const Interval& interval) const;
  [[nodiscard]] bool overlaps(const Interval& interval) const;
  // How much of `interval` is in the set.
  [[nodiscard]] Nanos length_in(const Interval& interval) const;
  [[nodiscard]] Nanos length() const;

  [[nodiscard]] bool empty() const { return stretches_.empty(); }
  [[nodiscard]] auto begin() const { return stretches_.begin(); }
  [[nodiscard]] auto end() const { return stretches_.end(); }

 private:
  [[nodiscard]] std::vector<Interval>::const_iterator first_ending_after(Time time) const;

  std::vector<Interval> stretches_;
};

}  // namespace gpuwait
