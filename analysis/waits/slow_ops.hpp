#pragma once

#include <functional>
#include <vector>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// Ops of one name and shape that executed for longer beside other work than they do alone.
struct SlowOps {
  const Op* example = nullptr;  // the slowest
  const Op* beside = nullptr;   // what ran beside that one
  std::int64_t ops = 0;
  Nanos typical{};  // their median
  Nanos alone{};    // the median of those that ran alone
  std::int64_t ops_alone = 0;
  Nanos lost{};
};

// Only where the runs alone agree with each other: a kernel whose time depends on its data is left out.
std::vector<SlowOps> find_slow_ops(const TraceIndex& index, const std::function<bool(const Op&)>& filter);

}  // namespace gpuwait
