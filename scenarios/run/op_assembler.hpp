#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/run/pass_records.hpp"
#include "trace/interner.hpp"

namespace gpuwait {

// Adds one process's pass to a scenario's trace: the joined ops with their tasks, jobs and probes, the
// kernels that only a probe saw, and the calls. Counts what does not add up.
class OpAssembler {
 public:
  // The trace and the threads must outlive it.
  OpAssembler(Trace& trace, const Activity& activity, std::span<const ThreadPass> threads);

  void run();

 private:
  using Ops = std::span<const Op* const>;  // of joined_
  struct Launch {
    std::size_t job = 0;
    std::size_t step = 0;
    Interval call;
    Ops seen;  // by CUPTI
  };

  void add_calls();
  void add_job(const ThreadPass& thread, std::size_t job);
  [[nodiscard]] Ops launched_by(const ThreadPass& thread, Interval call) const;
  void add_host_step(JobId job, const Step& step, Interval call);
  void add_launch(const ThreadPass& thread, const Launch& launch);
  void add_probed(const ThreadPass& thread, const Launch& launch, std::size_t record);
  Op op_of(const ThreadPass& thread, const Launch& launch, const Op* seen);
  OpId add_op(const Op& op);
  void add_blocks(const ThreadPass& thread, const Launch& launch, OpId op);

  Trace& trace_;
  std::span<const ThreadPass> threads_;
  bool traced_;  // whether CUPTI was on
  Trace joined_;
  std::vector<const Op*> by_launch_;  // joined_'s ops, by thread and launch call
  Interner<NameId, std::string> names_;
  Interner<ShapeId, Shape> shapes_;
  std::vector<GapRecord> gaps_;  // the present thread's, by op
};

}  // namespace gpuwait
