#pragma once

#include <functional>

#include "collectors/import/profiler_values.hpp"

// The steps from a file's records to a trace that all formats share.
namespace gpuwait::importing {

// Times past this one, in 2001, count from 1970: no machine has been up for so long.
inline constexpr Time earliest_unix_time{Nanos{1'000'000'000'000'000'000}};

// The first start of an op, a call or a span. There must be an op.
Time earliest(const Records& records);
void count_times_from(Records& records, Time zero);
// Sets the origin and the time of recording.
void set_unix_zero(Records& records, Nanos zero);

// Returns how many it dropped.
std::int64_t drop_ops(Records& records, const std::function<bool(const Op&)>& unwanted);

// Joins the records, and notes what the file lacks. Throws Defect unless the trace keeps its invariants.
Trace imported_trace(Records records);

}  // namespace gpuwait::importing
