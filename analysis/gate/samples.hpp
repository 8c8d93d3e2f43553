#pragma once

#include <functional>
#include <span>

#include "analysis/gate/criteria.hpp"

namespace gpuwait {

struct Sample {
  Nanos value{};
  std::optional<Time> end;  // of the stretch that it measures, if it is one
  std::span<const Op* const> ops;
};

// Whether the criterion is a statistic of samples that the gate can take from a trace and pool.
bool is_sampled(const Criterion& criterion);

// Not for a metric of jobs. In the order in which they were taken. A sample's ops last only for the call.
void for_each_sample(const Observation& run, const Criterion& criterion,
                     const std::function<void(const Sample&)>& visit);

Runs samples_of(RunSet run_set, const Criterion& criterion);

// Whether its task fell behind, so that its figure would have grown with a longer run.
bool is_lower_bound(const Observation& run, const Criterion& criterion);

}  // namespace gpuwait
