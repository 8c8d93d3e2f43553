#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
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

// Whether it pins host memory, or unpins it.
inline bool is_pinning_call(std::string_view name) {
  constexpr auto verbs = std::to_array<std::string_view>(
      {"HostRegister", "HostUnregister", "HostAlloc", "MallocHost", "FreeHost", "MemHostRegister",
       "MemHostUnregister", "MemHostAlloc", "MemAllocHost", "MemFreeHost"});
  return std::ranges::count(verbs, verb_of_call(name)) > 0;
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

constexpr bool is_cooperative_launch(std::string_view name) {
  return verb_of_call(name).starts_with("LaunchCooperative");
}
// Of the calls that record or wait for an event, those that do so for every stream of a context.
constexpr bool is_for_whole_context(std::string_view name) {
  return verb_of_call(name).ends_with("CtxRecordEvent") || verb_of_call(name).ends_with("CtxWaitEvent");
}

// Absent for launches, and for calls that neither take long nor order the GPU's work. Calls that only load a
// kernel lazily, such as cudaFuncGetAttributes, are made too often to trace; their loads have records of
// their own.
inline std::optional<CallKind> kind_of_call(std::string_view name) {
  using enum CallKind;
  // Each verb stands between spaces.
  static constexpr auto kinds = std::to_array<std::pair<CallKind, std::string_view>>({
      {stream_sync, " StreamSynchronize "},
      {event_sync, " EventSynchronize "},
      {device_sync, " DeviceSynchronize ThreadSynchronize CtxSynchronize ExecutionCtxSynchronize "},
      {poll, " EventQuery StreamQuery "},
      {event_record,
       " EventRecord EventRecordWithFlags CtxRecordEvent GreenCtxRecordEvent ExecutionCtxRecordEvent "},
      {stream_wait, " StreamWaitEvent CtxWaitEvent GreenCtxWaitEvent ExecutionCtxWaitEvent "},
      {host_function, " LaunchHostFunc StreamAddCallback "},
      {memory_wait, " StreamWaitValue32 StreamWaitValue64 StreamBatchMemOp WaitExternalSemaphoresAsync "},
      {prefetch, " MemPrefetchAsync MemPrefetchBatchAsync MemDiscardAndPrefetchBatchAsync "},
      {module_load,
       " ModuleLoad ModuleLoadData ModuleLoadDataEx ModuleLoadFatBinary LibraryLoadData LibraryLoadFromFile"
       " FuncLoad LinkCreate LinkAddData LinkAddFile LinkComplete "},
      {graph_build,
       " GraphInstantiate GraphInstantiateWithFlags GraphInstantiateWithParams GraphUpload GraphExecUpdate"
       " GraphClone GraphDestroy GraphExecDestroy StreamEndCapture "},
      {allocation,
       " Malloc MallocHost MallocPitch Malloc3D HostAlloc MemAlloc MemAllocHost MemAllocPitch MemHostAlloc "},
      {mapping,
       " MallocArray Malloc3DArray MallocMipmappedArray ArrayCreate Array3DCreate MipmappedArrayCreate"
       " StreamAttachMemAsync MemDiscardBatchAsync GraphicsGLRegisterBuffer GraphicsGLRegisterImage"
       " MemCreate MemMap MemMapArrayAsync MemSetAccess MemAddressReserve MemAdvise"
       " MemExportToShareableHandle MemImportFromShareableHandle IpcGetMemHandle IpcOpenMemHandle"
       " ImportExternalMemory ExternalMemoryGetMappedBuffer ExternalMemoryGetMappedMipmappedArray"
       " MulticastCreate MulticastAddDevice MulticastBindMem MulticastBindAddr"
       " MemPoolCreate MemPoolSetAccess MemPoolImportFromShareableHandle MemPoolImportPointer"
       " GraphicsMapResources GraphicsUnmapResources "},
      {managed_allocation, " MallocManaged MemAllocManaged "},
      {pool, " MallocAsync MallocFromPoolAsync FreeAsync MemAllocAsync MemAllocFromPoolAsync MemFreeAsync "},
      {memory,
       " Free FreeHost FreeArray FreeMipmappedArray HostRegister HostUnregister MemFree MemFreeHost"
       " MemHostRegister MemHostUnregister ArrayDestroy MipmappedArrayDestroy MemUnmap MemRelease"
       " MemAddressFree IpcCloseMemHandle DestroyExternalMemory MulticastUnbind MemPoolTrimTo MemPoolDestroy"
       " DeviceGraphMemTrim "},
      {setup,
       " CtxCreate CtxDestroy DevicePrimaryCtxRetain DevicePrimaryCtxRelease DevicePrimaryCtxReset InitDevice"
       " DeviceReset ThreadExit GreenCtxCreate GreenCtxDestroy ExecutionCtxDestroy CtxSetLimit DeviceSetLimit"
       " CtxSetCacheConfig DeviceSetCacheConfig CtxResetPersistingL2Cache CtxEnablePeerAccess"
       " CtxDisablePeerAccess DeviceEnablePeerAccess DeviceDisablePeerAccess StreamCreate"
       " StreamCreateWithFlags StreamCreateWithPriority StreamDestroy GreenCtxStreamCreate"
       " ExecutionCtxStreamCreate IpcGetEventHandle IpcOpenEventHandle ImportExternalSemaphore ModuleUnload"
       " LibraryUnload MemGetInfo GetDeviceProperties FlushGPUDirectRDMAWrites "
       "DeviceFlushGPUDirectRDMAWrites "},
  });
  const std::string verb = ' ' + std::string(verb_of_call(name)) + ' ';
  for (const auto& [kind, verbs] : kinds) {
    if (verb.find(' ', 1) == verb.size() - 1 && verbs.find(verb) != std::string_view::npos) return kind;
  }
  return std::nullopt;
}

}  // namespace gpuwait
