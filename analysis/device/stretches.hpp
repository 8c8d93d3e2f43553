#pragma once

#include <optional>
#include <vector>

#include "analysis/stats/time_set.hpp"
#include "trace/op.hpp"

namespace gpuwait {

struct Stretch {
  Interval when;
  const Op* op = nullptr;  // that is to blame for it, if any
};

// The times in which some condition held on a GPU, such as "no room for this block".
class Stretches {
 public:
  Stretches() = default;
  // In any order. Pauses of up to `bridged` count as part of the stretch around them.
  explicit Stretches(std::vector<Stretch> stretches, Nanos bridged = {});

  // The last few in the window, cut to it, each with the op that was to blame at its middle.
  [[nodiscard]] std::vector<Stretch> within(Interval window, std::size_t most = 8) const;
  // The same, cut where the op to blame changes, or with many of those into a few equal parts.
  [[nodiscard]] std::vector<Stretch> by_blocker(Interval window, std::size_t most = 8) const;
  [[nodiscard]] Nanos length_in(Interval window) const {
    return length_until(window.end) - length_until(window.start);
  }
  [[nodiscard]] std::optional<Interval> around(Time time) const;
  // The op to blame at the middle of `when`, or else one near it that is to blame for some of it.
  [[nodiscard]] const Op* op_in(Interval when) const;

 private:
  [[nodiscard]] Nanos length_until(Time time) const;

  TimeSet when_;
  std::vector<Nanos> before_{Nanos{}};  // the length of the first n of those
  std::vector<Stretch> ops_;            // by start; each outlasts those before
};

}  // namespace gpuwait
