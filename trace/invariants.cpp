#include "trace/invariants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace gpuwait {
namespace {

// Checks on one row, which name it when they fail.
class RowCheck {
 public:
  RowCheck(std::string_view kind, std::size_t index) : kind_(kind), index_(index) {}

  void that(bool holds, std::string_view what, std::string_view otherwise) const {
    if (!holds) throw Defect(fmt::format("{} {}: its {} {}", kind_, index_, what, otherwise));
  }

  template <class Id, class Row>
  void exists(std::string_view what, Id id, const Table<Id, Row>& table) const {
    that(table.has(id), what, "does not exist");
  }
  template <template <class> class Optional, class Id, class Row>
  void exists(std::string_view what, Optional<Id> id, const Table<Id, Row>& table) const {
    if (id) exists(what, *id, table);
  }

  template <class Enum>
  void known(std::string_view what, Enum value, Enum last) const {
    that(value <= last, what, "is not one that this version knows");
  }

  void time(std::string_view what, Time time) const {
    that(Time{-time_limit} <= time && time <= Time{time_limit}, what, "is out of range");
  }
  void length(std::string_view what, Nanos length) const {
    that(Nanos{0} <= length && length <= time_limit, what, "is negative or out of range");
  }
  void interval(std::string_view what, const Interval& interval) const {
    time(what, interval.start);
    time(what, interval.end);
    that(interval.start <= interval.end, what, "ends before it starts");
  }
  void finite(std::string_view what, std::optional<double> number) const {
    that(std::isfinite(number.value_or(0)), what, "is not a finite number");
  }

 private:
  std::string_view kind_;
  std::size_t index_;
};

template <class Rows, class Check>
void each(std::string_view kind, const Rows& rows, const Check& check) {
  std::size_t index = 0;
  for (const auto& row : rows) check(row, RowCheck(kind, index++));
}

void check_hardware(const Trace& trace) {
  each("device", trace.devices, [](const Device& device, const RowCheck& check) {
    if (!device.clock) return;
    check.length("timer step", device.clock->tick);
    check.length("clock error", device.clock->error);
    check.finite("clock drift", device.clock->drift_ppm);
  });
  each("stream", trace.streams, [&](const Stream& stream, const RowCheck& check) {
    check.exists("process", stream.process, trace.processes);
    check.exists("device", stream.device, trace.devices);
    if (stream.kind) check.known("kind", *stream.kind, StreamKind::per_thread);
  });
  each("turn", trace.turns, [&](const Turn& turn, const RowCheck& check) {
    check.exists("device", turn.device, trace.devices);
    check.exists("process", turn.process, trace.processes);
    check.interval("stretch", turn.held);
  });
  each("page fault", trace.page_faults, [&](const PageFault& fault, const RowCheck& check) {
    check.exists("device", fault.device, trace.devices);
    check.exists("process", fault.process, trace.processes);
    check.interval("stretch", fault.served);
  });
  each("SM clock", trace.sm_clocks, [&](const SmClock& clock, const RowCheck& check) {
    check.exists("device", clock.device, trace.devices);
    check.time("time", clock.since);
    check.known("throttle reason", clock.throttle, Throttle::unknown);
  });
}

void check_trials(const Trace& trace) {
  each("point", trace.points, [&](const Point& point, const RowCheck& check) {
    check.that(std::ranges::equal(point.parameters, trace.points.begin()->parameters, {}, &Parameter::name,
                                  &Parameter::name),
               "parameters", "are not those of the first point");
  });
  each("trial", trace.trials, [&](const Trial& trial, const RowCheck& check) {
    check.exists("point", trial.point, trace.points);
    for (const Interval& window : trial.windows) check.interval("window", window);
  });
  each("task", trace.tasks, [&](const Task& task, const RowCheck& check) {
    check.exists("trial", task.trial, trace.trials);
    check.exists("process", task.process, trace.processes);
    check.exists("run alone", task.alone, trace.tasks);
    check.known("kind of release", task.release, Release::launches);
    check.length("span", task.span);
  });
}

void check_jobs(const Trace& trace) {
  each("job", trace.jobs, [&](const Job& job, const RowCheck& check) {
    check.exists("task", job.task, trace.tasks);
    check.time("release", job.release);
    if (job.seen) check.time("completion", *job.seen);
    if (job.cpu_time) check.length("CPU time", *job.cpu_time);
  });
  each("host step", trace.host_steps, [&](const HostStep& step, const RowCheck& check) {
    check.exists("job", step.job, trace.jobs);
    check.exists("name", step.step, trace.names);
    check.interval("call", step.call);
  });
}

void check_ops(const Trace& trace) {
  each("op", trace.ops, [&](const Op& op, const RowCheck& check) {
    check.known("kind", op.kind, OpKind::graph);
    check.known("direction", op.direction, CopyDirection::on_host);
    check.exists("name", op.name, trace.names);
    check.exists("stream", op.stream, trace.streams);
    check.exists("task", op.task, trace.tasks);
    check.exists("job", op.job, trace.jobs);
    check.exists("step", op.step, trace.names);
    check.exists("launch call's name", op.call, trace.names);
    check.exists("shape", op.shape, trace.shapes);
    check.that(!op.job || op.task == trace.jobs[*op.job].task, "job", "belongs to another task");
    check.that(!op.is_migration || (op.kind == OpKind::copy && !op.launch), "migration", "is no plain copy");
    check.that(op.bytes.value_or(0) >= 0, "size", "is negative");
    check.interval("run", op.ran);
    if (op.launch) check.interval("launch call", *op.launch);
    if (op.executing) {
      check.that(Nanos{0} <= *op.executing && *op.executing <= op.ran.length(), "executing time",
                 "is not a part of its duration");
    }
    if (op.probe) {
      check.interval("probe", op.probe->ran);
      check.time("last block's start", op.probe->last_placed);
    }
  });
}

void check_gaps(const Trace& trace) {
  const Gap* before = nullptr;
  each("gap", trace.gaps, [&](const Gap& gap, const RowCheck& check) {
    check.exists("op", gap.op, trace.ops);
    check.interval("stretch", gap.off);
    const Interval& ran = trace.ops[gap.op].ran;
    check.that(ran.start <= gap.off.start && gap.off.end <= ran.end, "stretch", "is not inside its op");
    check.that(before == nullptr || before->op < gap.op ||
                   (before->op == gap.op && before->off.end <= gap.off.start),
               "stretch", "does not come after the gap before");
    before = &gap;
  });
}

void check_node_edges(const Trace& trace) {
  OpId before{};
  each("node edge", trace.node_edges, [&](const NodeEdge& edge, const RowCheck& check) {
    check.exists("op", edge.op, trace.ops);
    check.exists("source", edge.after, trace.ops);
    check.that(!edge.through || holds_its_stream(*edge.through), "kind",
               "is not one that this version knows");
    check.that(std::exchange(before, edge.op) <= edge.op, "op", "comes before that of the edge before");
  });
}

void check_blocks(const Trace& trace) {
  const OpBlocks* before = nullptr;
  each("block list", trace.blocks, [&](const OpBlocks& list, const RowCheck& check) {
    check.exists("op", list.op, trace.ops);
    check.that(before == nullptr || before->op < list.op, "op", "does not come after the op before");
    for (const Block& block : list.blocks) check.interval("block", block.ran);
    before = &list;
  });
}

void check_host(const Trace& trace) {
  each("call", trace.calls, [&](const Call& call, const RowCheck& check) {
    check.known("kind", call.kind, CallKind::other);
    check.exists("name", call.name, trace.names);
    check.exists("process", call.process, trace.processes);
    check.exists("stream", call.stream, trace.streams);
    check.exists("event record", call.record, trace.calls);
    check.interval("run", call.ran);
  });
  each("frame", trace.frames, [&](const Frame& frame, const RowCheck& check) {
    check.known("kind", frame.kind, FrameKind::system_call);
    check.exists("name", frame.name, trace.names);
    check.exists("process", frame.process, trace.processes);
    check.interval("stretch", frame.ran);
  });
  each("range", trace.ranges, [&](const Range& range, const RowCheck& check) {
    check.exists("name", range.name, trace.names);
    check.exists("process", range.process, trace.processes);
    check.interval("stretch", range.open);
  });
}

void check_samples(const Trace& trace) {
  each("process", trace.processes, [](const Process& process, const RowCheck& check) {
    if (process.launch_overhead) check.length("launch overhead", *process.launch_overhead);
  });
  each("line of code", trace.code, [&](const CodeLine& code, const RowCheck& check) {
    check.exists("function", code.function, trace.names);
    check.exists("file", code.file, trace.names);
    check.exists("module", code.module, trace.names);
  });
  each("stack", trace.stacks, [&](const Stack& stack, const RowCheck& check) {
    check.exists("line", stack.code, trace.code);
    check.that(!stack.caller || *stack.caller < trace.stacks.id_of(stack), "caller",
               "does not come before it");
  });
  each("sample", trace.samples, [&](const ThreadSample& sample, const RowCheck& check) {
    check.exists("process", sample.process, trace.processes);
    check.interval("stretch", sample.seen);
    check.known("state", sample.state, ThreadState::on_gil);
    check.exists("system call", sample.system_call, trace.names);
    check.exists("stack", sample.stack, trace.stacks);
    check.exists("holder's stack", sample.holder_stack, trace.stacks);
  });
  each("core wait", trace.core_waits, [&](const CoreWait& wait, const RowCheck& check) {
    check.exists("process", wait.process, trace.processes);
    check.interval("end", wait.ended_in);
    check.length("length", wait.length);
  });
}

void check_messages(const Trace& trace) {
  OpId last{};
  each("message", trace.messages, [&](const Message& message, const RowCheck& check) {
    check.exists("op", message.op, trace.ops);
    check.that(std::exchange(last, message.op) <= message.op, "op", "is out of order");
    check.known("kind", message.kind, MessageKind::receive);
    check.exists("group", message.group, trace.names);
    check.that(message.bytes.value_or(0) >= 0, "size", "is negative");
  });
}

void check_measure(const Measure& measure, const RowCheck& check) {
  if (const auto* relation = std::get_if<RelationMeasure>(&measure)) {
    check.that(relation->subjects.size() >= 2, "relation", "has fewer than two subjects");
  }
}

void check_question(const Trace& trace) {
  each("figure", trace.question.figures, [&](const Figure& figure, const RowCheck& check) {
    check_measure(figure.measure, check);
    check.exists("point", figure.point, trace.points);
  });
  each("answer", trace.question.answers, [](const Answer& answer, const RowCheck& check) {
    for (const Comparison& condition : answer.conditions) {
      check.finite("factor", condition.lesser.factor);
      check.finite("factor", condition.greater.factor);
    }
  });
  each("expectation", trace.question.expectations, [&](const Expectation& expected, const RowCheck& check) {
    check_measure(expected.measure, check);
    for (const PointId point : expected.points) check.exists("point", point, trace.points);
    check.finite("min", expected.min);
    check.finite("max", expected.max);
  });
}

}  // namespace

void check_invariants(const Trace& trace) {
  check_hardware(trace);
  check_trials(trace);
  check_jobs(trace);
  check_ops(trace);
  check_gaps(trace);
  check_node_edges(trace);
  check_blocks(trace);
  check_host(trace);
  check_samples(trace);
  check_messages(trace);
  check_question(trace);
}

}  // namespace gpuwait
