#pragma once

#include <string>
#include <vector>

#include "analysis/gate/change.hpp"

// Each throws an InputError that names the flag.
namespace gpuwait {

Nanos time_option(const std::string& flag, const std::string& text);

// Each word is a percentage or a time, and replaces that part of the default.
Tolerance tolerance_option(const std::vector<std::string>& words);

}  // namespace gpuwait
