#pragma once

#include <gmock/gmock.h>

#include "analysis/path/bottlenecks.hpp"
#include "tests/support/answer_of.hpp"

namespace gpuwait::test {

// With the reason `unknown` and no gain if there is none.
inline Bottleneck bottleneck_for(const Report& report, Reason reason) {
  const std::vector<Bottleneck>& all = report.analysis->paths().at(0).bottlenecks;
  const auto found = std::ranges::find(all, reason, &Bottleneck::reason);
  return found == all.end() ? Bottleneck{} : *found;
}

inline double milliseconds(Nanos time) { return std::chrono::duration<double, std::milli>(time).count(); }

}  // namespace gpuwait::test
