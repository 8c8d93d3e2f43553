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
#include "collectors/inject/clock_watcher.hpp"
#include "collectors/inject/devices.hpp"
#include "collectors/inject/nccl_watcher.hpp"
#include "collectors/inject/redirect.hpp"
#include "collectors/spool/spool.hpp"
#include "os/thread_id.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr Nanos tick = 100ms;
constexpr Nanos heartbeat = 250ms;
constexpr Nanos between_clock_readings = 50ms;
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

  void start(void (*on_thread)()) {
    guarded([&] {
      if (is_over()) {
        end({});
        return;
      }
      announce(0);
      collector_ = &CuptiCollector::attach(clock_, control_->detail, on_thread);
      follow_window();
      std::thread(&Guest::work, this).detach();
      is_working_ = true;
    });
  }

  // Has the recorder sample a thread, unless it is ours.
  void announce(pid_t thread) {
    if (thread == 0 || std::cmp_not_equal(thread, thread_.load())) control_->threads.add({pid_, thread});
  }

  // It takes no lock of ours, since a forked child may call it.
  void give_way() {
    if (getpid() == pid_ && collector_ != nullptr) collector_->give_way();
  }

  void at_exit(int status) {
    if (getpid() != pid_) return;
    has_failed_ = status != 0;
    guarded([&] { finish(); });
  }

  // It may be called from a signal handler, so it only waits while our own thread writes the last records.
  void at_quick_exit(int status) {
    if (getpid() != pid_) return;
    has_failed_ = status != 0;
    is_leaving_ = true;
    for (const Time deadline = clock_.now() + grace; is_working_ && clock_.now() < deadline;)
      std::this_thread::sleep_for(1ms);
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
    keep_nccl_calls(false);
    give_way();
    if (collector_ != nullptr) collector_->close();
    spool_.append(chunk);
  }

  [[nodiscard]] bool is_over() const {
    return clock_.now() >= control_->until.load() || (control_->is_full() && !control_->is_watched());
  }

  void follow_window() {
    if (!closed_at_ && is_over()) closed_at_ = clock_.now();
    const bool open = !closed_at_ && clock_.now() >= control_->from;
    if (open == std::exchange(tracing_, open)) return;
    if (!open) count_devices();  // the last call in the trace, which marks the window's end among the ops
    collector_->set_tracing(open, control_->whole_graphs);
    keep_nccl_calls(open);
  }

  // What can begin only once CUDA has started, and what has to be read from time to time.
  void watch_gpus() {
    if (!tracing_ || clock_.now() < next_reading_) return;
    next_reading_ = clock_.now() + between_clock_readings;
    if (!has_page_faults_ && count_devices()) has_page_faults_ = CuptiCollector::trace_page_faults();
    if (control_->detail == Detail::full) sm_clocks_.read(clock_.now());
  }

  void work() noexcept {
    pthread_setname_np(pthread_self(), "gpuwait");
    thread_ = own_thread_id();
    Time next = clock_.now();
    const auto step = [&] {
      if (is_leaving_) {
        leave();
        return;
      }
      follow_window();
      watch_gpus();
      if (clock_.now() < next) return;
      next = clock_.now() + tick;
      save();
    };
    while (guarded(step)) poll();
    is_working_ = false;
  }

  void save() {
    if (!closed_at_ && spool_.is_abandoned()) closed_at_ = clock_.now();
    if (closed_at_ && clock_.now() - *closed_at_ >= grace) {
      finish();
      return;
    }
    if (closed_at_ && collector_->is_fragile()) return;  // only at the end can later kernels be told apart
    // A buffer that CUPTI keeps for so long holds work that has not ended. Forcing it out shows which.
    const bool is_stuck = control_->is_watched() && !collector_->is_fragile() &&
                          collector_->longest_held() >= control_->hang_after;
    const SpoolChunk chunk = take(is_stuck ? &CuptiCollector::take : &CuptiCollector::take_finished);
    // A watcher also needs to hear that nothing happens.
    if (chunk.activity.records() > 0 || !chunk.devices.empty() ||
        (control_->is_watched() && clock_.now() >= next_heartbeat_)) {
      spool_.append(chunk);
      next_heartbeat_ = clock_.now() + heartbeat;
    }
    // From here on CUPTI is the other user's, who may shut it down at any moment.
    if (unanswered_ >= most_unanswered && !collector_->is_fragile()) end({.problem = clash});
  }

  void finish() {
    SpoolChunk chunk = take(&CuptiCollector::take);
    if (unanswered_ > 0) chunk.problem = clash;
    chunk.has_failed = has_failed_;
    end(std::move(chunk));
  }

  // A process that has failed gets no last chunk, which tells a watcher that it ended abruptly.
  void leave() {
    if (!has_failed_) {
      finish();
      return;
    }
    spool_.append(take(&CuptiCollector::take));
    ended_ = true;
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
    for (const CallActivity& call : activity.calls) last_call_ = std::max(last_call_, call.correlation);
    if (closed_at_ && !tracing_ && collector_->is_fragile())
      std::erase_if(activity.ops, [&](const GpuActivity& op) { return op.correlation > last_call_; });
    if (std::erase_if(activity.calls, is_test) > 0) unanswered_ = 0;
    if (!tracing_ && !closed_at_) {
      activity.calls.clear();
      activity.links.clear();
      activity.launches.clear();
    }
    sm_clocks_.exchange(activity);
    activity.messages = take_nccl_calls();
    chunk.has_page_faults = has_page_faults_.value_or(false);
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
  std::atomic<bool> is_working_ = false;  // that thread
  std::atomic<bool> is_leaving_ = false;
  std::atomic<bool> has_failed_ = false;

  std::mutex mutex_;  // between our thread and the one that exits; CUPTI's callbacks never take it
  bool tracing_ = false;
  bool described_ = false;
  bool ended_ = false;
  int unanswered_ = 0;
  std::optional<Time> closed_at_;
  std::uint32_t last_call_ = 0;  // its correlation
  std::optional<bool> has_page_faults_;
  ClockWatcher sm_clocks_;
  Time next_reading_;
  Time next_heartbeat_;
};

// Never destroyed: its thread runs until the process is gone.
Guest* guest = nullptr;

// CUPTI has room for one subscriber. The program's own profiler, such as PyTorch's, would fail if it found
// ours there, so ours leaves just before.
CUptiResult subscribe_in_our_place(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
  guest->give_way();
  return CuptiLibrary::get().subscribe(handle, callback, data);
}

CUptiResult subscribe_v2_in_our_place(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data,
                                      void* parameters) {
  guest->give_way();
  return CuptiLibrary::get().subscribe_v2(handle, callback, data, parameters);
}

// Python's worker processes leave by _exit, which runs no exit handler.
[[noreturn]] void exit_after_last_records(int status) {
  guest->at_quick_exit(status);
  _exit(status);
}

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
  std::ignore = on_exit([](int status, void* /*data*/) { guest->at_exit(status); }, nullptr);
  guest->start([] { guest->announce(own_thread_id()); });
  redirect_function(reinterpret_cast<void*>(CuptiLibrary::get().subscribe),
                    reinterpret_cast<void*>(subscribe_in_our_place));
  redirect_function(reinterpret_cast<void*>(CuptiLibrary::get().subscribe_v2),
                    reinterpret_cast<void*>(subscribe_v2_in_our_place));
  redirect_in_program("_exit", reinterpret_cast<void*>(exit_after_last_records));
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
  // Without a driver there is nothing to record, and CUPTI 13.2 would crash.
  if (dlopen("libcuda.so.1", RTLD_NOW) == nullptr) return 0;
  // CUPTI 13.0 GA crashes if NVTX reaches it before any of its own functions has been called.
  std::uint64_t time = 0;
  gpuwait::CuptiLibrary::get().timestamp(&time);
  const int has_started = gpuwait::CuptiLibrary::get().start_nvtx(get_export_table);
  if (has_started != 0) gpuwait::watch_nccl(get_export_table);
  return has_started;
} catch (...) {
  return 0;
}
// NOLINTEND(readability-identifier-naming)
