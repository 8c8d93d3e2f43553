#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "probes/probe_log.hpp"
#include "scenarios/worker/block_slots.hpp"
#include "scenarios/worker/cuda/task_steps.hpp"
#include "scenarios/worker/pacer.hpp"

namespace gpuwait {

// One copy of a task for one pass: its jobs on the GPU, and their records. It is made and run by the task's
// own thread.
class CudaTask : public JobDriver {
 public:
  struct Setting {
    std::size_t task = 0;  // in the mix
    int copy = 0;          // in the process
    Timing pass;
    Nanos cool_down{};
    Nanos timeout{};
    int threads = 1;  // in the process, which share its memory
  };

  CudaTask(const Setting& setting, ProcessResources& process, const std::atomic<bool>& stop);

  [[nodiscard]] std::size_t capacity() const { return probes_.size().jobs; }
  [[nodiscard]] const Context& context() const { return context_; }

  void launch(std::size_t job) override;
  bool has_ended(std::size_t job) override;
  void wait_for(std::size_t job) override;
  void retire(std::size_t job, const JobLog& log) override;
  // After the last job, or a failure.
  void finish(PacedJobs jobs);

  // For other threads, while it runs.
  [[nodiscard]] std::string doing() const;
  [[nodiscard]] bool is_stuck() const;
  void stop_kernels() const;

  // For after the pass, with the context current.
  void download_probes();
  // Does nothing if the job's blocks did not survive, or enough have been kept.
  void download_blocks(std::size_t job);
  TaskLog& log() { return log_; }

 private:
  [[nodiscard]] LogSize log_size() const;
  [[nodiscard]] std::span<const OwnedEvent> end_events(std::size_t job) const;
  void enter(std::size_t step, Time now);

  Setting setting_;
  const TaskSpec& task_;
  HostClock clock_;
  const std::atomic<bool>& stop_;
  const Context& context_;
  std::size_t calls_per_job_;
  TaskSteps steps_;
  ProbeLog probes_;
  BlockSlots slots_;
  OwnedGraphExec graph_;
  std::vector<cudaStream_t> busy_streams_;  // those that a job leaves work in
  std::vector<OwnedEvent> end_events_;      // for each job in flight and busy stream, if there can be several
  std::vector<std::uint64_t> ranges_;       // NVTX's, for each job in flight
  TaskLog log_;

  std::atomic<std::size_t> step_{0};  // past the last: waiting for the job's end
  std::atomic<Time> since_{Time::max()};
};

}  // namespace gpuwait
