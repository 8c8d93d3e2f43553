#include "tests/support/example_traces.hpp"

namespace gpuwait::test {
namespace {

void add_urgent(TraceBuilder& builder, Nanos from, int jobs, Nanos least_wait, Nanos step) {
  builder.task("urgent", {.release = Release::periodic});
  for (int n = 0; n < jobs; ++n) {
    const Nanos release = from + n * 2ms;
    const Nanos start = release + least_wait + n * step;
    builder.job(release, start + 8us);
    builder.kernel("spin", with_priority(-5), launched(release), ran(start, start + 5us), probed());
  }
}

void add_point(TraceBuilder& builder, Nanos from, Nanos block_time) {
  builder.trial(from, from + 1s).task("batch").simple_job(from, from + 5us, from + 1s);
  add_urgent(builder, from, 400, block_time / 400, block_time / 400);
}

}  // namespace

Trace priority_sweep() {
  TraceBuilder builder;
  builder.point({{"block_time", "100us"}, {"threads", "1024"}}).alone_trial(0s, 100ms);
  add_urgent(builder, 0s, 50, 5us, 0us);
  add_point(builder, 1s, 100us);
  builder.point({{"block_time", "1ms"}, {"threads", "1024"}});
  add_point(builder, 3s, 1ms);

  Trace trace = builder;
  trace.provenance.scenario = ScenarioSource{.name = "priority-latency"};
  trace.question.text = "How long does an urgent kernel wait behind a full GPU?";
  trace.devices[DeviceId{}].clock = ClockQuality{32ns, 1200ns, 0.85};
  return trace;
}

Trace two_processes_taking_turns() {
  constexpr Nanos turn = 2ms;
  constexpr Nanos period = 2 * (turn + 150us);
  TraceBuilder builder;
  builder.trial(0ms, 50ms);
  Nanos start = 10us;
  for (const char* name : {"a", "b"}) {
    const Nanos end = start + 9 * period + turn;
    const OpOption gaps = [&](OpDraft& draft) {
      for (int n = 0; n < 9; ++n) off_gpu(start + n * period + turn, start + (n + 1) * period)(draft);
    };
    builder.task(name, {.process = name}).job(0us, end).kernel("spin", launched(0us), ran(start, end), gaps);
    start += period / 2;
  }
  return builder;
}

}  // namespace gpuwait::test
