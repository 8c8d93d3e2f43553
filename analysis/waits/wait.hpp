#pragma once

#include "analysis/waits/ledger.hpp"

namespace gpuwait {

enum class Phase : std::uint8_t { before_launch, queued, running };

std::string_view name_of(Phase phase);
std::string_view name_of(Confidence confidence);

// One row of waits.csv.
struct Wait : Hold {
  Phase phase = Phase::queued;
  Cause root = Cause::unknown;  // where the blocker was itself waiting: the cause at the end of that chain
  const Op* root_blocker = nullptr;
  Nanos at_head{};  // the part that the op spent at the head of its stream

  bool operator==(const Wait&) const = default;
};

}  // namespace gpuwait
