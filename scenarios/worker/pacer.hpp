#pragma once

#include <atomic>
#include <cstddef>

#include "scenarios/plan/schedule.hpp"
#include "scenarios/run/protocol.hpp"
#include "scenarios/run/task_barrier.hpp"

namespace gpuwait {

// Does a task's jobs, which are numbered from 0 and end in that order.
class JobDriver {
 public:
  virtual ~JobDriver() = default;

  virtual void launch(std::size_t job) = 0;
  // Asked only of a task with several jobs in flight.
  virtual bool has_ended(std::size_t job) = 0;
  virtual void wait_for(std::size_t job) = 0;
  // The host has seen it end.
  virtual void retire(std::size_t job, const JobLog& log) = 0;
};

// The most jobs that the task can launch in a pass, warm-up and cool-down included.
std::size_t most_jobs(const TaskSpec& task, const Timing& pass, Nanos cool_down);

// Releases one thread's jobs on time and notes when they end. Needs no GPU.
//
// Jobs released in the measured time are measured. After it, tasks go on with unmeasured jobs until every
// measured job of every task has ended, so that the last ones meet the same load as the first.
class Pacer {
 public:
  struct Setting {
    const TaskSpec& task;
    Timing pass;
    Nanos cool_down;
    std::size_t capacity;
    HostClock clock;
    TaskBarrier& barrier;
    const std::atomic<bool>& stop;
    // A thread that gives up its core loses its caches, and its next launch takes several times as long.
    bool keep_core = false;
  };

  // Allocates and touches the log.
  Pacer(const Setting& setting, const Schedule& schedule, JobDriver& driver);

  PacedJobs run();

 private:
  void run_rounds();
  void run_for_duration();
  Time next_release();
  bool wait_until(Time release);
  void launch(Time release, bool measured);
  void retire_oldest();
  void report_if_done();
  [[nodiscard]] std::size_t in_flight() const { return log_.jobs.size() - retired_; }

  Setting setting_;
  Schedule schedule_;
  JobDriver& driver_;
  PacedJobs log_;
  std::size_t retired_ = 0;
  std::size_t measured_in_flight_ = 0;
  Time last_call_ = Time::max();  // after this no job is launched
  bool cooling_ = false;
  bool reported_ = false;
};

}  // namespace gpuwait
