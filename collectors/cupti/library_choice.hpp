#pragma once

#include <span>
#include <string>
#include <vector>

namespace gpuwait {

// The paths of the shared libraries that this process has loaded.
std::vector<std::string> loaded_libraries();

// The CUPTI libraries to try, best first. `named` is the user's choice or empty, and `driver` is 0 if
// unknown.
std::vector<std::string> cupti_candidates(std::span<const std::string> loaded, const std::string& named,
                                          int driver);

}  // namespace gpuwait
