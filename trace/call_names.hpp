#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "trace/host.hpp"

// What a call of CUDA's runtime or driver does, told by its name as any profiler spells it. It is all in this
// header because the injected library uses it, and links nothing of trace/.
namespace gpuwait {

// "cudaLaunchKernel_ptsz_v7000" and "__cudaLaunchKernel" are both "cudaLaunchKernel".
constexpr std::string_view plain_call_name(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);
  return name.substr(0, name.find('_'));
}

// What follows "cuda" or "cu" in the plain name. Empty for other names.
constexpr std::string_view verb_of_call(std::string_view name) {
  name = plain_call_name(name);
  if (name.starts_with("cuda")) return name.substr(4);
  return name.starts_with("cu") ? name.substr(2) : "";
}

// Whether it puts a kernel, copy, memset or graph on a stream.
inline bool is_launch_call(std::string_view name) {
  const std::string_view verb = verb_of_call(name);
  constexpr std::array<std::string_view, 4> prefixes{"Launch", "GraphLaunch", "Memcpy", "Memset"};
  return !verb.starts_with("LaunchHostFunc") &&
         std::ranges::any_of(prefixes, [&](std::string_view prefix) { return verb.starts_with(prefix); });
}

// Between these two, a thread's launches and event calls build a graph, and put nothing on the GPU.
constexpr bool begins_capture(std::string_view name) {
  return verb_of_call(name).starts_with("StreamBeginCapture");
}
constexpr bool ends_capture(std::string_view name) { return verb_of_call(name) == "StreamEndCapture"; }

// Absent for launches, and for calls that neither wait for the GPU nor order its work.
inline std::optional<CallKind> kind_of_call(std::string_view name) {
  using enum CallKind;
  static constexpr auto kinds = std::to_array<std::pair<std::string_view, CallKind>>({
      {"StreamSynchronize", stream_sync},
      {"EventSynchronize", event_sync},
      {"DeviceSynchronize", device_sync},
      {"ThreadSynchronize", device_sync},
      {"CtxSynchronize", device_sync},
      {"EventRecord", event_record},
      {"EventRecordWithFlags", event_record},
      {"StreamWaitEvent", stream_wait},
      {"ModuleLoad", module_load},
      {"ModuleLoadData", module_load},
      {"ModuleLoadDataEx", module_load},
      {"ModuleLoadFatBinary", module_load},
      {"LibraryLoadData", module_load},
      {"LibraryLoadFromFile", module_load},
      {"Malloc", allocation},
      {"MallocHost", allocation},
      {"MallocManaged", allocation},
      {"MallocPitch", allocation},
      {"HostAlloc", allocation},
      {"MemAlloc", allocation},
      {"MemAllocHost", allocation},
      {"MemAllocManaged", allocation},
      {"MemAllocPitch", allocation},
      {"MemHostAlloc", allocation},
      {"HostRegister", memory},
      {"HostUnregister", memory},
      {"Free", memory},
      {"FreeHost", memory},
      {"FreeArray", memory},
      {"MemHostRegister", memory},
      {"MemHostUnregister", memory},
      {"MemFree", memory},
      {"MemFreeHost", memory},
      {"MemUnmap", memory},
  });
  const std::string_view verb = verb_of_call(name);
  for (const auto& [known, kind] : kinds) {
    if (known == verb) return kind;
  }
  return std::nullopt;
}

}  // namespace gpuwait
