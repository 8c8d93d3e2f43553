#pragma once

#include <optional>
#include <vector>

#include "trace/maybe.hpp"
#include "trace/retiming.hpp"

namespace gpuwait {

struct KernelEnd {
  Interval ran;
  Maybe<std::int64_t> sequence;
};
// One rank's parts of a series of collectives, in order.
using Ends = std::vector<KernelEnd>;

struct EndFit {
  Retiming retiming;
  Nanos error{};              // nine in ten of the ends then lie within this of the other's
  bool is_as_stated = false;  // the ends give no reason to correct the stated shift
};

// The clock on which `own` ends when `other` does. Either may lack some at its beginning or its end. Absent
// if they are not the same collectives.
std::optional<EndFit> fit_ends(const Ends& own, const Ends& other, std::optional<Nanos> stated_shift);

}  // namespace gpuwait
