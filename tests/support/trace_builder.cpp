#include "tests/support/trace_builder.hpp"

#include <algorithm>
#include <utility>

namespace gpuwait::test {
namespace {

template <class Id, class Row>
Id last_of(const Table<Id, Row>& table) {
  return static_cast<Id>(table.size() - 1);
}

template <class Id, class Row>
Id find_or_add(Table<Id, Row>& table, const Row& row) {
  const auto found = std::ranges::find(table, row);
  return found == table.end() ? table.add(row) : table.id_of(*found);
}

CopyDirection direction_in(const std::string& name) {
  using enum CopyDirection;
  for (const CopyDirection direction : {to_device, to_host, on_device, between_devices, on_host}) {
    if (name == name_of_copy(direction)) return direction;
  }
  return unknown;
}

}  // namespace

OpOption launched(Nanos start, Nanos call_time) {
  return [=](OpDraft& draft) { draft.op.launch = between(start, start + call_time); };
}

OpOption ran(Nanos start, Nanos end) {
  return [=](OpDraft& draft) { draft.op.ran = between(start, end); };
}

OpOption probed() {
  return [](OpDraft& draft) { draft.probed = true; };
}

OpOption off_gpu(Nanos start, Nanos end) {
  return [=](OpDraft& draft) {
    draft.probed = true;
    draft.gaps.push_back(between(start, end));
  };
}

OpOption on_stream(std::string name) {
  return [name = std::move(name)](OpDraft& draft) { draft.stream.name = name; };
}

OpOption with_priority(int priority) {
  return [=](OpDraft& draft) { draft.stream.priority = priority; };
}

OpOption in_process(std::string name) {
  return [name = std::move(name)](OpDraft& draft) { draft.process = name; };
}

OpOption in_context(std::uint32_t context) {
  return [=](OpDraft& draft) { draft.stream.context = context; };
}

OpOption by_thread(std::uint32_t thread) {
  return [=](OpDraft& draft) { draft.op.thread = thread; };
}

OpOption of_kind(StreamKind kind) {
  return [=](OpDraft& draft) { draft.stream.kind = kind; };
}

OpOption in_channel(std::uint32_t channel) {
  return [=](OpDraft& draft) { draft.op.channel = channel; };
}

OpOption shaped(std::uint32_t blocks, std::uint32_t threads, int carveout) {
  return [=](OpDraft& draft) { draft.shape = Shape{{blocks, 1, 1}, {threads, 1, 1}, 16, 0, carveout}; };
}

OpOption as_graph_node() {
  return [](OpDraft& draft) { draft.op.in_graph = true; };
}

OpOption as_step(std::string name) {
  return [name = std::move(name)](OpDraft& draft) { draft.step = name; };
}

OpOption of_bytes(std::int64_t bytes) {
  return [=](OpDraft& draft) { draft.op.bytes = bytes; };
}

OpOption warming_up() {
  return [](OpDraft& draft) { draft.measured = false; };
}

TraceBuilder::TraceBuilder() {
  trace_.provenance = {.recorded_at = "2026-01-31T09:30:00Z", .collector = "probes"};
  trace_.devices.add({.name = "Test GPU"});
}

TraceBuilder& TraceBuilder::point(std::vector<Parameter> parameters) {
  trace_.points.add({.parameters = std::move(parameters)});
  return *this;
}

TraceBuilder& TraceBuilder::trial(Nanos start, Nanos end) {
  if (trace_.points.empty()) point();
  trace_.trials.add({.point = last_of(trace_.points)});
  task_.reset();
  job_.reset();
  return window(start, end);
}

TraceBuilder& TraceBuilder::alone_trial(Nanos start, Nanos end) {
  trial(start, end);
  trace_.trials[last_of(trace_.trials)].alone = true;
  return *this;
}

TraceBuilder& TraceBuilder::window(Nanos start, Nanos end) {
  trace_.trials[last_of(trace_.trials)].windows.push_back(between(start, end));
  return *this;
}

TraceBuilder& TraceBuilder::task(const std::string& name, const TaskOptions& options) {
  const TrialId trial = last_of(trace_.trials);
  Task task{.trial = trial,
            .process = process_named(options.process),
            .name = name,
            .copy = options.copy,
            .release = options.release,
            .span = options.span.value_or(trace_.trials[trial].windows.front().length())};
  for (const Task& earlier : trace_.tasks) {
    if (earlier.name == name && trace_.trials[earlier.trial].alone) task.alone = trace_.tasks.id_of(earlier);
  }
  task_ = trace_.tasks.add(std::move(task));
  job_.reset();
  return *this;
}

TraceBuilder& TraceBuilder::job(Nanos release, std::optional<Nanos> seen) {
  Job job{.task = task_.value(), .release = at(release)};
  if (seen) job.seen = at(*seen);
  job_ = trace_.jobs.add(job);
  return *this;
}

TraceBuilder& TraceBuilder::simple_job(Nanos release, Nanos start, Nanos end) {
  return job(release, end).kernel("spin", launched(release), ran(start, end), probed());
}

TraceBuilder& TraceBuilder::host_step(const std::string& name, Nanos start, Nanos end) {
  trace_.host_steps.push_back({job_.value(), name_id(name), between(start, end), name == context_creation});
  return *this;
}

TraceBuilder& TraceBuilder::call(CallKind kind, Nanos start, Nanos end, const std::string& stream) {
  const char* memory_call = kind == CallKind::allocation ? "cudaMalloc" : "cudaFree";
  Call call{.kind = kind,
            .name = name_id(is_memory_call(kind) ? memory_call : "cudaSynchronize"),
            .thread = 1,
            .ran = between(start, end)};
  if (!stream.empty()) call.stream = stream_id({.name = stream});
  for (const Call& earlier : trace_.calls) {
    if (kind == CallKind::stream_wait && earlier.kind == CallKind::event_record)
      call.record = trace_.calls.id_of(earlier);
  }
  trace_.calls.add(call);
  return *this;
}

TraceBuilder& TraceBuilder::mps_client(const std::string& process) {
  trace_.processes[process_named(process)].mps = true;
  return *this;
}

TraceBuilder& TraceBuilder::op(OpKind kind, const std::string& name,
                               std::initializer_list<OpOption> options) {
  OpDraft draft;
  if (task_) {
    const Task& task = trace_.tasks[*task_];
    draft.process = trace_.processes[task.process].name;
    draft.stream.name = task.name + (task.copy ? std::to_string(*task.copy) : "");
  }
  for (const OpOption& option : options) option(draft);

  Op& op = draft.op;
  draft.stream.process = process_named(draft.process.value_or("main"));
  op.kind = kind;
  op.name = name_id(name);
  if (kind == OpKind::copy) op.direction = direction_in(name);
  op.stream = stream_id(draft.stream);
  op.task = task_;
  if (draft.measured) op.job = job_;
  if (draft.step) op.step = name_id(*draft.step);
  if (draft.shape) {
    op.shape = find_or_add(trace_.shapes, *draft.shape);
    trace_.devices[DeviceId{}].limits =
        DeviceLimits{9, 0, 10, 2048, 1024, 32, 65536, 65536, 233472, 49152, 232448, 1024};
  }
  if (draft.probed) {
    Nanos executing = op.ran.length();
    for (const Interval& gap : draft.gaps) executing -= gap.length();
    op.executing = executing;
    op.probe = Probe{op.ran, op.ran.start};
  }
  const OpId id = trace_.ops.add(op);
  for (const Interval& gap : draft.gaps) trace_.gaps.push_back({id, gap});
  return *this;
}

ProcessId TraceBuilder::process_named(const std::string& name) {
  const auto found = std::ranges::find(trace_.processes, name, &Process::name);
  return found == trace_.processes.end() ? trace_.processes.add({.name = name})
                                         : trace_.processes.id_of(*found);
}

NameId TraceBuilder::name_id(const std::string& name) { return find_or_add(trace_.names, name); }

StreamId TraceBuilder::stream_id(Stream stream) {
  const std::string prefix = "stream ";
  if (stream.name.starts_with(prefix))
    stream.number = static_cast<std::uint32_t>(std::stoul(stream.name.substr(prefix.size())));
  return find_or_add(trace_.streams, stream);
}

}  // namespace gpuwait::test
