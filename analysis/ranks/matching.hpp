#pragma once

#include "analysis/ranks/participants.hpp"

namespace gpuwait {

// The parts of one collective, or a send and its receive: two or more, each of another rank.
struct Match {
  std::vector<const CollectivePart*> parts;
  bool is_whole = false;  // no rank's part is missing
};

// In no order. A part that fits no other is in none; one with several peers can be in several.
std::vector<Match> match_parts(const Participants& participants);

// How far the times of two ranks can be out.
Nanos slack_between_ranks(const Participants& participants);

// The parts of match_parts() that pair sends with receives, in pairs.cpp.

// Takes those whose one or two peers are known out of `parts`, and adds the pairs that they make.
void match_pairs(const Participants& participants, std::vector<const CollectivePart*>& parts,
                 std::vector<Match>& matches);

}  // namespace gpuwait
