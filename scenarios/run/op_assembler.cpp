#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "analysis/stats/time_set.hpp"
#include "scenarios/run/pass_records.hpp"
#include "trace/interner.hpp"

namespace gpuwait {
namespace {

// CUPTI's times enclose the probe's by about a microsecond. Much more than that was time off the GPU.
constexpr Nanos longest_margin = std::chrono::microseconds(15);

OpKind kind_of(const Step& step) {
  if (step.as<KernelStep>() != nullptr) return OpKind::kernel;
  return step.as<CopyStep>() != nullptr ? OpKind::copy : OpKind::memset;
}

bool fits_steps(std::span<const Op* const> nodes, const TaskSpec& task) {
  auto node = nodes.begin();
  for (const Step& step : task.steps) {
    if (!step.is_op()) continue;
    if (node == nodes.end() || (*node)->kind != kind_of(step)) return false;
    ++node;
  }
  return node == nodes.end();
}

std::pair<std::uint32_t, Interval> thread_and_launch(const Op* op) { return {*op->thread, *op->launch}; }

class OpAssembler {
 public:
  OpAssembler(Trace& trace, const Activity& activity, std::span<const ThreadPass> threads)
      : trace_(trace),
        threads_(threads),
        traced_(!activity.clock.empty()),
        joined_(join_pass(activity, threads)),
        names_(trace.names),
        shapes_(trace.shapes) {
    for (const Op& op : joined_.ops) {
      if (op.launch) by_launch_.push_back(&op);
    }
    std::ranges::stable_sort(by_launch_, {}, thread_and_launch);
  }

  void run() {
    for (const auto& [name, count] : joined_.counters) trace_.counters[name] += count;
    for (const ThreadPass& thread : threads_) {
      gaps_ = thread.log.gaps;
      std::ranges::sort(gaps_, {}, &GapRecord::op);
      trace_.counters[counter::gaps_dropped] += thread.log.gaps_dropped;
      for (std::size_t job = 0; job < thread.jobs.size(); ++job) add_job(thread, job);
    }
    add_calls();
  }

 private:
  using Ops = std::span<const Op* const>;  // of joined_
  struct Launch {
    std::size_t job = 0;
    std::size_t step = 0;
    Interval call;
    Ops seen;  // by CUPTI
  };

  void add_calls() {
    const std::size_t earlier = trace_.calls.size();
    for (Call call : joined_.calls) {
      call.name = names_(joined_.names[call.name]);
      call.process = trace_.tasks[threads_.front().id].process;
      if (call.stream) call.stream = static_cast<StreamId>(joined_.streams[*call.stream].number.value());
      if (call.record) call.record = static_cast<CallId>(earlier + index_of(*call.record));
      trace_.calls.add(call);
    }
  }

  void add_job(const ThreadPass& thread, std::size_t job) {
    const std::vector<Step>& steps = thread.spec.steps;
    const bool graph = thread.spec.graph != GraphMode::none;
    Ops nodes;
    if (graph) nodes = launched_by(thread, thread.log.calls.at(job));
    // With a node missing there is no telling which of the others is which.
    if (!fits_steps(nodes, thread.spec)) nodes = {};

    for (std::size_t index = 0; index < steps.size(); ++index) {
      const Step& step = steps[index];
      Launch launch{
          .job = job, .step = index, .call = thread.log.calls.at(graph ? job : (job * steps.size()) + index)};
      if (!step.is_op()) {
        if (const auto id = thread.jobs[job]; id && !graph) add_host_step(*id, step, launch.call);
        continue;
      }
      if (!nodes.empty()) {
        launch.seen = nodes.first(1);
        nodes = nodes.subspan(1);
      } else if (!graph) {
        launch.seen = launched_by(thread, launch.call);
      }
      add_launch(thread, launch);
    }
  }

  [[nodiscard]] Ops launched_by(const ThreadPass& thread, Interval call) const {
    return std::ranges::equal_range(by_launch_, std::pair(thread.log.thread, call), {}, thread_and_launch);
  }

  void add_host_step(JobId job, const Step& step, Interval call) {
    const bool creates_context = step.as<ContextStep>() != nullptr;
    if (!step.name.empty() && !(creates_context && step.name == context_creation))
      trace_.host_steps.push_back({job, names_(step.name), call});
    if (creates_context)
      trace_.host_steps.push_back({job, names_(std::string_view(context_creation)), call, true});
  }

  void add_launch(const ThreadPass& thread, const Launch& launch) {
    const std::optional<u32> probe = thread.log.steps.at(launch.step).probe;
    if (probe) {
      const std::size_t record = (launch.job * (thread.log.probes.size() / thread.jobs.size())) + *probe;
      if (thread.log.probes.at(record).last_seen != 0) {
        add_probed(thread, launch, record);
        return;
      }
    }
    for (const Op* seen : launch.seen) add_op(op_of(thread, launch, seen));
    if (!launch.seen.empty()) return;
    ++trace_.counters[traced_ || probe ? counter::ops_missing : counter::ops_unobserved];
    if (const auto job = thread.jobs[launch.job]) trace_.jobs[*job].whole = false;
  }

  void add_probed(const ThreadPass& thread, const Launch& launch, std::size_t record) {
    const Step& step = thread.spec.steps[launch.step];
    Op op = op_of(thread, launch, launch.seen.size() == 1 ? launch.seen.front() : nullptr);
    const OpRecord& probe = thread.log.probes[record];
    const auto on_host = [&](u64 time) { return thread.gpu_clock.to_host(Nanos(time)); };
    const Interval inside{on_host(~probe.start_complement), on_host(probe.last_seen)};
    op.probe =
        Probe{.ran = inside, .last_placed = std::clamp(on_host(probe.last_placed), inside.start, inside.end)};

    std::vector<Interval> gaps;
    if (launch.seen.size() == 1) {
      for (const Interval margin : {Interval{op.ran.start, inside.start}, Interval{inside.end, op.ran.end}}) {
        if (margin.length() > longest_margin) gaps.push_back(margin);
      }
    } else {
      op.name = names_(step.as<KernelStep>()->symbol);
      // Items for a resident kernel ask for no room on the SMs.
      if (!step.is_kernel(KernelKind::persistent)) op.shape = shapes_(thread.log.steps[launch.step].shape);
      op.ran = inside;
      if (traced_ && !step.is_kernel(KernelKind::persistent)) {
        ++trace_.counters[counter::kernels_only_probed];
      }
    }
    for (const GapRecord& gap : std::ranges::equal_range(gaps_, record, {}, &GapRecord::op)) {
      gaps.push_back({on_host(gap.from), on_host(gap.to)});
    }
    if ((probe.flags & op_gave_up) != 0) ++trace_.counters[counter::kernels_past_deadline];

    const OpId id = add_op(op);
    add_blocks(thread, launch, id);
    if ((probe.flags & op_lost_gaps) != 0) return;
    Nanos executing = op.ran.length();
    for (const Interval& gap : TimeSet(std::move(gaps)).within(TimeSet({op.ran}))) {
      trace_.gaps.push_back({.op = id, .off = gap});
      executing -= gap.length();
    }
    trace_.ops[id].executing = executing;
  }

  // Without `seen` it is a kernel that has no name or times yet.
  Op op_of(const ThreadPass& thread, const Launch& launch, const Op* seen) {
    Op op{.thread = thread.log.thread, .launch = launch.call};
    if (seen != nullptr) {
      op = *seen;
      op.name = names_(joined_.names[seen->name]);
      if (seen->shape) {
        // CUPTI does not see that a launch is cooperative if an attribute makes it so.
        Shape shape = joined_.shapes[*seen->shape];
        shape.cooperative = thread.log.steps[launch.step].shape.cooperative;
        op.shape = shapes_(shape);
      }
      op.correlation.reset();  // the job and the step identify it, and files are smaller without
    }
    const Step& step = thread.spec.steps[launch.step];
    op.stream = thread.streams[step.stream.value_or(0)];
    op.task = thread.id;
    op.job = thread.jobs[launch.job];
    if (!step.name.empty()) op.step = names_(step.name);
    op.in_graph = thread.spec.graph != GraphMode::none;
    return op;
  }

  OpId add_op(const Op& op) {
    if (op.launch && op.ran.start < op.launch->start) ++trace_.counters[counter::ops_before_launch];
    return trace_.ops.add(op);
  }

  void add_blocks(const ThreadPass& thread, const Launch& launch, OpId op) {
    const auto kept = std::ranges::find(thread.log.blocks, launch.job, &JobBlocks::job);
    if (kept == thread.log.blocks.end()) return;
    const StepLog& step = thread.log.steps[launch.step];
    OpBlocks& row = trace_.blocks.emplace_back(OpBlocks{.op = op});
    for (const BlockRecord& block :
         std::span(kept->blocks).subspan(step.first_block, volume(step.shape.grid))) {
      const Nanos start(block.start);
      const Nanos length(block.length_and_sm >> block_sm_bits);
      row.blocks.push_back(
          {.ran = {thread.gpu_clock.to_host(start), thread.gpu_clock.to_host(start + length)},
           .sm = static_cast<std::uint32_t>(block.length_and_sm % (1U << block_sm_bits))});
    }
  }

  Trace& trace_;
  std::span<const ThreadPass> threads_;
  bool traced_;  // whether CUPTI was on
  Trace joined_;
  std::vector<const Op*> by_launch_;  // joined_'s ops, by thread and launch call
  Interner<NameId, std::string> names_;
  Interner<ShapeId, Shape> shapes_;
  std::vector<GapRecord> gaps_;  // the present thread's, by op
};

}  // namespace

void add_pass(Trace& trace, const Activity& activity, std::span<const ThreadPass> threads) {
  OpAssembler(trace, activity, threads).run();
}

}  // namespace gpuwait
