// The library that the CUDA driver loads into a recorded program. Nothing here may throw out, exit, or print.

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "collectors/cupti/collector.hpp"
#include "collectors/cupti/library.hpp"
#include "collectors/cupti/spool.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// Calls the driver that the recorded program has loaded. No call made here starts CUDA or makes a context.
template <class Function, class... Arguments>
bool ask(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  auto* function = driver == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(driver, name));
  return function != nullptr && function(arguments...) == CUDA_SUCCESS;
}

std::optional<SpoolDevice> describe(int ordinal) {
  SpoolDevice described{.ordinal = ordinal};
  CUdevice device = 0;
  CUuuid uuid{};
  std::size_t memory = 0;
  bool known = ask<decltype(cuDeviceGet)>("cuDeviceGet", &device, ordinal) &&
               ask<decltype(cuDeviceGetUuid)>("cuDeviceGetUuid_v2", &uuid, device) &&
               ask<decltype(cuDeviceTotalMem)>("cuDeviceTotalMem_v2", &memory, device) &&
               ask<decltype(cuDriverGetVersion)>("cuDriverGetVersion", &described.cuda_version) &&
               ask<decltype(cuDeviceGetName)>("cuDeviceGetName", described.name.data(), 255, device);
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    known = known && ask<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute", &value, attribute, device);
    return value;
  };
  described.uuid = std::bit_cast<std::array<char, 16>>(uuid);
  described.mps = get(CU_DEVICE_ATTRIBUTE_MPS_ENABLED) != 0;
  described.limits = {.compute_major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                      .compute_minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                      .sms = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                      .threads_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                      .threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                      .blocks_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                      .registers_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
                      .registers_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
                      .shared_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                      .shared_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                      .shared_per_block_opt_in = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                      .shared_reserved_per_block = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
                      .memory = static_cast<std::int64_t>(memory)};
  return known ? std::optional(described) : std::nullopt;
}

// Absent until CUDA has started. It is the collector's test call.
std::optional<int> count_devices() {
  int count = 0;
  return ask<decltype(cuDeviceGetCount)>(CuptiCollector::test_call, &count) ? std::optional(count)
                                                                            : std::nullopt;
}

std::vector<SpoolDevice> describe_devices() {
  std::vector<SpoolDevice> devices;
  const int count = count_devices().value_or(0);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (const std::optional<SpoolDevice> device = describe(ordinal)) devices.push_back(*device);
  }
  return devices;
}

constexpr Nanos tick = 100ms;
// For the work that was launched inside the window to end.
constexpr Nanos grace = 1s;
// Test calls in a row that did not come back.
constexpr int most_unanswered = 5;
constexpr const char* clash =
    "it uses CUPTI itself, as torch.profiler and other profilers do, and only one user gets the records. Its "
    "own profile may be incomplete too. Run it with one of the two";

// Threads that are started meanwhile, CUPTI's too, never take a signal that is meant for the program.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

class Guest {
 public:
  Guest(const char* folder, SpoolControl::Mapped control, const SpoolHead& head)
      : control_(std::move(control)), clock_(control_->origin), spool_(folder, *control_, head) {}

  void start() {
    guarded([&] {
      if (is_over()) {
        end({});
        return;
      }
      collector_ = &CuptiCollector::attach(clock_, control_->detail);
      follow_window();
      std::thread(&Guest::work, this).detach();
    });
  }

  void at_exit() {
    if (getpid() != pid_) return;
    guarded([&] { finish(); });
  }

 private:
  // Runs `action` unless the recording has ended, and says whether it goes on.
  template <class Action>
  bool guarded(const Action& action) noexcept {
    const std::scoped_lock lock(mutex_);
    try {
      if (!ended_) action();
    } catch (const std::exception& error) {
      give_up(error);
    }
    return !ended_;
  }

  void give_up(const std::exception& error) noexcept {
    try {
      end({.problem = error.what()});
    } catch (const std::exception&) {
      ended_ = true;  // with no last chunk, the process reads as cut short
    }
  }

  // Outside the lock, so that the thread that exits does not wait for it.
  void poll() noexcept {
    try {
      collector_->poll(20ms);
    } catch (const std::exception& error) {
      guarded([&] { give_up(error); });
    }
  }

  void end(SpoolChunk chunk) {
    ended_ = chunk.last = true;
    spool_.append(chunk);
  }

  [[nodiscard]] bool is_over() const { return clock_.now() >= control_->until.load(); }

  void follow_window() {
    if (!closed_at_ && is_over()) closed_at_ = clock_.now();
    const bool open = !closed_at_ && clock_.now() >= control_->from;
    if (open != std::exchange(tracing_, open)) collector_->set_tracing(open);
  }

  void work() noexcept {
    pthread_setname_np(pthread_self(), "gpuwait");
    thread_ = gettid();
    Time next = clock_.now();
    const auto step = [&] {
      follow_window();
      if (clock_.now() < next) return;
      next = clock_.now() + tick;
      save();
    };
    while (guarded(step)) poll();
  }

  void save() {
    if (!closed_at_ && spool_.is_abandoned()) closed_at_ = clock_.now();
    if (closed_at_ && clock_.now() - *closed_at_ >= grace) {
      finish();
      return;
    }
    const SpoolChunk chunk = take(&CuptiCollector::take_finished);
    if (chunk.activity.records() > 0 || !chunk.devices.empty()) spool_.append(chunk);
    // From here on CUPTI is the other user's, who may shut it down at any moment.
    if (unanswered_ >= most_unanswered) end({.problem = clash});
  }

  void finish() {
    SpoolChunk chunk = take(&CuptiCollector::take);
    if (unanswered_ > 0) chunk.problem = clash;
    end(std::move(chunk));
  }

  // A later user of CUPTI silently takes the buffers over. To notice that, make a traced call and
  // see whether its record arrives.
  SpoolChunk take(Activity (CuptiCollector::*flush)()) {
    SpoolChunk chunk;
    if (!described_) chunk.devices = describe_devices();
    if (described_ && tracing_ && count_devices()) ++unanswered_;
    described_ = described_ || !chunk.devices.empty();

    Activity& activity = chunk.activity = (collector_->*flush)();
    const auto is_test = [&](const CallActivity& call) {
      return activity.names[call.name] == CuptiCollector::test_call;
    };
    if (std::erase_if(activity.calls, is_test) > 0) unanswered_ = 0;
    if (!tracing_ && !closed_at_) activity.calls.clear();
    std::erase_if(activity.overheads,
                  [&](const OverheadActivity& overhead) { return overhead.thread == thread_; });
    return chunk;
  }

  pid_t pid_ = getpid();
  SpoolControl::Mapped control_;
  HostClock clock_;
  SpoolWriter spool_;
  CuptiCollector* collector_ = nullptr;
  std::atomic<std::uint32_t> thread_ = 0;

  std::mutex mutex_;  // between our thread and the one that exits; CUPTI's callbacks never take it
  bool tracing_ = false;
  bool described_ = false;
  bool ended_ = false;
  int unanswered_ = 0;
  std::optional<Time> closed_at_;
};

// Never destroyed: its thread runs until the process is gone.
Guest* guest = nullptr;

void inject() {
  const char* folder = std::getenv(spool_variable);
  SpoolControl::Mapped control = folder == nullptr ? nullptr : SpoolControl::map(folder);
  if (!control || guest != nullptr) return;
  const SignalsBlocked blocked;
  SpoolHead head = SpoolHead::here();
  try {
    head.cupti_version = CuptiLibrary::get().version();
  } catch (const std::exception& error) {
    SpoolWriter(folder, *control, head).append({.problem = error.what(), .last = true});
    return;
  }
  guest = new Guest(folder, std::move(control), head);
  std::ignore = std::atexit([] { guest->at_exit(); });
  guest->start();
}

}  // namespace
}  // namespace gpuwait

// NOLINTBEGIN(readability-identifier-naming): the driver and NVTX look for these names.
extern "C" int InitializeInjection() try {
  gpuwait::inject();
  return 1;
} catch (...) {
  return 1;
}

// Handed on from here, so that ranges reach the very CUPTI that records, which may be the program's own copy.
extern "C" int InitializeInjectionNvtx2(void* get_export_table) try {
  return gpuwait::CuptiLibrary::get().start_nvtx(get_export_table);
} catch (...) {
  return 0;
}
// NOLINTEND(readability-identifier-naming)
