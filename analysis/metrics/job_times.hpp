#pragma once

#include <optional>
#include <span>

#include "trace/job.hpp"
#include "trace/op.hpp"

namespace gpuwait {

// One job's figures, or those of one step in it. docs/metrics.md defines them.
struct JobTimes {
  std::optional<Time> start;
  std::optional<Time> end;
  std::optional<Nanos> start_latency;
  std::optional<Nanos> release_lag;
  std::optional<Nanos> launch_latency;
  std::optional<Nanos> response;
  std::optional<Nanos> completion;
  std::optional<Nanos> cpu_time;

  bool operator==(const JobTimes&) const = default;
};

// `ops` are all of the job's, or all of one step's.
JobTimes times_of(const Job& job, std::span<const Op* const> ops);

}  // namespace gpuwait
