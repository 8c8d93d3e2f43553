#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Ops have the same names whatever recorded them.
namespace gpuwait {

inline constexpr std::string_view memset_name = "memset";

// From a CUpti_ActivityMemcpyKind, which Nsight Systems also stores.
std::string_view copy_name(std::int64_t kind);

// A name that is not a mangled C++ one, or that would grow past 1 MiB, comes back as it is.
std::string demangle(const std::string& name);

}  // namespace gpuwait
