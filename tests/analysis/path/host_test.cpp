// What samples of the host's threads add to a path. tests/recordings/host holds recordings from an H100.

#include <gmock/gmock.h>

#include <random>

#include "analysis/path/job_graph.hpp"
#include "collectors/import/open_trace.hpp"
#include "reports/answer/bottleneck_wording.hpp"
#include "reports/answer/place_wording.hpp"
#include "tests/analysis/path/loop.hpp"
#include "tests/support/troubles.hpp"

namespace gpuwait::test {
namespace {

Trace with_samples(const std::string& name) {
  return open_trace(GPUWAIT_SOURCE "/tests/recordings/host/" + name + ".gpuwait.gz");
}

// Each bottleneck as "reason where".
std::vector<std::string> places_in(const Analysis& analysis) {
  std::vector<std::string> found;
  for (const Bottleneck& each : analysis.paths().at(0).bottlenecks)
    found.push_back(std::string(name_of(each.reason)) + ' ' + place_text(analysis.trace(), each.place));
  return found;
}

TEST(KeptSamples, BlameTheLineOfEachPlantedTrouble) {
  const std::filesystem::path examples = GPUWAIT_SOURCE "/examples/troubles";
  for (const PlantedTrouble& each : troubles_in_torch)
    expect_blamed(each, with_samples("in_torch-" + std::string(each.name)), examples / "in_torch.py");
  for (const PlantedTrouble& each : troubles_in_cuda)
    expect_blamed(each, with_samples("in_cuda-" + std::string(each.name)), examples / "in_cuda.cu");
  expect_blamed({"sync", Reason::sync}, with_samples("in_jax-sync"), examples / "in_jax.py");
}

TEST(KeptSamples, NameWhatIsUnderTheLine) {
  for (const auto& [name, place] : {std::pair{"in_torch-cudnn", "compile cuDNN's autotuning (in_torch.py:"},
                                    {"in_torch-triton", "compile Triton's compiler (in_torch.py:"},
                                    {"in_torch-dynamo", "compile torch.compile (in_torch.py:"},
                                    {"in_torch-read", "blocked read (in_torch.py:"},
                                    {"troubles-cpu", "cpu_wait Sequential.forward (troubles.py:118"},
                                    {"troubles-train", "gil DataLoader's pinning thread"}})
    EXPECT_THAT(places_in(Analysis(with_samples(name))), testing::Contains(testing::StartsWith(place)));
}

TEST(KeptSamples, DoNotTakeAHandOverOrAWaitForTheGpuForALock) {
  expect_gone({"backward pass", Reason::blocked}, with_samples("in_torch-cudnn-fixed"));
  expect_gone({"download", Reason::blocked}, with_samples("in_jax-sync"));
}

TEST(KeptSamples, FindNoAutotuningWhereShapesStay) {
  expect_gone({"cudnn", Reason::compile}, with_samples("in_torch-cudnn-fixed"));
}

TEST(KeptSamples, HaveARemedyForTheVeryCall) {
  for (const auto& [name, remedy] : {std::pair{"in_torch-cudnn", "cudnn.benchmark"},
                                     {"in_torch-pinning", "pinning a few buffers once"},
                                     {"in_torch-triton", "tl.constexpr"}}) {
    const Analysis analysis(with_samples(name));
    EXPECT_THAT(remedy_of(analysis, analysis.paths().at(0), analysis.paths().at(0).bottlenecks.at(0)),
                testing::HasSubstr(remedy));
  }
}

// Looks at thread 1 about once a millisecond, and finds it at the line that `line_at` gives; asleep if that
// is `sleep_line`.
constexpr std::uint32_t sleep_line = 7;
Trace sampled(Trace trace, const std::function<std::uint32_t(Nanos)>& line_at) {
  Interner<NameId, std::string> names(trace.names);
  Interner<CodeId, CodeLine> code(trace.code);
  Interner<StackId, Stack> stacks(trace.stacks);
  std::minstd_rand random;
  for (Time time{}; time < trace.ranges.back().open.end; time += 750us + Nanos(random() % 500'000)) {
    const std::uint32_t line = line_at(time.time_since_epoch());
    trace.samples.push_back(
        {.thread = 1,
         .seen = {time, time},
         .state = line == sleep_line ? ThreadState::on_timer : ThreadState::running,
         .stack = stacks(Stack{{}, code(CodeLine{names("step"), names("main.py"), line})})});
  }
  return trace;
}

// Each step takes 1 ms, and begins with 400 µs of host work.
Loop short_steps(int count) {
  return repeat(count, [](Loop& loop, int /*number*/) {
    loop.open("step").work(400us).kernel("k", 593us).sync().close();
  });
}

TEST(Samples, AddUpAStallThatIsShorterThanTheyAreApart) {
  const Analysis analysis(
      sampled(short_steps(1000), [](Nanos time) { return time % 1ms < 300us ? sleep_line : 8; }));
  EXPECT_EQ(places_in(analysis).at(0), "blocked main.py:7 step");
  const Bottleneck& first = analysis.paths()[0].bottlenecks[0];
  EXPECT_NEAR(static_cast<double>(first.gain / 1us), 300, 20);
  EXPECT_EQ(first.jobs, 1000);
}

TEST(Samples, DoNotSpreadOneSleepOverStretchesThatAreAlike) {
  int seen = 0;
  expect_gone({"chance", Reason::blocked}, sampled(short_steps(100), [&](Nanos time) {
                return time % 1ms < 400us && ++seen == 9 ? sleep_line : 8;
              }));
}

TEST(Samples, NameAStallOfFiveMillisecondsThatHappensOnce) {
  const Loop loop = repeat(20, [](Loop& step, int number) {
    step.open("step").work(number == 10 ? 5ms : 0ms).kernel("k", 993us).sync().close();
  });
  const Analysis analysis(
      sampled(loop, [](Nanos time) { return 10ms <= time && time < 15ms ? sleep_line : 8; }));
  EXPECT_THAT(places_in(analysis), testing::ElementsAre("blocked main.py:7 step"));
  EXPECT_EQ(analysis.paths()[0].bottlenecks[0].gain, 250us);
}

TEST(Samples, NameLongWorkAfterASyncThatWaitedLonger) {
  const Loop loop = repeat(10, [](Loop& step, int /*number*/) {
    step.open("step").kernel("a", 5993us).sync().work(3ms).kernel("b", 993us).sync().close();
  });
  EXPECT_THAT(places_in(Analysis(sampled(loop, [](Nanos /*time*/) { return 8; }))),
              testing::UnorderedElementsAre("host_code main.py:8 step", testing::StartsWith("sync")));
}

TEST(Samples, GiveEachLineOfASlowFunctionItsShare) {
  const Loop loop = repeat(
      20, [](Loop& step, int /*number*/) { step.open("step").work(19ms).kernel("k", 993us).sync().close(); });
  const Analysis analysis(sampled(loop, [](Nanos time) { return time % 20ms < 4750us ? 8 : 9; }));
  const Bottleneck& first = analysis.paths().at(0).bottlenecks.at(0);
  ASSERT_EQ(first.lines.size(), 2);
  EXPECT_EQ(place_text(analysis.trace(), first.lines[0].first), "main.py:9 step");
  EXPECT_NEAR(first.lines[0].second, 0.75, 0.03);
}

TEST(Samples, SayWhatTheThreadDidBetweenJobs) {
  const Loop loop = repeat(10, [](Loop& step, int /*number*/) {
    step.work(20ms).open("step").kernel("k", 1993us).sync().close();
  });
  const Analysis analysis(sampled(loop, [](Nanos time) { return time % 22ms < 20ms ? 5 : 8; }));
  const Pause pause = analysis.paths().at(0).between.value();
  EXPECT_EQ(place_text(analysis.trace(), pause.place), "main.py:5 step");
  EXPECT_EQ(pause.time, 9 * 20ms);
}

TEST(Samples, DoNotTakeASyncBetweenJobsForHostWork) {
  const Loop loop = repeat(10, [](Loop& step, int /*number*/) {
    step.kernel("other", 20ms).sync().open("step").kernel("k", 1993us).sync().close();
  });
  const Analysis analysis(sampled(loop, [](Nanos /*time*/) { return 5; }), {"step"});
  EXPECT_FALSE(analysis.paths().at(0).between);
}

TEST(Samples, SayNothingOfAPauseThatHasNone) {
  const Loop loop = repeat(3, [](Loop& step, int number) {
    step.work(number == 2 ? 1s : 0s).open("step").kernel("k", 1993us).sync().close();
  });
  Trace trace = sampled(loop, [](Nanos /*time*/) { return sleep_line; });
  std::erase_if(trace.samples, [](const ThreadSample& each) { return each.seen.start > at(4ms); });
  const Analysis analysis(trace);
  EXPECT_FALSE(analysis.paths().at(0).between);
}

TEST(CoreWaits, GoToTheStretchThatHasRoomForThem) {
  Trace trace = repeat(20, [](Loop& step, int number) {
    step.open("step").work(number == 10 ? 3ms : 0ms).kernel("k", 993us).sync().close();
  });
  trace.core_waits.push_back({.thread = 1, .ended_in = between(12500us, 13500us), .length = 2900us});
  const Analysis analysis(trace);
  const Bottleneck& first = analysis.paths().at(0).bottlenecks.at(0);
  EXPECT_EQ(first.reason, Reason::cpu_wait);
  EXPECT_EQ(first.gain, Nanos(2900us) / 20);
}

TEST(Untraced, TakesOffWhatRecordingAddsOnlyWhereTheHostIsBehind) {
  const auto saved = [](Nanos kernel_time) {
    Trace trace = repeat(10, [&](Loop& loop, int /*number*/) {
      loop.open("step");
      for (int layer = 0; layer < 100; ++layer) loop.work(6us).kernel("k", kernel_time);
      loop.sync().close();
    });
    trace.processes[ProcessId{}].launch_overhead = 2us;
    const Analysis analysis(trace);
    return analysis.paths().at(0).job_time - analysis.paths()[0].untraced.value();
  };
  EXPECT_EQ(saved(1us), 99 * 2us);
  EXPECT_EQ(saved(50us), 0us);
}

}  // namespace
}  // namespace gpuwait::test
