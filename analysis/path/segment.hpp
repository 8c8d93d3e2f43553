#pragma once

#include <optional>

#include "analysis/analysis.hpp"
#include "analysis/host/host_spans.hpp"
#include "analysis/waits/wait.hpp"

namespace gpuwait {

// A stretch of a job's time, and where it went.
struct Segment {
  Interval when;
  Reason reason = Reason::unknown;
  std::optional<Cause> cause;  // of a wait on the GPU
  // True if it would remain without its reason, as does the program's own work after a sync.
  bool stays = false;
  const Op* op = nullptr;         // that ran or waited, or that the host launched next
  const Op* blocker = nullptr;    // for contention
  Maybe<NodeId> call;             // the call that it is in, or the one that left the GPU idle
  Maybe<std::uint32_t> thread;    // for other time on the host
  bool goes_with_launch = false;  // what recording adds to a launch
};

// Of the time that a thread spends in such a call.
Reason reason_of_call(CallKind kind);

// Whether a copy moves enough pageable memory for that to be its trouble. A smaller one fetches a value.
bool is_pageable_transfer(const Op& op);

// The reason for one of an op's waits, taken by itself.
Reason reason_of(const Analysis& analysis, const Op& op, const Wait& wait);

// `thread` is that of the segment's job.
Place place_of(const Analysis& analysis, ThreadKey thread, const Segment& segment);

}  // namespace gpuwait
