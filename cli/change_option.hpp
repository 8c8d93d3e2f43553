#pragma once

#include <string>

#include "analysis/replay/change.hpp"

namespace gpuwait {

// The value of one --change. Throws an InputError that says how to write it.
Change change_option(const std::string& text);

}  // namespace gpuwait
