#include "collectors/cupti/api_calls.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace gpuwait {
namespace {

// What follows "cuda" or "cu".
std::string_view verb_of(std::string_view name) {
  name = plain_call_name(name);
  if (name.starts_with("cuda")) return name.substr(4);
  return name.starts_with("cu") ? name.substr(2) : "";
}

}  // namespace

std::string_view plain_call_name(std::string_view name) {
  if (name.starts_with("__")) name.remove_prefix(2);
  return name.substr(0, name.find('_'));
}

bool is_launch_call(std::string_view name) {
  const std::string_view verb = verb_of(name);
  constexpr std::array<std::string_view, 4> prefixes{"Launch", "GraphLaunch", "Memcpy", "Memset"};
  return !verb.starts_with("LaunchHostFunc") &&
         std::ranges::any_of(prefixes, [&](std::string_view prefix) { return verb.starts_with(prefix); });
}

std::optional<CallKind> kind_of_call(std::string_view name) {
  using enum CallKind;
  static const std::map<std::string_view, CallKind> kinds{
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
      {"Malloc", memory},
      {"MallocHost", memory},
      {"MallocManaged", memory},
      {"MallocPitch", memory},
      {"HostAlloc", memory},
      {"HostRegister", memory},
      {"HostUnregister", memory},
      {"Free", memory},
      {"FreeHost", memory},
      {"FreeArray", memory},
      {"MemAlloc", memory},
      {"MemAllocHost", memory},
      {"MemAllocManaged", memory},
      {"MemAllocPitch", memory},
      {"MemHostAlloc", memory},
      {"MemHostRegister", memory},
      {"MemHostUnregister", memory},
      {"MemFree", memory},
      {"MemFreeHost", memory},
      {"MemUnmap", memory},
  };
  const auto found = kinds.find(verb_of(name));
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace gpuwait
