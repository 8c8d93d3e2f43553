#pragma once

#include <string>

#include "collectors/cupti/spool.hpp"

namespace gpuwait {

// A name that nothing in the working folder has yet, such as priority-latency-20260131-093000-4711.gpuwait.
std::string new_output_name(std::string stem, const std::string& extension);

// Replaces %h, %p and %r by the process's host, pid and rank, and %% by %. Anything else after % is an
// InputError.
std::string expand_output_name(const std::string& pattern, const SpoolHead& process);

}  // namespace gpuwait
