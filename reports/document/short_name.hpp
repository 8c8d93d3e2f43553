#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuwait {

// A C++ function's name, fit for reading. A long one loses its return type, parameters and namespaces, and
// then as much of its template arguments as it must.
std::string short_name(std::string_view name, std::size_t longest = 60);

}  // namespace gpuwait
