// The model of the GPU, and the changes, on programs small enough to work out by hand.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "analysis/replay/gpu/gpu_model.hpp"
#include "analysis/replay/releases.hpp"
#include "analysis/replay/what_if.hpp"
#include "tests/analysis/path/loop.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;

constexpr DeviceLimits ten_sms{.sms = 10,
                               .threads_per_sm = 2048,
                               .blocks_per_sm = 32,
                               .registers_per_sm = 65536,
                               .shared_per_sm = 1 << 16};

struct Arrival {
  Nanos at{};
  std::int64_t blocks = 1;
  Nanos block_time{};
  int priority = 0;
  int threads = 1024;
  std::size_t context = 0;
  SharedSplit split;
};

// When each kernel ends. They are given in the order of their arrival.
std::vector<Nanos> ends_of(const std::vector<Arrival>& arrivals, double spread = 0) {
  const Constants constants{.slice = {2ms}, .switch_cost = {100us}, .spread = {spread}};
  GpuModel gpu(constants, false, std::nullopt);
  const std::array places{gpu.add_pool(gpu.add_context(), ten_sms), gpu.add_pool(gpu.add_context(), ten_sms)};
  std::vector<Nanos> ends(arrivals.size());
  const auto run_until = [&](Time until) {
    while (gpu.next_event() <= until && gpu.next_event() != Time::max()) {
      const Time now = gpu.next_event();
      std::vector<std::uint32_t> ended;
      gpu.advance(now, ended);
      for (const std::uint32_t id : ended) ends[id] = now.time_since_epoch();
    }
  };
  for (std::uint32_t id = 0; const Arrival& each : arrivals) {
    run_until(at(each.at));
    gpu.add(places.at(each.context),
            {id++,
             {each.threads, 0, 0, 2048 / each.threads},
             each.split,
             false,
             each.priority,
             each.blocks,
             each.block_time},
            at(each.at));
  }
  run_until(Time::max());
  return ends;
}

TEST(GpuModel, HighPriorityWaitsForOneBlockAndEqualPriorityForTheLast) {
  EXPECT_THAT(ends_of({{0us, 80, 1ms}, {1500us, 1, 5us, -1}}), ElementsAre(4005us, 2005us));
  EXPECT_THAT(ends_of({{0us, 80, 1ms}, {1500us, 1, 5us, 0}}), ElementsAre(4000us, 4005us));
  EXPECT_THAT(ends_of({{0us, 70, 1ms}, {1500us, 1, 5us, 0}}), ElementsAre(4000us, 3005us));
}

TEST(GpuModel, RoomOnAnSmServesOnlyAKernelThatItsSplitSuits) {
  const Arrival batch{.blocks = 80, .block_time = 1ms, .threads = 768, .split = {2048, 8192}};
  EXPECT_EQ(ends_of({batch, {500us, 1, 5us, -1, 128, 0, {8192, 8192}}})[1], 505us);
  EXPECT_EQ(ends_of({batch, {500us, 1, 5us, -1, 128, 0, {16384, 32768}}})[1], 1005us);
}

TEST(GpuModel, ContextsTakeTurnsWhateverTheirPriority) {
  EXPECT_THAT(ends_of({{0us, 20, 10ms}, {2500us, 1, 5us, -5, 128, 1}}), ElementsAre(10205us, 4105us));
}

TEST(GpuModel, TakesNoLongerForATrillionBlocks) {
  EXPECT_THAT(ends_of({{0us, 1'000'000'000'000, 10ns}, {1005ns, 20, 1us, -1}}),
              ElementsAre(500s + 1us, 2010ns));
}

// One block at a time, on SMs that are all alike.
std::vector<Nanos> ends_block_by_block(std::vector<Arrival> kernels) {
  std::vector<Nanos> ends(kernels.size());
  std::vector<Nanos> free(20);
  while (std::ranges::any_of(kernels, [](const Arrival& each) { return each.blocks > 0; })) {
    Nanos& slot = *std::ranges::min_element(free);
    const auto next = std::ranges::min_element(kernels, {}, [&](const Arrival& each) {
      // A place that comes free at the very moment of an arrival is taken by those that were there before.
      return std::tuple(each.blocks == 0, std::max(each.at + 1ns, slot), each.priority, each.at);
    });
    --next->blocks;
    ends[next - kernels.begin()] = slot = std::max(slot, next->at) + next->block_time;
  }
  return ends;
}

TEST(GpuModel, SkipsWavesWithoutChangingAnyEnd) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Arrival> kernels;
    for (Nanos now{}; std::ssize(kernels) < *rc::gen::inRange(1, 8);) {
      now += Nanos(*rc::gen::inRange(1, 3000));
      kernels.push_back(
          {now, *rc::gen::inRange(1, 300), Nanos(*rc::gen::inRange(1, 500)), *rc::gen::inRange(-2, 1)});
    }
    RC_ASSERT(ends_of(kernels) == ends_block_by_block(kernels));
  }));
}

Change change_of(Change::Kind kind, std::string subject = "", double amount = 0) {
  return {kind, std::move(subject), amount};
}

// The mean job_time of each party.
std::vector<Nanos> predicted_for(const Trace& trace, const std::vector<Change>& changes) {
  const Analysis analysis(trace);
  WhatIf what_if(analysis, trace.trials.empty() ? std::nullopt : std::optional(TrialId{}));
  const Prediction prediction = what_if.predict(changes);
  EXPECT_EQ(prediction.obstacle, std::nullopt);
  std::vector<Nanos> means;
  for (const Outlook& outlook : prediction.outlooks) {
    EXPECT_NEAR(outlook.mean().error(), 0, 0.01);
    EXPECT_LE(outlook.mean().low, outlook.mean().predicted);
    EXPECT_GE(outlook.mean().high, outlook.mean().predicted);
    if (outlook.is_predicted)
      means.emplace_back(std::chrono::round<std::chrono::microseconds>(outlook.mean().predicted));
  }
  return means;
}

MATCHER_P2(IsAbout, time, margin, "") { return abs(arg - time) <= margin; }

TEST(Changes, FasterKernelsHelpOnlyAsFarAsTheHostKeepsUp) {
  const Trace trace = repeat(10, [](Loop& loop, int) {
    loop.open("step");
    for (int i = 0; i < 10; ++i) loop.kernel("gemm", 100us).work(46us);
    loop.sync().close();
  });
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::speed, "gemm", 1.25)}), ElementsAre(816us));
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::speed, "gemm", 10)}), ElementsAre(502us));
  EXPECT_THAT(
      predicted_for(trace, {change_of(Change::Kind::speed, "gemm", 10), change_of(Change::Kind::graph)}),
      ElementsAre(141us));
}

TEST(Changes, WithoutABottleneckGainsWhatExplainSays) {
  const Trace trace = repeat(10, [](Loop& loop, int) {
    loop.open("step")
        .kernel("a", 300us)
        .sync()
        .work(100us)
        .kernel("b", 300us)
        .work(2ms)
        .kernel("c", 100us)
        .sync()
        .close();
  });
  const Analysis analysis(trace);
  const PathProfile& profile = analysis.paths().at(0);
  ASSERT_GE(profile.bottlenecks.size(), 2);
  for (const Bottleneck& each : profile.bottlenecks)
    EXPECT_THAT(predicted_for(trace, {{.reason = each.reason}}),
                ElementsAre(IsAbout(profile.job_time - each.gain, 1us)));
}

// A request every 2 ms, which finds the GPU full for another 505 µs.
Trace beside_a_batch(const std::string& stream) {
  TraceBuilder builder;
  builder.trial(0ms, 60ms).task("batch", {.release = Release::periodic});
  for (Nanos now{}; now < 60ms; now += 2ms)
    builder.job(now, now + 1010us)
        .kernel("long", by_thread(1), on_stream("a"), shaped(80, 1024), launched(now, 4us),
                ran(now + 5us, now + 1005us));
  builder.task("urgent", {.release = Release::periodic});
  for (Nanos now = 500us; now < 60ms; now += 2ms)
    builder.job(now, now + 520us)
        .kernel("short", by_thread(2), on_stream(stream), shaped(1, 1024), launched(now, 4us),
                ran(now + 505us, now + 515us));
  return builder;
}

TEST(Changes, ReportTheGainAndTheOthersLoss) {
  const Trace trace = beside_a_batch("b");
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::sms, "urgent", 2)}),
              ElementsAre(IsAbout(5005us, 80us), IsAbout(21us, 2us)));
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::alone, "urgent")}),
              ElementsAre(IsAbout(21us, 2us)));
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::split, "long", 4)}),
              ElementsAre(IsAbout(1010us, 5us), IsAbout(520us, 12us)));
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::mps)}), ElementsAre(1010us, 520us));
}

TEST(Changes, SettleTheOrderInASharedStreamAnew) {
  const Trace trace = beside_a_batch("a");
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::speed, "long", 1.25)}),
              ElementsAre(810us, IsAbout(320us, 2us)));
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::speed, "long", 4)}),
              ElementsAre(260us, IsAbout(21us, 2us)));
  EXPECT_THAT(predicted_for(trace, {change_of(Change::Kind::alone, "urgent")}),
              ElementsAre(IsAbout(21us, 2us)));
}

TEST(Changes, AreRefusedWhereTheTraceLacksWhatTheyNeed) {
  const auto obstacle = [](Trace trace, const Change& change) {
    const Analysis analysis(std::move(trace));
    return WhatIf(analysis, TrialId{}).predict({change}).obstacle;
  };
  Trace trace = beside_a_batch("b");
  EXPECT_EQ(obstacle(trace, change_of(Change::Kind::sms, "urgent", 10)), Obstacle::no_sms_left);
  Trace without_launches = trace;
  for (Op& op : without_launches.ops) op.launch.reset();
  EXPECT_EQ(obstacle(without_launches, change_of(Change::Kind::graph)), Obstacle::no_launches);
  Trace without_shapes = trace;
  for (Op& op : without_shapes.ops) op.shape.reset();
  EXPECT_EQ(obstacle(without_shapes, change_of(Change::Kind::priority, "urgent", -1)), Obstacle::no_shapes);
  // With room for both, the model has no reason for the wait that was measured.
  for (Shape& shape : trace.shapes) shape.grid = {1, 1, 1};
  EXPECT_EQ(obstacle(trace, change_of(Change::Kind::graph)), Obstacle::replay_is_off);
}

TEST(Releases, AClockIsToldFromAPause) {
  const auto by_clock = [](bool sleeps_until_tick) {
    std::vector<TimedJob> jobs;
    for (Nanos now{}; jobs.size() < 30;) {
      const Nanos length = 1ms + (jobs.size() * 7 % 5) * 300us;
      jobs.push_back({.release = at(now), .close = at(now + length)});
      now += sleeps_until_tick ? 5ms : length + 3ms;
    }
    std::vector<const TimedJob*> pointers;
    pointers.reserve(jobs.size());
    for (const TimedJob& job : jobs) pointers.push_back(&job);
    return come_by_clock(pointers);
  };
  EXPECT_TRUE(by_clock(true));
  EXPECT_FALSE(by_clock(false));
}

}  // namespace
}  // namespace gpuwait::test
