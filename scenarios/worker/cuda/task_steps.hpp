#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "scenarios/worker/cuda/kernel_call.hpp"

namespace gpuwait {

// Makes the calls of one copy of a task, with everything that they need allocated and loaded beforehand.
// Only the task's thread uses it, with the task's context current.
class TaskSteps {
 public:
  TaskSteps(const TaskSpec& task, int copy, ProcessResources& process, const Context& context,
            std::size_t jobs, const std::atomic<bool>& stop);

  [[nodiscard]] const std::vector<cudaStream_t>& streams() const { return streams_; }
  [[nodiscard]] const std::vector<StepLog>& layout() const { return layout_; }
  [[nodiscard]] u32 ops_per_job() const { return ops_per_job_; }
  [[nodiscard]] std::int64_t blocks_per_job() const { return blocks_per_job_; }
  [[nodiscard]] const ProbeSite& site(std::size_t step) const { return prepared_[step].site; }

  void rehearse(const ProbeArgs& probe);
  // `probe` matters only to a probed kernel.
  void perform(std::size_t step, std::size_t job, const ProbeArgs& probe);
  // Whether the persistent kernel has finished the job's items.
  bool items_done(std::size_t job);
  // Releases whatever other tasks might be waiting for.
  void leave();

 private:
  struct Prepared {
    std::optional<KernelCall> kernel;
    ProbeSite site;
    CountedEvent* event = nullptr;
    std::mutex* lock = nullptr;
  };
  struct Call {
    Prepared& prepared;
    std::size_t job;
    const ProbeArgs& probe;
    cudaStream_t stream;
    bool urgent;
  };

  void allocate_scratch();
  void prepare(const Step& step, int copy, const Context& context, std::size_t jobs);
  void act(const KernelStep& kernel, const Call& call);
  void act(const CopyStep& copy, const Call& call);
  void act(const MemsetStep& set, const Call& call) const;
  void act(const EventStep& event, const Call& call);
  static void act(const SyncStep& sync, const Call& call);
  void act(const AllocationStep& memory, const Call& call);
  static void act(const HostTimeStep& host, const Call& call);
  void act(const LockStep& lock, const Call& call);
  void act(const ContextStep& step, const Call& call);

  const TaskSpec& task_;
  ProcessResources& process_;
  const std::atomic<bool>& stop_;
  std::vector<cudaStream_t> streams_;
  Scratch scratch_;
  std::vector<Prepared> prepared_;
  std::vector<StepLog> layout_;
  u32 ops_per_job_ = 0;
  std::int64_t blocks_per_job_ = 0;

  WorkQueue* queue_ = nullptr;
  std::vector<std::vector<WorkQueue::Batch>> batches_;  // for each job in flight
  std::map<std::string, void*> allocations_;
  std::vector<std::unique_lock<std::mutex>> held_;
  std::vector<CountedEvent*> recorded_;
};

}  // namespace gpuwait
