#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "os/clock_map.hpp"
#include "scenarios/run/activity_index.hpp"
#include "scenarios/run/logs.hpp"
#include "scenarios/scenario.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// One task thread in one pass.
struct ThreadPass {
  const TaskSpec& spec;
  const TaskLog& log;
  TaskId id;
  std::span<const StreamId> streams;
  std::vector<std::optional<JobId>> jobs;  // for each job in the log; absent if it is not measured
  const ClockMap& gpu_clock;
  const ActivityIndex& activity;
};

// Joins the host's calls, the probes' records and CUPTI's into ops, and counts what does not add up.
class OpAssembler {
 public:
  explicit OpAssembler(Trace& trace);

  void count_losses(const Activity& activity);
  void add(const ThreadPass& thread);

 private:
  struct Launch {
    std::size_t job = 0;
    std::size_t step = 0;
    Interval call;
    std::span<const GpuActivity> seen;  // by CUPTI
  };

  void add_job(const ThreadPass& thread, std::size_t job);
  std::span<const GpuActivity> seen_by_cupti(const ThreadPass& thread, Interval call);
  void add_host_step(JobId job, const Step& step, Interval call);
  void add_launch(const ThreadPass& thread, const Launch& launch);
  void add_probed(const ThreadPass& thread, const Launch& launch, Op op, std::size_t record);
  OpId add_op(const Op& op);
  void describe(Op& op, const GpuActivity& seen, const ActivityIndex& activity);
  void add_blocks(const ThreadPass& thread, const Launch& launch, OpId op);
  NameId name_id(const std::string& name);
  ShapeId shape_id(const Shape& shape);

  Trace& trace_;
  std::map<std::string, NameId> names_;
  std::map<Shape, ShapeId> shapes_;
  std::vector<GapRecord> gaps_;  // the present thread's, by op
};

}  // namespace gpuwait
