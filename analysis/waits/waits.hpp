#pragma once

#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/trace_index.hpp"
#include "analysis/waits/wait_store.hpp"

namespace gpuwait {

// Every op's time, cut into segments. It points into the trace. A pure function of it, in O(n log n).
class Waits {
 public:
  explicit Waits(const Analysis& analysis);

  // In order and without overlap. Those of a phase add up to it exactly.
  [[nodiscard]] std::vector<Wait> of(const Op& op) const { return store_.of(op); }
  // The range that the op is a job's work of, if any.
  [[nodiscard]] const Range* range_of(const Op& op) const {
    return ranges_.empty() ? nullptr : ranges_[index_of(trace_->ops.id_of(op))];
  }

 private:
  void split_by_root(const Hold& hold, Phase phase, std::vector<Wait>& pieces) const;

  const Trace* trace_;
  std::vector<const Range*> ranges_;  // by OpId, or empty
  WaitStore store_;
};

}  // namespace gpuwait
