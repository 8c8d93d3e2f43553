#pragma once

#include "analysis/replay/workload.hpp"

namespace gpuwait {

// A few steps that load the GPU as one of a party's jobs does.
struct TypicalJob {
  struct Step {
    const Op* op = nullptr;  // it has this one's shape or size
    Nanos time{};            // on the GPU, with nothing beside it
    Nanos host{};            // the thread's own work before it
    bool follows_sync = false;
    std::int64_t repeat = 1;
  };

  std::vector<Step> steps;
  Nanos host_after{};  // once the GPU has finished
  std::int64_t threads = 1;
  bool runs_ahead = false;  // a job is launched before the last has ended
  bool is_by_clock = false;
  // From one release to the next if they come by the clock, and otherwise from a job's end.
  Nanos mean_wait{};
  Nanos wait_deviation{};
  Nanos period{};  // from one release to the next, on average
};

// Its steps are empty if the party has no op that a scenario can stand in for.
TypicalJob typical_job_of(const Analysis& analysis, const Workload& workload, std::uint32_t party);

}  // namespace gpuwait
