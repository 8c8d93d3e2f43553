#pragma once

#include <string>

namespace gpuwait {

// A name that nothing in the working folder has yet, such as priority-latency-20260131-093000-4711.gpuwait.
std::string new_output_name(std::string stem, const std::string& extension);

}  // namespace gpuwait
