#pragma once

#include <string_view>

namespace gpuwait {

// Makes whoever imports the exported function `original`, or looks it up from now on, call `replacement`.
// Pointers to it that were taken before stay as they are.
void redirect_function(void* original, void* replacement);

// Makes only the executable and Python's library call `replacement` for the function that they import.
// Another thread may be loading any other library at this moment.
void redirect_in_program(std::string_view name, void* replacement);

}  // namespace gpuwait
