#include <gmock/gmock.h>

#include "tests/analysis/path/loop.hpp"

namespace gpuwait::test {
namespace {

// As "name jobs ops-of-the-last".
std::string jobs_in(const Trace& trace, const std::vector<std::string>& ranges = {}) {
  const Analysis analysis(trace, ranges);
  const JobSet& set = *analysis.jobs().begin();
  return set.name + ' ' + std::to_string(set.jobs.size()) + ' ' + std::to_string(set.jobs.back().ops.size());
}

TEST(Jobs, AreTheOutermostRepeatingRange) {
  const Loop loop = repeat(5, [](Loop& step, int /*number*/) {
    step.open("step").open("forward").kernel("a", 1ms).close().kernel("b", 1ms).sync().close();
  });
  EXPECT_EQ(jobs_in(loop), "step 5 2");
}

TEST(Jobs, PoolNumberedRangesWhichANameThatMatchesNothingSelectsToo) {
  const Loop loop = repeat(4, [](Loop& step, int number) {
    step.open("batch_" + std::to_string(number)).kernel("a", 1ms).sync().close();
  });
  EXPECT_EQ(jobs_in(loop), "batch 4 1");
  EXPECT_EQ(jobs_in(loop, {"batch"}), "batch 4 1");
  EXPECT_EQ(jobs_in(loop, {"batch_2"}), "batch_2 1 1");
}

TEST(Jobs, PoolNamesThatDifferInAnId) {
  for (const char* name : {"request 9f0e8b4a", "request-deadbeef", "request 0x7ffe3a10",
                           "request 12345678 0a1b2c3d", "request_123e4567-e89b-12d3-a456-426614174000"})
    EXPECT_EQ(family_of(name), "request") << name;
  for (const char* name : {"decode", "feedback", "add face", "größe"}) EXPECT_EQ(family_of(name), name);
}

TEST(Jobs, AreAProfilersStepEvenIfThereIsOne) {
  Loop loop;
  loop.open("ProfilerStep#7");
  for (int i = 0; i < 3; ++i) loop.open("layer").kernel("a", 1ms).close();
  EXPECT_EQ(jobs_in(loop.close()), "ProfilerStep 1 3");
}

TEST(Jobs, AreTheWholeTraceWhereEndpointsShareTheLaunchesWhichItNames) {
  const Analysis analysis(repeat(20, [](Loop& server, int number) {
    const std::string name(1, "abcacbbaaccabacbbcaa"[number]);
    server.open(name)
        .open("model")
        .kernel(name, 1ms)
        .close()
        .kernel(name + name, 1ms)
        .kernel(name + '!', 1ms)
        .sync()
        .close();
  }));
  EXPECT_EQ(analysis.jobs().begin()->source, JobSet::Source::whole_trace);
  EXPECT_THAT(analysis.jobs().begin()->repeating_ranges, testing::ElementsAre("a", "b", "c"));
}

TEST(Jobs, AreNeverALibrarysRanges) {
  const Loop loop = repeat(
      6, [](Loop& step, int /*number*/) { step.open("cub::DeviceReduce").kernel("a", 1ms).close().sync(); });
  EXPECT_EQ(jobs_in(loop), "(loop) 6 1");
}

TEST(Jobs, AreTheOuterOfARangeNestedInItself) {
  EXPECT_EQ(jobs_in(Loop().open("f").kernel("a", 1ms).open("f").kernel("b", 1ms).close().close(), {"f"}),
            "f 1 2");
}

TEST(Jobs, AreThePassesOfALoopAndNotTheirLayers) {
  const auto pass = [](Loop& loop, int /*number*/) {
    loop.kernel("embed", 10us);
    for (int layer = 0; layer < 40; ++layer) loop.kernel("attend", 10us).kernel("mlp", 10us);
    loop.kernel("head", 10us).sync();
  };
  EXPECT_EQ(jobs_in(repeat(5, pass)), "(loop) 5 82");
  EXPECT_EQ(jobs_in(repeat(1, pass)), "(trace) 1 82");
}

TEST(Jobs, AreNotTheUploadsOfWeightsBeforeALoopThatUploadsItsBatches) {
  Loop loop;
  for (int weight = 0; weight < 4; ++weight) loop.upload();
  loop.work(500ms);
  for (int step = 0; step < 12; ++step) loop.upload().kernel("a", 1ms).kernel("b", 1ms).sync();
  EXPECT_EQ(jobs_in(loop), "(loop) 12 3");
}

TEST(Jobs, AreTheMainLoopWhereAnotherInterruptsItNowAndThen) {
  const auto epochs_with_kernels_of = [](Nanos time) {
    return jobs_in(repeat(3 * 30, [&](Loop& step, int number) {
      step.work(50us).upload().kernel(number % 30 < 20 ? "forward" : "infer", time);
      if (number % 30 < 20) step.kernel("backward", time).kernel("update", time);
      step.sync();
    }));
  };
  EXPECT_EQ(epochs_with_kernels_of(5ms), "(loop) 51 4");
  EXPECT_THAT(epochs_with_kernels_of(50us), testing::StartsWith("(trace) 1"));
}

TEST(Jobs, AreNotTheMicroBatchesOfTwoSteps) {
  const Loop loop = repeat(2 * 16, [](Loop& step, int number) {
    step.upload().kernel("forward", 10ms).kernel("backward", 10ms).sync();
    for (int update = 0; update < 10 && number % 16 == 15; ++update) step.kernel("update", 1ms);
  });
  EXPECT_THAT(jobs_in(loop), testing::Not(testing::EndsWith(" 3")));
}

TEST(Jobs, HoldTheBackwardPassButNotAnUnrelatedThreadsWork) {
  const auto with_second_thread_on = [](const std::string& stream) {
    return jobs_in(repeat(3, [&](Loop& step, int /*number*/) {
      step.open("step")
          .kernel("forward", 1ms)
          .kernel("other", 1ms, 2, stream)
          .kernel("update", 1ms)
          .sync()
          .close();
    }));
  };
  EXPECT_EQ(with_second_thread_on("main"), "step 3 3");
  EXPECT_EQ(with_second_thread_on("its own"), "step 3 2");
}

TEST(Jobs, AreTheWholeLoopWhereARangeIsOnlyAPhaseOfIt) {
  const Loop loop = repeat(6, [](Loop& step, int /*number*/) {
    step.kernel("forward", 1ms).open("backward").kernel("a", 1ms).kernel("b", 1ms).close().sync().work(5ms);
  });
  EXPECT_EQ(jobs_in(loop), "(loop) 6 3");
}

TEST(Jobs, ThatWaitBehindABatchThreadInTheirStreamHaveContention) {
  const Analysis analysis(repeat(6, [](Loop& step, int /*number*/) {
    step.kernel("batch", 9ms, 2).work(100us).open("request").kernel("a", 100us).sync().close();
  }));
  EXPECT_EQ(analysis.paths().at(0).bottlenecks.at(0).cause, Cause::stream_order);
}

TEST(JobTime, AddsUpToWallTimeWhereTheHostRunsAhead) {
  const Analysis analysis(
      repeat(10, [](Loop& step, int /*number*/) { step.open("step").kernel("a", 999us).close(); }));
  EXPECT_EQ(totals_of(*analysis.jobs().begin(), analysis).job_time, 5us + 10 * 999us + 9 * 1us);
}

TEST(JobTime, HasTheInputBeforeAJobButNotASleep) {
  const auto second_job = [](const std::string& between_jobs) {
    const Analysis analysis(repeat(2, [&](Loop& step, int /*number*/) {
      step.open(between_jobs).work(3ms).close().open("step").kernel("a", 993us).sync().close();
    }));
    return analysis.jobs().begin()->jobs.at(1).job_time();
  };
  EXPECT_EQ(second_job("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"), 4ms);
  EXPECT_EQ(second_job("sleep"), 1ms);
}

TEST(JobTime, HasNoInputOfAnotherLoopBetweenTwoJobs) {
  const auto input_after = [](int other_batches) {
    const Loop loop = repeat(2, [&](Loop& step, int /*number*/) {
      for (int batch = 0; batch < other_batches; ++batch)
        step.open("enumerate(DataLoader)").work(5ms).close().kernel("b", 993us).sync();
      step.open("enumerate(DataLoader)").work(3ms).close().open("step").kernel("a", 993us).sync().close();
    });
    const Analysis analysis(loop, {"step"});
    return analysis.jobs().begin()->jobs.at(1).job_time() - 1ms;
  };
  EXPECT_EQ(input_after(40), 3ms);
  EXPECT_EQ(input_after(1), 8ms);  // as from a second loader of the same step
}

TEST(StartUp, IsLeadingJobsWhoseExcessNeverRecurs) {
  const auto first_is_start_up = [](int every) {
    const Analysis analysis(repeat(20, [&](Loop& step, int number) {
      step.open("step").work(number % every == 0 ? 50ms : 0ms).kernel("a", 1ms).sync().close();
    }));
    return analysis.jobs().begin()->jobs.front().is_start_up;
  };
  EXPECT_TRUE(first_is_start_up(100));
  EXPECT_FALSE(first_is_start_up(10));
}

TEST(StartUp, IsNotAStallAfterManyOrdinaryJobs) {
  const auto set_apart = [](int stall) {
    const Analysis analysis(repeat(300, [=](Loop& step, int number) {
      step.open("step")
          .work(number == 0 ? 700ms : 0ms)
          .work(number == stall ? 50ms : 0ms)
          .kernel("a", 1ms)
          .sync()
          .close();
    }));
    return std::ranges::count_if(analysis.jobs().begin()->jobs, &TimedJob::is_start_up);
  };
  EXPECT_EQ(set_apart(4), 5);
  EXPECT_EQ(set_apart(25), 1);
}

TEST(StartUp, IsNotTheFirstJobOfAThreadThatJoinsARunningProcess) {
  const auto is_start_up = [](int joins_at) {
    Trace trace = repeat(40, [&](Loop& step, int number) {
      step.open("step")
          .work(number == joins_at ? 50ms : 0ms)
          .kernel("a", 1ms, number < joins_at ? 1 : 2)
          .sync()
          .close();
    });
    for (Range& range : std::span(trace.ranges).subspan(joins_at)) range.thread = 2;
    const Analysis analysis(std::move(trace));
    return analysis.jobs().begin()->jobs.at(joins_at).is_start_up;
  };
  EXPECT_TRUE(is_start_up(2));
  EXPECT_FALSE(is_start_up(20));
}

TEST(GpuTime, GivesEachMomentToComputeThenCommunicationThenCopies) {
  const Analysis analysis(TraceBuilder{}
                              .kernel("gemm", ran(0us, 100us))
                              .kernel("ncclAllReduce", on_stream("b"), ran(50us, 130us))
                              .copy("copy to device", on_stream("c"), ran(90us, 137us))
                              .kernel("gemm", ran(200us, 210us)));
  const GpuActivities& gpu = analysis.activities_of(analysis.index().device_work().front());
  const GpuTime time = gpu.during(gpu.extent());
  EXPECT_EQ(std::tuple(time.compute, time.exposed_communication, time.exposed_copy, time.idle),
            std::tuple(110us, 30us, 7us, 63us));
}

}  // namespace
}  // namespace gpuwait::test
