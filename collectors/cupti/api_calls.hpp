#pragma once

#include <optional>
#include <string_view>

#include "trace/host.hpp"

// What a call of CUDA's runtime or driver does, told by its name as any profiler spells it.
namespace gpuwait {

// "cudaLaunchKernel_ptsz_v7000" and "__cudaLaunchKernel" are both "cudaLaunchKernel".
std::string_view plain_call_name(std::string_view name);

// Whether it puts a kernel, copy, memset or graph on a stream.
bool is_launch_call(std::string_view name);

// Absent for launches, and for calls that neither wait for the GPU nor order its work.
std::optional<CallKind> kind_of_call(std::string_view name);

}  // namespace gpuwait
