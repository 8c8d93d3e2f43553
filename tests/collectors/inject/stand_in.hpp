#pragma once

// What joins the stand-ins for NVIDIA's driver and CUPTI, and the guest program. With no GPU to run work, the
// guest makes up the records of its work, and the stand-in CUPTI treats them as the real one would.

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include <atomic>
#include <cstdint>

namespace gpuwait::stand_in {

inline constexpr std::uint32_t context = 1;
inline constexpr std::uint32_t default_stream = 7;
// The id of a launch call that our headers do not have.
inline constexpr CUpti_CallbackId later_launch = CUPTI_DRIVER_TRACE_CBID_SIZE + 50;

// What the driver and CUPTI share. It lives in the driver, which is loaded first.
struct State {
  void (*on_record)(const void* record, std::size_t size) = nullptr;               // set once CUPTI is loaded
  void (*on_call)(CUpti_CallbackId id, const CUpti_CallbackData& call) = nullptr;  // likewise
  std::atomic<std::size_t> dropped;
  std::atomic<int> flushes;
  std::atomic<std::uint32_t> calls;
  std::atomic<bool> has_gpu;    // once CUDA is being started
  std::atomic<bool> finalized;  // CUPTI's user has shut it down: a flush aborts
};
State& state();

// CUPTI's clock, which counts from 1970.
std::uint64_t now();

template <class Record>
void report(const Record& record) {
  if (state().on_record != nullptr) state().on_record(&record, sizeof record);
}

// Reports a driver call that lasted from `start` until now, inside a runtime call unless that is 0. Returns
// its correlation id.
std::uint32_t report_call(std::uint64_t start, CUpti_CallbackId driver_call,
                          CUpti_CallbackId runtime_call = 0);

// The correlation id that this thread's next call will have.
std::uint32_t next_correlation();

}  // namespace gpuwait::stand_in
