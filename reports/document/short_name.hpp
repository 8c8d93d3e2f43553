#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuwait {

// A C++ function's name, fit for reading. A long one loses its return type, parameters and namespaces, and
// of its template arguments keeps the words that tell it from other kernels.
std::string short_name(std::string_view name, std::size_t longest = 60);

// The same for a list, in which names that would look alike also get the words in which they differ.
std::vector<std::string> distinct_short_names(std::span<const std::string> names, std::size_t longest);

}  // namespace gpuwait
