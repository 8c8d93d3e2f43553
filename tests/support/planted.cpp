#include "tests/support/planted.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "analysis/analysis.hpp"
#include "analysis/waits/diagnosis.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;

// In microseconds.
std::map<Cause, double> victims_waits(const Analysis& analysis, PointId point, Cause planted) {
  const Trace& trace = analysis.trace();
  std::map<Cause, double> by_cause;
  for (const Op& op : trace.ops) {
    if (!op.job || label_of(trace, op) != "app.victim") continue;
    const Trial& trial = trace.trials[analysis.index().trial_of(op).value()];
    if (trial.alone || trial.point != point) continue;
    // All of those launches wait for their stream. What is planted is the time inside the calls that block.
    const Interval call = op.launch.value();
    if (planted == Cause::launch_queue && call.length() < 1ms) continue;
    for (const Wait& wait : analysis.waits().of(op)) {
      const Time end = planted == Cause::launch_queue ? std::min(wait.when.end, call.end) : wait.when.end;
      if (end > wait.when.start)
        by_cause[wait.cause] += std::chrono::duration<double, std::micro>(end - wait.when.start).count();
      if (wait.cause != planted || point != PointId{0} || wait.blocker == nullptr || wait.when.length() < 1ms)
        continue;
      EXPECT_NE(label_of(trace, *wait.blocker).find("hog"), std::string::npos)
          << label_of(trace, *wait.blocker);
    }
  }
  return by_cause;
}

BlameShares shares_of(std::map<Cause, double> by_cause, Cause planted) {
  double all = 0;
  double wrong = 0;
  for (const auto& [given, time] : by_cause) {
    all += time;
    if (given != planted && given != Cause::launch && given != Cause::unknown) wrong += time;
  }
  return {by_cause[planted] / all, by_cause[Cause::unknown] / all, wrong / all};
}

}  // namespace

std::vector<std::string> planted_causes() {
  std::vector<std::string> names(cause_names.begin(), cause_names.end());
  // Every twin shows the first. Nothing in a scenario can bring about the others.
  for (const Cause cause : {Cause::launch, Cause::profiler, Cause::host_function, Cause::memory_wait,
                            Cause::page_fault, Cause::throttled})
    std::erase(names, name_of(cause));
  return names;
}

Trace without_probes(Trace trace) {
  for (Op& op : trace.ops) {
    op.probe.reset();
    op.executing.reset();
  }
  trace.gaps.clear();
  trace.blocks.clear();
  return trace;
}

Trace without_links(Trace trace) {
  for (Call& call : trace.calls) {
    call.stream.reset();
    call.record.reset();
  }
  return trace;
}

Trace with_side_waits(Trace trace) {
  const NameId name = trace.names.add("an event's call");
  for (const Op& op : trace.ops) {
    if (!op.launch) continue;
    for (const CallKind kind : {CallKind::event_record, CallKind::stream_wait}) {
      const Time at = op.launch->end + Nanos(kind == CallKind::event_record ? 1 : 3);
      Call call;
      call.kind = kind;
      call.name = name;
      call.process = trace.streams[op.stream].process;
      call.thread = op.thread;
      call.ran = {at, at + Nanos(1)};
      trace.calls.add(call);
    }
  }
  return trace;
}

BlameShares blame_shares(Trace trace, Cause cause) {
  const Analysis analysis(std::move(trace));
  return shares_of(victims_waits(analysis, PointId{0}, cause), cause);
}

void expect_planted(Trace trace, Cause cause) {
  const Analysis analysis(std::move(trace));
  std::map<Cause, double> planted = victims_waits(analysis, PointId{0}, cause);
  double all = 0;
  for (const auto& [given, time] : planted) all += time;
  std::string shares;
  for (const auto& [given, time] : planted)
    shares += fmt::format("{} {:.2f}% ", name_of(given), 100 * time / all);
  const double twin = victims_waits(analysis, PointId{1}, cause)[cause];
  shares += fmt::format("of {:.0f} us; twin {:.0f} us", all, twin);
  testing::Test::RecordProperty("shares", shares);
  EXPECT_GT(all, 0);
  EXPECT_GE(planted[cause], 0.95 * all) << shares;
  EXPECT_LT(shares_of(planted, cause).wrong, 0.01) << shares;
  EXPECT_LT(twin, 0.05 * planted[cause]) << shares;
}

}  // namespace gpuwait::test
