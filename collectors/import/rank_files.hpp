#pragma once

#include <functional>
#include <span>
#include <vector>

#include "trace/trace.hpp"

// Makes one trace of the files of a job's ranks.
namespace gpuwait::importing {

// Of a job that is too large to keep, so many files are read whole: half of them for being late.
inline constexpr std::size_t files_read_whole = 8;

// Whether it can be some of the ranks of a job.
bool has_collectives(const Trace& trace);

// What matching its collectives takes, and nothing else.
Trace only_collectives(const Trace& trace);

// Sorts the traces that have collectives into jobs, as their indexes, in the order of their ranks. Each job
// has two or more.
std::vector<std::vector<std::size_t>> find_jobs(std::span<const Trace> traces);

// Reads one of a job's traces again, whole.
using Reopen = std::function<Trace(std::size_t)>;

// With `reopen`, the traces have only their collectives. The ranks that others wait for, and a few more, are
// then read whole, and the rest become the result's other_ranks.
Trace merge_ranks(std::vector<Trace> traces, const Reopen& reopen);

}  // namespace gpuwait::importing
