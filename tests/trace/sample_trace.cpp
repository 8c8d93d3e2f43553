#include "tests/trace/sample_trace.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

Interval between(Nanos start, Nanos end) { return {Time{start}, Time{end}}; }

Question sample_question() {
  const MetricMeasure latency{Metric::start_latency, Stat::p99_9, Subject{"urgent", "first"}, "main", true};
  const RelationMeasure order{Relation::finish_order, {{"urgent", std::nullopt}, {"batch", "last"}}};
  return {.text = "How long, in µs?",
          .figures = {{"latency", latency, PointId{0}}, {"order", order, PointId{1}}},
          .answers = {{{{{0.5, "latency"}, {1000, std::nullopt}}}, "Only {latency}.", "Longer."}},
          .expectations = {{latency, {PointId{0}, PointId{1}}, std::nullopt, 150'000}}};
}

}  // namespace

Trace sample_trace() {
  Trace trace;
  trace.provenance = {.recorded_at = "2026-01-31T09:30:00Z",
                      .collector = "cupti",
                      .versions = {{"driver", "580.1"}, {"gpuwait", "0.1.0"}},
                      .scenario = ScenarioSource{"sample", "name = \"sample\"\n", {"a=1", "b=2"}, 1ULL << 63},
                      .partial = "interrupted",
                      .notes = {"One note.", "Another."},
                      .host = "node1",
                      .origin = Origin{Origin::unix_time, 1'769'851'800s},
                      .evidence = {evidence::event_waits}};
  trace.question = sample_question();
  trace.counters = {{counter::records_dropped, 0}, {counter::gaps_dropped, 3}};

  const DeviceId device = trace.devices.add(
      {1, "A GPU", "GPU-0",
       DeviceLimits{9, 0, 132, 2048, 1024, 32, 65536, 65535, 233472, 49152, 232448, 1023, 1LL << 36},
       ClockQuality{32ns, 700ns, -1.25}});
  const ProcessId process = trace.processes.add({"main", 4242, false});
  const StreamId stream = trace.streams.add({process, device, 7, "urgent", -5, StreamKind::blocking});
  const NameId spin = trace.names.add("spin");
  const NameId first = trace.names.add("first");
  const ShapeId shape = trace.shapes.add({{2, 1, 1}, {32, 4, 8}, 24, 1024, 8192});

  const PointId point = trace.points.add({{{"block_time", "1ms"}}, std::nullopt});
  trace.points.add({{{"block_time", "2ms"}}, "too new for this driver"});
  const TrialId alone = trace.trials.add({point, true, {between(0ms, 1ms)}});
  const TrialId together = trace.trials.add({point, false, {between(1ms, 5ms), between(6ms, 9ms)}});
  const TaskId task_alone =
      trace.tasks.add({alone, process, "urgent", std::nullopt, Release::rounds, 1ms, std::nullopt});
  const TaskId task = trace.tasks.add({together, process, "urgent", 2, Release::periodic, 7ms, task_alone});
  const JobId job0 = trace.jobs.add({task, Time{2000us}, Time{2200us}, 15us, true});
  const JobId job1 = trace.jobs.add({task, Time{4000us}, Time{4300us}, 16us, true});
  trace.jobs.add({task, Time{8000us}, std::nullopt, std::nullopt, false});
  trace.host_steps.push_back({job0, first, between(2010us, 2190us)});

  Op kernel{.name = spin,
            .stream = stream,
            .task = task,
            .job = job1,
            .step = first,
            .shape = shape,
            .thread = 4243,
            .channel = 3,
            .launch = between(4001us, 4006us),
            .ran = between(4010us, 4200us),
            .executing = Nanos(150us),
            .probe = Probe{between(4011us, 4198us), Time{4013us}}};
  const OpId later = trace.ops.add(kernel);
  kernel.job = job0;
  kernel.launch = between(2002us, 2008us);
  kernel.ran = between(2020us, 2100us);
  kernel.executing = std::nullopt;
  kernel.probe.reset();
  trace.ops.add(kernel);
  trace.ops.add({.kind = OpKind::copy,
                 .name = spin,
                 .stream = stream,
                 .call = first,
                 .bytes = 4096,
                 .ran = between(-7us, 9us),
                 .correlation = 77,
                 .pageable = true,
                 .in_graph = true});
  trace.gaps = {{later, between(4050us, 4060us)}, {later, between(4100us, 4130us)}};
  trace.blocks = {{later, {{between(4011us, 4198us), 131}, {between(4013us, 4190us), 0}}}};
  trace.turns = {{device, process, 7, between(3900us, 4050us)}};
  const CallId record =
      trace.calls.add({CallKind::event_record, false, first, process, 4243, between(1us, 2us), stream});
  trace.calls.add(
      {CallKind::event_sync, false, spin, process, 4243, between(3us, 8us), std::nullopt, record});
  trace.ranges = {{first, process, 4243, between(0us, 10us)}};
  return trace;
}

}  // namespace gpuwait
