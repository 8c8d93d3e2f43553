#pragma once

#include "analysis/replay/workload.hpp"

namespace gpuwait {

// What one owner did, in order and without a break.
struct Chain {
  struct Stretch {
    const TimedJob* job = nullptr;
    Maybe<std::uint32_t> party;  // absent for what lies between two jobs
  };

  std::optional<TaskId> task;
  std::vector<Stretch> stretches;
};

struct Ownership {
  std::vector<Chain> chains;                // by owner
  std::vector<Maybe<std::uint32_t>> works;  // by OpId
  std::vector<const JobSet*> sets;          // that hold the stretches

  // Absent for an op that the workload leaves out.
  [[nodiscard]] Maybe<std::uint32_t> work_of(const Trace& trace, const Op& op) const {
    return works[index_of(trace.ops.id_of(op))];
  }
};

// Chooses the workload's parties and its works, which are in the order of their start, and gives every op to
// a stretch of its owner.
Ownership assign_owners(const Analysis& analysis, std::optional<TrialId> trial, std::size_t most_ops,
                        Workload& workload);

}  // namespace gpuwait
