#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/op.hpp"

// Ops have the same names whatever recorded them.
namespace gpuwait {

inline constexpr std::string_view memset_name = "memset";
inline constexpr std::string_view migration_name = "page migration";

// From a CUpti_ActivityMemcpyKind, which Nsight Systems also stores.
CopyDirection direction_of_copy(std::int64_t kind);

// A name that is not a mangled C++ one, or that would grow past 1 MiB, comes back as it is.
std::string demangle(const std::string& name);

}  // namespace gpuwait
