#pragma once

#include <string>
#include <vector>

#include "analysis/analysis.hpp"

// Finds a program's jobs where no range is named. docs/explain.md gives the rules.
namespace gpuwait {

struct RangeFamily {
  std::string name;
  std::vector<const Range*> ranges;  // empty if none stands for the jobs
};

RangeFamily detect_job_ranges(const Analysis& analysis);

// The outermost repeating ranges, if together they hold most launches, as a server's endpoints do. The one
// with most is first.
std::vector<std::string> repeating_range_names(const Analysis& analysis);

// One pass through a loop that has no ranges.
struct Iteration {
  Interval on_host;
  std::vector<const Op*> ops;
};

// `ops` are one thread's, or one group's, in the order of their launch. Empty unless they repeat.
std::vector<Iteration> find_iterations(const Analysis& analysis, std::span<const Op* const> ops);

// The same where other work interrupts the loop, as evaluations do a training loop. It must hold most
// kernels. The iterations next to that work are left out.
std::vector<Iteration> find_main_loop(const Analysis& analysis, std::span<const Op* const> ops);

}  // namespace gpuwait
