#include "collectors/cupti/library.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "collectors/cupti/library_choice.hpp"
#include "collectors/cupti/versions.hpp"
#include "os/cuda_driver.hpp"
#include "text/error.hpp"

namespace gpuwait {
namespace {

constexpr const char* remedy =
    "set GPUWAIT_CUPTI to the path of a libcupti.so.12 or .13 that suits the driver";

// Never closed: CUPTI's threads and exit handlers outlive any owner.
void* open_cupti() {
  const char* named = std::getenv("GPUWAIT_CUPTI");
  std::string problem;
  for (const std::string& name :
       cupti_candidates(loaded_libraries(), named == nullptr ? "" : named, driver_cuda_version())) {
    if (name.find(".so.11", name.rfind('/') + 1) != std::string::npos)
      throw RunError(name + " is the CUPTI of CUDA 11, and gpuwait needs that of CUDA 12 or later");
    if (void* library = dlopen(name.c_str(), RTLD_NOW)) return library;
    if (problem.empty()) problem = dlerror();
  }
  throw RunError("CUPTI cannot be loaded (" + problem + "); " + remedy);
}

template <class Function>
bool find_if_there(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

template <class Function>
void find(void* library, const char* name, Function& function) {
  if (!find_if_there(library, name, function))
    throw RunError(std::string("this CUPTI has no ") + name + "; " + remedy);
}

}  // namespace

const CuptiLibrary& CuptiLibrary::get() {
  static const CuptiLibrary library;
  return library;
}

CuptiLibrary::CuptiLibrary() {
  void* library = open_cupti();
  find(library, "cuptiGetVersion", get_version);
  find(library, "cuptiGetResultString", result_string);
  find(library, "cuptiGetTimestamp", timestamp);
  find(library, "cuptiGetCallbackName", callback_name);
  find(library, "cuptiSubscribe", subscribe);
  find_if_there(library, "cuptiSubscribe_v2", subscribe_v2);
  find(library, "cuptiUnsubscribe", unsubscribe);
  find(library, "cuptiSetThreadIdType", set_thread_id_type);
  find(library, "cuptiActivitySetAttribute", set_attribute);
  find(library, "cuptiActivityRegisterCallbacks", register_callbacks);
  find(library, "cuptiActivityEnable", enable);
  find_if_there(library, "cuptiActivityEnableRuntimeApi", enable_runtime_call);
  find_if_there(library, "cuptiActivityEnableDriverApi", enable_driver_call);
  find(library, "cuptiActivityDisable", disable);
  find(library, "cuptiActivityFlushAll", flush);
  find(library, "cuptiActivityGetNextRecord", next_record);
  find(library, "cuptiActivityGetNumDroppedRecords", dropped_records);
  find_if_there(library, "cuptiEnableCallback", enable_callback);
  find_if_there(library, "cuptiGetGraphNodeId", graph_node_id);
  find_if_there(library, "cuptiGetStreamIdEx", stream_id);
  find_if_there(library, "cuptiActivityEnableLaunchAttributes", record_launch_attributes);
  find_if_there(library, "cuptiActivityConfigureUnifiedMemoryCounter", choose_memory_counters);
  find(library, "InitializeInjectionNvtx2", start_nvtx);
}

std::string CuptiLibrary::path() const {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(get_version), &info);
  return info.dli_fname;
}

std::uint32_t CuptiLibrary::version_number() const {
  std::uint32_t number = 0;
  check(get_version(&number), "reading its version");
  return number;
}

std::string CuptiLibrary::version() const { return cupti_version::text(version_number()); }

std::string_view CuptiLibrary::call_name(CUpti_CallbackDomain domain, std::uint32_t id) const {
  const char* name = nullptr;
  return callback_name(domain, id, &name) == CUPTI_SUCCESS && name != nullptr ? name : "";
}

void CuptiLibrary::check(CUptiResult status, std::string_view doing) const {
  if (status == CUPTI_SUCCESS) return;
  if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw RunError("another profiler is using CUPTI in this process; run without it");
  }
  const char* text = "an unknown error";
  result_string(status, &text);
  throw RunError(std::string("CUPTI reported ") + text + " while " + std::string(doing));
}

}  // namespace gpuwait
