// Servers whose request threads hand their work to thread 1.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/path/job_graph.hpp"
#include "analysis/replay/workload.hpp"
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

TEST(ServedJobs, AreReplayedWithOneJobForEachBatch) {
  const Analysis analysis(with_requests(worker_of({"a", "b"}), in_a_batch), {"request"},
                          Analysis::Detect::without_ranges);
  const Workload workload = workload_of(analysis, {}, {}, 100);
  EXPECT_EQ(workload.works.size(), 4);
  EXPECT_EQ(workload.sets.front().jobs.size(), 2);
}

TEST(ServedJobs, DoNotQueueWhileTheirOwnThreadWorks) {
  Trace trace = with_requests(worker_of({"a", "b", "c"}), one_by_one);
  Interner<NameId, std::string> names(trace.names);
  Interner<CodeId, CodeLine> code(trace.code);
  Interner<StackId, Stack> stacks(trace.stacks);
  for (Nanos time = 3500us; time < 61ms; time += 1ms) {
    const bool works = time < 20ms;
    trace.samples.push_back(
        {.thread = 4,
         .seen = between(time, time),
         .state = works ? ThreadState::running : ThreadState::on_lock,
         .stack = stacks(Stack{{}, code(CodeLine{names("handle"), names("main.py"), works ? 5U : 6U})})});
  }
  EXPECT_EQ(paths_in(trace).at(2), "17 host_code , 11 contention b, 30 compute c");
}

TEST(ServedJobs, AreNotToldToWaitForTheirOwnStream) {
  const Analysis analysis(with_requests(worker_of({"a", "b", "c"}), one_by_one), {"request"});
  const PathProfile& profile = analysis.paths().at(0);
  EXPECT_THAT(remedy_of(analysis, profile, profile.bottlenecks.at(0)),
              testing::HasSubstr("the work ahead of it"));
}

TEST(GpuTime, OfAJobWithoutOpsIsWhatTheGpuDidMeanwhile) {
  Loop loop;
  loop.kernel("other", 9ms).work(1ms).open("request").work(2ms).close().sync();
  const Analysis analysis(loop, {"request"});
  EXPECT_EQ(gpu_time_of(analysis.jobs().begin()->jobs.at(0), analysis).compute, 2ms);
}

}  // namespace
}  // namespace gpuwait::test
