#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "collectors/host/cpu_quota.hpp"
#include "collectors/host/perf_event.hpp"
#include "collectors/host/python.hpp"
#include "collectors/host/thread_status.hpp"
#include "collectors/host/unwinder.hpp"
#include "os/host_clock.hpp"

namespace gpuwait::host {

inline constexpr Nanos sampling_period = std::chrono::milliseconds(1);

// Samples some threads of one process, from outside. It never stops or signals the process, nor writes to it.
class ProcessSampler {
 public:
  // Without stacks it reads no path and no function's name.
  ProcessSampler(pid_t pid, HostClock clock, bool with_stacks);
  ProcessSampler(const ProcessSampler&) = delete;
  ProcessSampler& operator=(const ProcessSampler&) = delete;
  ~ProcessSampler() = default;

  void watch(pid_t thread);
  // Looks at each watched thread once. False when none is left.
  bool sample();

  // A trace that has only the samples, of process 0, with their counter and notes on what could not be read.
  Trace finish();
  // The same for a stretch of time, while the sampling goes on. Naming native stacks can take seconds.
  Trace copy(Interval within, bool with_native_stacks);
  // Drops the samples that lie wholly outside the stretches.
  void keep_only(std::span<const Interval> stretches);

  [[nodiscard]] bool is_empty() const { return found_.samples.empty(); }
  // How many different stacks it has seen. It keeps them all.
  [[nodiscard]] std::size_t stacks() const {
    return found_.stacks.size() + (unwinder_ ? unwinder_->stacks() : 0);
  }
  [[nodiscard]] std::vector<pid_t> threads() const;

 private:
  struct Thread {
    ThreadStatus status;
    std::optional<ThreadStatus::Schedule> schedule;
    Time scheduled_at;  // when that was read
    ThreadStatus::Doing doing;
    std::optional<std::size_t> last;  // its sample, while it sleeps
    std::unique_ptr<PerfEvent> perf;
  };

  void find_code();
  void name_native_stacks(std::vector<ThreadSample>& samples, bool is_wanted);
  void note(const std::string& lack);
  // Says whether the thread is known not to have run since the last call.
  bool follow_schedule(pid_t id, Thread& thread);
  bool look_at(pid_t id, Thread& thread);
  void add_python(const Thread& thread, ThreadSample& sample);
  void add_sleeping_stack(const Thread& thread, ThreadSample& sample);

  pid_t pid_;
  HostClock clock_;
  bool with_stacks_;
  Trace found_;
  StackTable table_{found_};
  ProcessMemory memory_;
  Modules modules_;
  CpuQuota quota_;
  Time throttled_at_ = Time::min();
  Time next_quota_reading_;
  // At most one of these two.
  std::optional<Python> python_;
  std::optional<Unwinder> unwinder_;
  bool hides_gil_ = false;  // it has one, which cannot be read
  std::map<pid_t, Thread> threads_;
};

}  // namespace gpuwait::host
