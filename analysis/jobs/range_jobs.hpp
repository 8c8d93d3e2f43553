#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/jobs/thread_groups.hpp"

namespace gpuwait {

// Of a job that its thread handed to a worker, which serves other threads' jobs too.
struct Service {
  ThreadKey worker;
  Interval asleep;             // its own thread, from the first sleep in which it was served to the last
  Interval turn;               // from the worker's first launch for it to the end of its last op
  const Op* ahead = nullptr;   // if the worker was busy when it was handed over, the longest op of that work
  Time free_at;                // and when that work ended
  Nanos ahead_on_gpu{};        // how long its ops ran
  bool joins_a_batch = false;  // its ops are those of another job too
};

// One opening of a range, standing for a job: it is released when the range opens. Its ops are those that
// were launched while it was open, by its thread or by one that works for that thread.
struct RangeJob {
  const Range* range = nullptr;
  std::vector<const Op*> ops;
  // False if it partly overlaps another range of the name on its thread, so that either could own the ops.
  bool whole = true;
  std::optional<Service> service;
};

struct RangeJobs {
  std::vector<RangeJob> jobs;  // in the order of their release
  // Ops launched while a job of their process was open, by unrelated threads that never open the range.
  std::int64_t ops_of_other_threads = 0;
  // What the threads that open the range launched between its openings.
  std::int64_t ops_between = 0;
  std::int64_t kernels_between = 0;
  bool closes_early = false;  // some range closes before its GPU work ends
};

// A name without its numbers and hexadecimal ids: "ProfilerStep" for "ProfilerStep#12".
std::string family_of(std::string_view name);

// The ranges of exactly this name, or if there are none, those of which it is the family.
std::vector<const Range*> ranges_named(const Trace& trace, std::string_view name);

// Sorts them by start, and drops those that lie inside another on their thread. Where some overlap only
// partly, the thread has several jobs in flight, and all its ranges stay.
void keep_outermost(std::vector<const Range*>& ranges);

// Points into the trace.
RangeJobs jobs_of_ranges(const Trace& trace, std::vector<const Range*> ranges, const ThreadGroups& groups);

}  // namespace gpuwait
