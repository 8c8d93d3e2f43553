#include "scenarios/run/op_assembler.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

// CUPTI's times enclose the probe's by about a microsecond. Much more than that was time off the GPU.
constexpr Nanos longest_margin = std::chrono::microseconds(15);

OpKind kind_of(const Step& step) {
  if (step.as<KernelStep>() != nullptr) return OpKind::kernel;
  return step.as<CopyStep>() != nullptr ? OpKind::copy : OpKind::memset;
}

bool fits_steps(std::span<const GpuActivity> nodes, const TaskSpec& task) {
  auto node = nodes.begin();
  for (const Step& step : task.steps) {
    if (!step.is_op()) continue;
    if (node == nodes.end() || node->kind != kind_of(step)) return false;
    ++node;
  }
  return node == nodes.end();
}

// Sorted, inside `ran`, and with those that touch made one.
std::vector<Interval> tidy(std::vector<Interval> gaps, const Interval& ran) {
  std::ranges::sort(gaps);
  std::vector<Interval> tidied;
  for (Interval gap : gaps) {
    gap = {std::max(gap.start, ran.start), std::min(gap.end, ran.end)};
    if (gap.end <= gap.start) continue;
    if (!tidied.empty() && gap.start <= tidied.back().end) {
      tidied.back().end = std::max(tidied.back().end, gap.end);
    } else {
      tidied.push_back(gap);
    }
  }
  return tidied;
}

}  // namespace

OpAssembler::OpAssembler(Trace& trace) : trace_(trace) {
  for (const char* name : {counter::ops_missing, counter::ops_before_launch, counter::gaps_dropped,
                           counter::kernels_past_deadline}) {
    trace.counters[name] = 0;
  }
}

void OpAssembler::count_losses(const Activity& activity) {
  if (activity.clock.empty()) return;
  trace_.counters[counter::records_dropped] += activity.records_dropped;
  trace_.counters[counter::ops_without_times] += activity.ops_without_times;
  trace_.counters.try_emplace(counter::ops_without_launch, 0);
}

void OpAssembler::add(const ThreadPass& thread) {
  gaps_ = thread.log.gaps;
  std::ranges::sort(gaps_, {}, &GapRecord::op);
  trace_.counters[counter::gaps_dropped] += thread.log.gaps_dropped;
  const std::size_t jobs = thread.log.paced.jobs.size();
  if (thread.activity.collected()) {
    trace_.counters[counter::job_ranges_missing] +=
        static_cast<std::int64_t>(jobs - std::min(jobs, thread.activity.ranges_of(thread.log.thread)));
  }
  for (std::size_t job = 0; job < jobs; ++job) add_job(thread, job);
}

std::span<const GpuActivity> OpAssembler::seen_by_cupti(const ThreadPass& thread, Interval call) {
  if (!thread.activity.collected()) return {};
  const auto seen = thread.activity.launched_by(thread.log.thread, call);
  if (!seen) ++trace_.counters[counter::ops_without_launch];
  return seen.value_or(std::span<const GpuActivity>{});
}

void OpAssembler::add_job(const ThreadPass& thread, std::size_t job) {
  const std::vector<Step>& steps = thread.spec.steps;
  const bool graph = thread.spec.graph != GraphMode::none;
  std::span<const GpuActivity> nodes;
  if (graph) nodes = seen_by_cupti(thread, thread.log.calls.at(job));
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
    } else if (!graph && !step.is_kernel(KernelKind::persistent)) {
      launch.seen = seen_by_cupti(thread, launch.call);
    }
    add_launch(thread, launch);
  }
}

void OpAssembler::add_host_step(JobId job, const Step& step, Interval call) {
  const bool creates_context = step.as<ContextStep>() != nullptr;
  if (!step.name.empty() && !(creates_context && step.name == context_creation))
    trace_.host_steps.push_back({job, name_id(step.name), call});
  if (creates_context) trace_.host_steps.push_back({job, name_id(context_creation), call, true});
}

void OpAssembler::add_launch(const ThreadPass& thread, const Launch& launch) {
  const Step& step = thread.spec.steps[launch.step];
  Op op{.kind = kind_of(step),
        .stream = thread.streams[step.stream.value_or(0)],
        .task = thread.id,
        .job = thread.jobs[launch.job],
        .thread = thread.log.thread,
        .launch = launch.call,
        .in_graph = thread.spec.graph != GraphMode::none};
  if (!step.name.empty()) op.step = name_id(step.name);

  if (const std::optional<u32> probe = thread.log.steps.at(launch.step).probe) {
    const std::size_t record = (launch.job * (thread.log.probes.size() / thread.jobs.size())) + *probe;
    if (thread.log.probes.at(record).last_seen != 0) {
      add_probed(thread, launch, op, record);
      return;
    }
  }
  for (const GpuActivity& seen : launch.seen) {
    describe(op, seen, thread.activity);
    add_op(op);
  }
  if (!launch.seen.empty()) return;
  const bool visible = thread.activity.collected() || thread.log.steps[launch.step].probe;
  ++trace_.counters[visible ? counter::ops_missing : counter::ops_unobserved];
  if (op.job) trace_.jobs[*op.job].whole = false;
}

void OpAssembler::add_probed(const ThreadPass& thread, const Launch& launch, Op op, std::size_t record) {
  const Step& step = thread.spec.steps[launch.step];
  const OpRecord& probe = thread.log.probes[record];
  const auto on_host = [&](u64 time) { return thread.gpu_clock.to_host(Nanos(time)); };
  const Interval inside{on_host(~probe.start_complement), on_host(probe.last_seen)};
  op.probe =
      Probe{.ran = inside, .last_placed = std::clamp(on_host(probe.last_placed), inside.start, inside.end)};

  std::vector<Interval> gaps;
  if (launch.seen.size() == 1) {
    describe(op, launch.seen.front(), thread.activity);
    for (const Interval margin : {Interval{op.ran.start, inside.start}, Interval{inside.end, op.ran.end}}) {
      if (margin.length() > longest_margin) gaps.push_back(margin);
    }
  } else {
    op.name = name_id(step.as<KernelStep>()->symbol);
    // Items for a resident kernel ask for no room on the SMs.
    if (!step.is_kernel(KernelKind::persistent)) op.shape = shape_id(thread.log.steps[launch.step].shape);
    op.ran = inside;
    if (thread.activity.collected() && !step.is_kernel(KernelKind::persistent)) {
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
  for (const Interval& gap : tidy(std::move(gaps), op.ran)) {
    trace_.gaps.push_back({.op = id, .off = gap});
    executing -= gap.length();
  }
  trace_.ops[id].executing = executing;
}

void OpAssembler::describe(Op& op, const GpuActivity& seen, const ActivityIndex& activity) {
  op.kind = seen.kind;
  op.name = name_id(activity.name(seen));
  op.channel = seen.channel;
  op.pageable = seen.pageable;
  op.direction = seen.direction;
  op.ran = activity.ran(seen);
  if (seen.kind == OpKind::kernel) {
    op.shape = shape_id(seen.shape);
  } else {
    op.bytes = seen.bytes;
  }
}

OpId OpAssembler::add_op(const Op& op) {
  if (op.launch && op.ran.start < op.launch->start) ++trace_.counters[counter::ops_before_launch];
  return trace_.ops.add(op);
}

void OpAssembler::add_blocks(const ThreadPass& thread, const Launch& launch, OpId op) {
  const auto kept = std::ranges::find(thread.log.blocks, launch.job, &JobBlocks::job);
  if (kept == thread.log.blocks.end()) return;
  const StepLog& step = thread.log.steps[launch.step];
  OpBlocks& row = trace_.blocks.emplace_back(OpBlocks{.op = op});
  for (const BlockRecord& block :
       std::span(kept->blocks).subspan(step.first_block, volume(step.shape.grid))) {
    const Nanos start(block.start);
    const Nanos length(block.length_and_sm >> block_sm_bits);
    row.blocks.push_back({.ran = {thread.gpu_clock.to_host(start), thread.gpu_clock.to_host(start + length)},
                          .sm = static_cast<std::uint32_t>(block.length_and_sm % (1U << block_sm_bits))});
  }
}

NameId OpAssembler::name_id(const std::string& name) {
  const auto [entry, is_new] = names_.try_emplace(name);
  if (is_new) entry->second = trace_.names.add(name);
  return entry->second;
}

ShapeId OpAssembler::shape_id(const Shape& shape) {
  const auto [entry, is_new] = shapes_.try_emplace(shape);
  if (is_new) entry->second = trace_.shapes.add(shape);
  return entry->second;
}

}  // namespace gpuwait
