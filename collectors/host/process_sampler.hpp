#pragma once

#include <map>
#include <memory>
#include <optional>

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
