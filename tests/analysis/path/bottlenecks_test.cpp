#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <random>

#include "analysis/path/job_graph.hpp"
#include "tests/analysis/path/loop.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Each as "reason gain", in tenths of a millisecond.
std::vector<std::string> gains_in(const Trace& trace) {
  const Analysis analysis(trace);
  std::vector<std::string> found;
  for (const Bottleneck& each : analysis.paths().at(0).bottlenecks)
    found.push_back(std::string(name_of(each.reason)) + ' ' + std::to_string((each.gain + 50us) / 100us));
  return found;
}

Loop steps(const std::function<void(Loop&)>& body) {
  return repeat(10, [&](Loop& loop, int /*number*/) {
    body(loop.open("step"));
    loop.sync().close();
  });
}

TEST(Gain, OfHostWorkIsOnlyWhatTheGpuDoesNotHide) {
  const auto beside_kernel_of = [](Nanos time) {
    return gains_in(steps([&](Loop& step) { step.kernel("a", time).work(3ms).kernel("b", 1ms); }));
  };
  EXPECT_THAT(beside_kernel_of(1ms), ElementsAre("host_code 20"));
  EXPECT_THAT(beside_kernel_of(4ms), IsEmpty());
}

TEST(Gain, OfASyncIsThatOfOverlappingTheHostsWork) {
  EXPECT_THAT(gains_in(steps([](Loop& step) { step.kernel("a", 2ms).sync().work(1ms).kernel("b", 1ms); })),
              ElementsAre("sync 10"));
}

TEST(Gain, OfAFreeIncludesItsWaitForTheGpu) {
  EXPECT_THAT(gains_in(steps([](Loop& step) {
                step.kernel("a", 2ms).wait_in(CallKind::memory, 500us).work(100us).kernel("b", 1ms);
              })),
              ElementsAre("allocation 6"));
}

TEST(Gain, OfLaunchesLeavesTheKernels) {
  const auto many_small = [](Loop& step) {
    for (int i = 0; i < 100; ++i) step.kernel("a", 4us).work(21us);
  };
  EXPECT_THAT(gains_in(steps(many_small)), ElementsAre("launch_bound 20"));
}

TEST(Gain, OfASyncThatEndsAStepIsInTheNextStep) {
  const Loop loop = repeat(50, [](Loop& step, int number) {
    step.open("ProfilerStep#" + std::to_string(number)).work(1ms).kernel("a", 3ms).sync().close();
  });
  EXPECT_THAT(gains_in(loop), testing::Contains("sync 10"));
}

TEST(Gain, OfASyncJustAfterTheRangeIsInTheNextStepToo) {
  const Loop loop = repeat(
      50, [](Loop& step, int /*number*/) { step.open("step").work(1ms).kernel("a", 3ms).close().sync(); });
  EXPECT_THAT(gains_in(loop), testing::Contains("sync 10"));
}

TEST(Bottlenecks, OfTheSlowestJobsAreToldApart) {
  const Analysis analysis(repeat(40, [](Loop& step, int number) {
    step.open("step")
        .kernel("a", 2ms)
        .sync()
        .work(1ms)
        .kernel("b", 1ms)
        .work(number % 20 == 7 ? 30ms : 0ms)
        .kernel("c", 1ms)
        .sync()
        .close();
  }));
  const PathProfile& profile = analysis.paths().at(0);
  EXPECT_EQ(profile.typical.bottleneck.value().reason, Reason::sync);
  EXPECT_EQ(profile.slowest.bottleneck.value().reason, Reason::host_code);
  EXPECT_EQ(profile.slowest.jobs, 2);
}

TEST(Bottlenecks, OfTheSlowestJobsAreWhatSetsThemApartThoughAnotherIsLarger) {
  const Analysis analysis(repeat(40, [](Loop& step, int number) {
    step.open("step");
    for (int op = 0; op < 500; ++op) step.work(20us).kernel("a", 2us);
    step.work(number % 20 == 7 ? 7ms : 0ms).kernel("b", 2us).sync().close();
  }));
  const PathProfile& profile = analysis.paths().at(0);
  EXPECT_EQ(profile.typical.bottleneck.value().reason, Reason::launch_bound);
  EXPECT_EQ(profile.slowest.bottleneck.value().reason, Reason::host_code);
}

TEST(Bottlenecks, DoNotGiveARareStallToTheSyncsOfTheJobsBeforeIt) {
  const Analysis analysis(repeat(40, [](Loop& step, int number) {
    step.open("step")
        .upload()
        .work(number == 30 ? 50ms : 0ms)
        .kernel("a", 2ms)
        .sync()
        .kernel("b", 2ms)
        .close();
  }));
  const PathProfile& profile = analysis.paths().at(0);
  EXPECT_EQ(profile.bottlenecks.at(0).reason, Reason::host_code);
  EXPECT_EQ(profile.slowest.bottleneck.value().reason, Reason::host_code);
  // It may hide as much of the stall as one job's kernels take.
  for (const Bottleneck& each : std::span(profile.bottlenecks).subspan(1))
    EXPECT_LT(each.gain, 4000us / 40 + 20us);
}

TEST(SlowestJobs, HaveTheirOwnCompute) {
  const Analysis analysis(repeat(40, [](Loop& step, int number) {
    const bool is_slow = number == 20;
    step.open("step").work(is_slow ? 5ms : 0ms).kernel("a", is_slow ? 20ms : 2ms).sync().close();
  }));
  const PathProfile& profile = analysis.paths().at(0);
  EXPECT_EQ(profile.slowest.compute - profile.typical.compute, 18ms);
}

TEST(Place, IsTheUsersInnermostFrameAndTheOpUnderIt) {
  Trace trace = Loop().open("step").kernel("a", 2ms).sync().work(1ms).kernel("b", 1ms).sync().close();
  for (const auto& [kind, name] : {std::pair{FrameKind::python, "train.py:3 main"},
                                   {FrameKind::python, "train.py:40 check"},
                                   {FrameKind::python, "torch/_tensor.py:9 __bool__"},
                                   {FrameKind::framework_op, "aten::item"},
                                   {FrameKind::framework_op, "aten::_local_scalar_dense"}}) {
    const Nanos depth(trace.frames.size());
    trace.frames.push_back(
        {kind, trace.names.add(name), ProcessId{}, 1, between(3us + depth, 2100us - depth)});
  }
  const Analysis analysis(trace);
  const Place place = analysis.paths().at(0).bottlenecks.at(0).place;
  EXPECT_EQ(trace.names[place.what.value()], "aten::item");
  EXPECT_EQ(trace.names[place.site.value()], "train.py:40 check");
}

// A plausible program whose times are then disturbed, so that edges and calls contradict each other too.
Trace random_steps(std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(engine() % limit); };
  Trace trace = repeat(6, [&](Loop& loop, int /*number*/) {
    loop.open(below(2) == 0 ? "enumerate(DataLoader)" : "idle").work(below(2) * 700us).close();
    loop.open(seed % 3 == 0 ? "ncclRange" : "step").kernel("first", 20us);
    for (std::uint32_t left = below(12); left > 0; --left) {
      loop.kernel(std::to_string(below(3)), Nanos(below(900'000)), 1 + below(8) / 7,
                  below(4) == 0 ? "side" : "main");
      if (below(4) == 0) loop.wait_in(static_cast<CallKind>(below(10)), Nanos(below(300'000)));
      loop.work(Nanos(below(below(5) == 0 ? 2'000'000 : 9000)));
    }
    loop.close();
  });
  for (Op& op : trace.ops) {
    if (below(6) == 0) op.ran.start -= Nanos(below(20'000));
    if (below(6) == 0) op.launch->end += Nanos(below(500'000));
    if (below(20) == 0) op.launch.reset();
    if (below(6) == 0)
      std::tie(op.kind, op.pageable, op.direction) =
          std::tuple(OpKind::copy, true, static_cast<CopyDirection>(below(3)));
  }
  return trace;
}

TEST(PathProperties, EachAddsUpToItsJobTimeInOrder) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Analysis analysis(random_steps(seed));
    int paths = 0;
    for_each_job_graph(analysis, *analysis.jobs().begin(), [&](const TimedJob& job, const JobGraph& graph) {
      Nanos sum{};
      Time last = Time::min();
      for (const Segment& segment : path_of(job, graph)) {
        RC_ASSERT(segment.when.length() > 0ns);
        RC_ASSERT(segment.when.start >= last);
        last = segment.when.end;
        sum += segment.when.length();
      }
      RC_ASSERT(sum == job.job_time());
      RC_ASSERT(gpu_time_of(job, analysis).span() == job.job_time());
      ++paths;
    });
    RC_ASSERT(paths > 0);
  }));
}

TEST(PathProperties, AReplayThatChangesNothingGivesTheMeasuredTimes) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Analysis analysis(random_steps(seed));
    for_each_job_graph(analysis, *analysis.jobs().begin(),
                       [&](const TimedJob& /*job*/, const JobGraph& graph) {
                         const JobGraph::Advance advance =
                             graph.replay(Reason::compute, [](const Segment&) { return false; }, 0ns);
                         RC_ASSERT(advance.end == 0ns);
                         RC_ASSERT(advance.close == 0ns);
                       });
  }));
}

TEST(PathProperties, NoGainExceedsItsJob) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Analysis analysis(random_steps(seed));
    const PathProfile& profile = analysis.paths().at(0);
    for (const Bottleneck& each : profile.bottlenecks) {
      RC_ASSERT(each.gain > 0ns);
      RC_ASSERT(each.gain < profile.job_time);
      RC_ASSERT(each.time <= profile.job_time);
    }
  }));
}

}  // namespace
}  // namespace gpuwait::test
