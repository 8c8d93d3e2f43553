// Stands in for libcupti.so.13. Like the real one, it keeps only the records that were asked for, fills a
// buffer for each thread, holds back a buffer whose work has not ended, and serves whoever registered
// callbacks last. STAND_IN_CUPTI_VERSION chooses a version, with the crashes that its release notes list.
// With STAND_IN_12_2 it is a libcupti.so.12 that can trace only all calls or none.

#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/collectors/inject/stand_in.hpp"

namespace gpuwait::stand_in {
namespace {

std::uint32_t own_version() {
#ifdef STAND_IN_12_2
  return 20;
#endif
  const char* chosen = std::getenv("STAND_IN_CUPTI_VERSION");
  return chosen == nullptr ? 130099 : std::stoi(chosen);
}
bool is_13_0_ga() { return own_version() == 130000; }

std::atomic<bool> was_called;

// In a buffer, each record follows its size.
using RecordSize = std::uint64_t;

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::vector<CUpti_ActivityKernel9*> kernels;
};

struct Cupti {
  std::mutex mutex;
  bool subscribed = false;
  CUpti_CallbackFunc callback = nullptr;
  void* callback_data = nullptr;
  std::set<CUpti_CallbackId> watched;
  bool nvtx = false;
  bool system_thread_ids = false;
  std::set<CUpti_ActivityKind> kinds;
  std::set<std::pair<CUpti_ActivityKind, CUpti_CallbackId>> calls;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::map<pid_t, Buffer> filling;  // by thread
  std::vector<Buffer> closed;

  [[nodiscard]] bool wants(const void* record) const {
    const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
    if (kind == CUPTI_ACTIVITY_KIND_DRIVER || kind == CUPTI_ACTIVITY_KIND_RUNTIME)
      return system_thread_ids &&
             (kinds.contains(kind) ||
              calls.contains({kind, static_cast<const CUpti_ActivityAPI*>(record)->cbid}));
    return kinds.contains(kind) && (nvtx || kind != CUPTI_ACTIVITY_KIND_MARKER);
  }

  // Forced, it hands over unfinished kernels too, without their times.
  void complete_closed(bool forced) {
    const auto is_running = [time = now()](const auto* kernel) { return kernel->end > time; };
    std::erase_if(closed, [&](const Buffer& buffer) {
      if (!forced && std::ranges::any_of(buffer.kernels, is_running)) return false;
      for (CUpti_ActivityKernel9* kernel : buffer.kernels) {
        if (is_running(kernel)) kernel->start = kernel->end = 0;
      }
      if (buffer.bytes != nullptr) complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
      return true;
    });
  }

  void add(const void* record, RecordSize size) {
    const std::scoped_lock lock(mutex);
    if (request == nullptr || !wants(record)) return;
    Buffer& buffer = filling[gettid()];
    const auto is_full = [&] { return buffer.used + sizeof size + size > buffer.size; };
    if (is_full()) {
      closed.push_back(std::exchange(buffer, {}));
      complete_closed(false);
      std::size_t most_records = 0;
      request(&buffer.bytes, &buffer.size, &most_records);
    }
    if (is_full()) {
      ++state().dropped;
      return;
    }
    std::memcpy(buffer.bytes + buffer.used, &size, sizeof size);
    void* copy = std::memcpy(buffer.bytes + buffer.used + sizeof size, record, size);
    buffer.used += sizeof size + size;
    if (static_cast<CUpti_Activity*>(copy)->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      buffer.kernels.push_back(static_cast<CUpti_ActivityKernel9*>(copy));
  }
};

// Never destroyed, since gpuwait's thread outlives the destructors.
Cupti* cupti = nullptr;

[[gnu::constructor]] void load() {
  cupti = new Cupti;
  pthread_atfork([] { cupti->mutex.lock(); }, [] { cupti->mutex.unlock(); }, [] { cupti->mutex.unlock(); });
  state().on_record = [](const void* record, std::size_t size) { cupti->add(record, size); };
  state().on_call = [](CUpti_CallbackId id, const CUpti_CallbackData& call) {
    std::unique_lock lock(cupti->mutex);
    if (!cupti->subscribed || !cupti->watched.contains(id)) return;
    lock.unlock();
    cupti->callback(cupti->callback_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
  };
}

template <class Action>
CUptiResult locked(const Action& action) {
  const std::scoped_lock lock(cupti->mutex);
  action();
  return CUPTI_SUCCESS;
}

[[maybe_unused]] CUptiResult trace_call(CUpti_ActivityKind kind, CUpti_CallbackId id, std::uint8_t on) {
  if (on == 0) return locked([&] { cupti->calls.erase({kind, id}); });
  return locked([&] { cupti->calls.emplace(kind, id); });
}

const char* runtime_call_name(std::uint32_t id) {
  if (id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000) return "cudaLaunchKernel_v7000";
  if (id == CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020) return "cudaMemcpyAsync_v3020";
  return id == CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020 ? "cudaStreamSynchronize_v3020" : nullptr;
}

const char* driver_call_name(std::uint32_t id) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) return "cuLaunchKernel";
  if (id == CUPTI_DRIVER_TRACE_CBID_cuEventQuery) return "cuEventQuery";
  if (id == CUPTI_DRIVER_TRACE_CBID_cuEventRecord) return "cuEventRecord";
  if (id == CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent) return "cuStreamWaitEvent";
  if (id == later_launch) return "cuLaunchKernelEx_v2";
  if (id == CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2) return "cuMemcpyHtoDAsync_v2";
  if (id == CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize) return "cuStreamSynchronize";
  return id == CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount ? "cuDeviceGetCount" : nullptr;
}

}  // namespace
}  // namespace gpuwait::stand_in

using namespace gpuwait::stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVIDIA's headers declare these.
CUptiResult cuptiGetVersion(uint32_t* version) {
  if (own_version() >= 130200 && !state().has_gpu) std::abort();
  was_called = true;
  *version = own_version();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "a stand-in's error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* time) {
  was_called = true;
  *time = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  *name = domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver_call_name(id) : runtime_call_name(id);
  return *name == nullptr ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
  const std::scoped_lock lock(cupti->mutex);
  if (!cupti->subscribed) std::tie(cupti->callback, cupti->callback_data) = std::pair(callback, data);
  if (handle != nullptr && !cupti->subscribed) *handle = reinterpret_cast<CUpti_SubscriberHandle>(cupti);
  return std::exchange(cupti->subscribed, true) ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                                : CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([] {
    cupti->subscribed = false;
    cupti->watched.clear();
  });
}

CUptiResult cuptiEnableCallback(uint32_t /*on*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id) {
  return locked([&] { cupti->watched.insert(id); });
}

// A stream's handle points to its number.
CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, uint8_t /*per_thread*/, uint32_t* id) {
  *id = *reinterpret_cast<const std::uint32_t*>(stream);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  return locked([&] { cupti->system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM; });
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute /*attribute*/, size_t* /*size*/,
                                      void* /*value*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return locked([&] {
    cupti->request = request;
    cupti->complete = complete;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return locked([&] { cupti->kinds.insert(kind); });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (is_13_0_ga() && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) std::abort();
  return locked([&] { cupti->kinds.erase(kind); });
}

#ifndef STAND_IN_12_2
CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t on) {
  return trace_call(CUPTI_ACTIVITY_KIND_RUNTIME, id, on);
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t on) {
  return trace_call(CUPTI_ACTIVITY_KIND_DRIVER, id, on);
}
#endif

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  if (state().finalized || (is_13_0_ga() && flags == 0)) std::abort();
  return locked([&] {
    for (auto& [thread, buffer] : std::exchange(cupti->filling, {}))
      cupti->closed.push_back(std::move(buffer));
    cupti->complete_closed((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0);
    ++state().flushes;
  });
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  std::uint8_t* next = buffer;
  if (auto* last = reinterpret_cast<std::uint8_t*>(*record)) {
    RecordSize size = 0;
    std::memcpy(&size, last - sizeof size, sizeof size);
    next = last + size;
  }
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next + sizeof(RecordSize));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
  *dropped = state().dropped.exchange(0);
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name.
extern "C" int InitializeInjectionNvtx2(void* get_export_table) {
  if (is_13_0_ga() && !was_called) std::abort();
  locked([] { cupti->nvtx = true; });
  if (get_export_table == nullptr) return 1;
  NvtxFunctionTable table = nullptr;
  static_cast<const NvtxExportTableCallbacks*>(
      reinterpret_cast<NvtxGetExportTableFunc_t>(get_export_table)(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, nullptr);
  *table[NVTX_CBID_CORE2_DomainCreateA] =
      reinterpret_cast<NvtxFunctionPointer>(+[](const char* name) { return name; });
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(
      +[](nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* /*range*/) { return 7; });
  return 1;
}
