// Servers whose request threads hand their work to thread 1.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/path/job_graph.hpp"
#include "analysis/replay/what_if.hpp"
#include "reports/answer/bottleneck_wording.hpp"
#include "tests/analysis/path/loop.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;

// Each request has a thread of its own.
Trace with_requests(const Loop& worker, const std::vector<Interval>& requests) {
  Trace trace = worker;
  Interner<NameId, std::string> names(trace.names);
  for (std::uint32_t thread = 2; const Interval open : requests)
    trace.ranges.push_back({names("request"), ProcessId{}, thread++, open});
  return trace;
}

// Each takes 10 ms more than the one before, from 1 ms on.
Loop worker_of(const std::vector<std::string>& kernels) {
  Loop worker;
  worker.work(1ms);
  for (Nanos time = 10ms; const std::string& name : kernels)
    worker.upload().kernel(name, std::exchange(time, time + 10ms) - 27us).sync();
  return worker;
}

// Of each request, the parts of its path that take a millisecond or more, as "9 compute a".
std::vector<std::string> paths_in(const Trace& trace) {
  const Analysis analysis(trace, {"request"});
  std::vector<std::string> paths;
  for_each_job_graph(analysis, *analysis.jobs().begin(), [&](const TimedJob& job, const JobGraph& graph) {
    std::string& text = paths.emplace_back();
    for (const Segment& segment : path_of(job, graph)) {
      if (segment.when.length() < 1ms) continue;
      const Maybe<NameId> what = place_of(analysis, job.thread, segment).what;
      text += fmt::format("{}{} {} {}", text.empty() ? "" : ", ",
                          std::chrono::round<std::chrono::milliseconds>(segment.when.length()).count(),
                          name_of(segment.reason), what ? trace.names[*what] : "");
    }
  });
  return paths;
}

const std::vector<Interval> one_by_one{between(900us, 11100us), between(2ms, 31100us), between(3ms, 61100us)};
const std::vector<Interval> in_a_batch{between(900us, 11100us), between(2ms, 31100us), between(3ms, 31200us)};

TEST(ServedJobs, HaveTheirOwnOpsAndQueueBehindThoseOfOthers) {
  EXPECT_THAT(paths_in(with_requests(worker_of({"a", "b", "c"}), one_by_one)),
              ElementsAre("10 compute a", "9 contention a, 20 compute b", "28 contention b, 30 compute c"));
}

TEST(ServedJobs, AllHaveTheOpsOfTheirBatch) {
  EXPECT_THAT(paths_in(with_requests(worker_of({"a", "b"}), in_a_batch)),
              ElementsAre("10 compute a", "9 contention a, 20 compute b", "8 contention a, 20 compute b"));
}

TEST(ServedJobs, GetNoPrediction) {
  const Analysis analysis(with_requests(worker_of({"a", "b"}), in_a_batch), {"request"},
                          Analysis::Detect::without_ranges);
  EXPECT_EQ(WhatIf(analysis, {}, {}, 100).predict({{.kind = Change::Kind::graph}}).obstacle,
            Obstacle::jobs_queue);
}

// The thread is asleep on a lock in `asleep`, and runs for the rest of its request.
Trace sampled_request(Trace trace, std::size_t request, Interval asleep) {
  Interner<NameId, std::string> names(trace.names);
  Interner<CodeId, CodeLine> code(trace.code);
  Interner<StackId, Stack> stacks(trace.stacks);
  const Range& range = trace.ranges.at(request);
  for (Time time = range.open.start + 100us; time < range.open.end; time += 200us) {
    const bool sleeps = asleep.contains(time);
    trace.samples.push_back(
        {.thread = *range.thread,
         .seen = {time, time},
         .state = sleeps ? ThreadState::on_lock : ThreadState::running,
         .stack = stacks(Stack{{}, code(CodeLine{names("handle"), names("main.py"), sleeps ? 6U : 5U})})});
  }
  return trace;
}

TEST(ServedJobs, DoNotQueueWhileTheirOwnThreadPrepares) {
  const Trace trace = with_requests(worker_of({"a", "b", "c"}), one_by_one);
  EXPECT_EQ(paths_in(sampled_request(trace, 2, between(20ms, 62ms))).at(2),
            "17 host_code , 11 contention b, 30 compute c");
}

TEST(ServedJobs, GetNoLaterOpsWhileTheirOwnThreadGoesOn) {
  std::vector<Interval> requests = one_by_one;
  requests[0].end = at(70ms);
  const Trace trace = with_requests(worker_of({"a", "b", "c"}), requests);
  EXPECT_THAT(paths_in(sampled_request(trace, 0, between(0ms, 11100us))),
              ElementsAre("10 compute a, 59 host_code ", "9 contention a, 20 compute b",
                          "28 contention b, 30 compute c"));
}

TEST(ServedJobs, AreNotToldToWaitForTheirOwnStream) {
  const Analysis analysis(with_requests(worker_of({"a", "b", "c"}), one_by_one), {"request"});
  const PathProfile& profile = analysis.paths().at(0);
  EXPECT_THAT(remedy_of(analysis, profile, profile.bottlenecks.at(0)),
              testing::HasSubstr("the work ahead of it"));
}

TEST(Paths, OfAQuickJobWithoutOpsAreNotLaunchBound) {
  Loop loop;
  loop.kernel("other", 1ms).sync().open("request").work(50us).close();
  const Analysis analysis(loop, {"request"});
  EXPECT_EQ(analysis.paths().at(0).bottlenecks.at(0).reason, Reason::host_code);
}

TEST(GpuTime, OfAJobWithoutOpsIsWhatTheGpuDidMeanwhile) {
  Loop loop;
  loop.kernel("other", 9ms).work(1ms).open("request").work(2ms).close().sync();
  const Analysis analysis(loop, {"request"});
  EXPECT_EQ(gpu_time_of(analysis.jobs().begin()->jobs.at(0), analysis).compute, 2ms);
}

}  // namespace
}  // namespace gpuwait::test
