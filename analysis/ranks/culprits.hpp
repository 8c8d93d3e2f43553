#pragma once

#include "analysis/ranks/collectives.hpp"

namespace gpuwait {

// The ranks that kept others waiting most, by their own doing.
struct Culprits {
  std::vector<const Participant*> ranks;  // the worst first; the rest caused less than a third as much
  Nanos caused{};                         // how long the others waited for them, in all
  bool stand_apart = false;     // the last rank mostly came further behind the others than those lay apart
  bool is_mostly_last = false;  // the worst, more often than chance allows
  bool is_passed_on = false;    // by ranks that wait for them in one group, and are then late in another
};

// Of the collectives that end `within`: either the sends and receives, or all the others.
Culprits find_culprits(const Collectives& collectives, Interval within, bool in_pairs);

}  // namespace gpuwait
