#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <string>
#include <string_view>

namespace gpuwait {

// CUPTI is opened on first use, so a process that does not collect with it never has it in memory.
class CuptiLibrary {
 public:
  // Throws a RunError with a remedy if CUPTI is missing.
  static const CuptiLibrary& get();

  [[nodiscard]] std::string path() const;
  // Without a driver, CUPTI 13.2 crashes in these two.
  [[nodiscard]] std::uint32_t version_number() const;
  [[nodiscard]] std::string version() const;
  // Empty for an id that this version does not know.
  [[nodiscard]] std::string_view call_name(CUpti_CallbackDomain domain, std::uint32_t id) const;
  void check(CUptiResult status, std::string_view doing) const;

  decltype(&cuptiGetVersion) get_version = nullptr;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  int (*start_nvtx)(void* get_export_table) = nullptr;
  // Null before CUPTI 12.5, which traces all calls or none.
  decltype(&cuptiActivityEnableRuntimeApi) enable_runtime_call = nullptr;
  decltype(&cuptiActivityEnableDriverApi) enable_driver_call = nullptr;
  // These only add evidence, and are null in a CUPTI that lacks them.
  CUptiResult (*subscribe_v2)(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void* data,
                              void* parameters) = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetGraphNodeId) graph_node_id = nullptr;
  decltype(&cuptiGetStreamIdEx) stream_id = nullptr;
  decltype(&cuptiActivityEnableLaunchAttributes) record_launch_attributes = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) choose_memory_counters = nullptr;

 private:
  CuptiLibrary();
};

}  // namespace gpuwait
