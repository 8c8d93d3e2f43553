#pragma once

#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

// One opening of a range, standing for a job: it is released when the range opens, and its ops are those
// that the range's thread launched while it was open.
struct RangeJob {
  const Range* range = nullptr;
  std::vector<const Op*> ops;
  // False if another range of the name was open on the thread too, so that either could own the ops.
  bool whole = true;
};

struct RangeJobs {
  std::vector<RangeJob> jobs;  // in the order of their release
  // Ops launched while a job of their process was open, by threads that never open the range.
  std::int64_t ops_of_other_threads = 0;
  bool closes_early = false;  // some range closes before its GPU work ends
};

// Points into the trace.
RangeJobs jobs_of_range(const Trace& trace, std::string_view name);

}  // namespace gpuwait
