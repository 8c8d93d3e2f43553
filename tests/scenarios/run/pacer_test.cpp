// The pacer reads the real clock. These tests hold however late the machine is: they start the pass in the
// past, or give it an hour to cool down.

#include "scenarios/worker/pacer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <set>
#include <thread>

#include "scenarios/worker/block_slots.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t seed = 7;

struct FakeDriver : JobDriver {
  explicit FakeDriver(HostClock host) : clock(host) {}

  void launch(std::size_t job) override {
    EXPECT_EQ(job, launches.size());
    launches.push_back(clock.now());
    most_in_flight = std::max(most_in_flight, launches.size() - retired);
  }
  bool has_ended(std::size_t /*job*/) override { return ++polls % 3 == 0; }
  void wait_for(std::size_t job) override { during(job); }
  void retire(std::size_t job, const JobLog& /*log*/) override { EXPECT_EQ(job, retired++); }

  HostClock clock;
  std::function<void(std::size_t)> during = [](std::size_t) {};
  std::vector<Time> launches;
  std::size_t retired = 0;
  std::size_t most_in_flight = 0;
  int polls = 0;
};

TaskSpec task_with(Release kind, Nanos time = {}, Nanos jitter = {}) {
  return {.name = "task", .release = {kind, time, jitter}};
}

std::vector<Time> measured_releases(const PacedJobs& paced) {
  std::vector<Time> releases;
  for (const JobLog& job : paced.jobs) {
    if (job.measured) releases.push_back(job.release);
  }
  return releases;
}

class Pacing : public testing::Test {
 protected:
  void start(int threads = 1, Nanos ago = {}) { barrier.reset(threads, clock.now() - ago); }

  PacedJobs pace(const TaskSpec& task, FakeDriver& with) {
    return Pacer({task, pass, cool_down, capacity, clock, barrier, stop}, Schedule(task, seed, 0, 0), with)
        .run();
  }

  // What the schedule puts in the measured time.
  [[nodiscard]] std::vector<Time> scheduled(const TaskSpec& task) const {
    Schedule schedule(task, seed, 0, 0);
    std::vector<Time> releases;
    for (Nanos time = schedule.next(); time < pass.warmup + pass.duration; time = schedule.next()) {
      if (time >= pass.warmup) releases.push_back(barrier.start() + time);
    }
    return releases;
  }

  HostClock clock = HostClock::starting_now();
  TaskBarrier barrier = TaskBarrier::create();
  std::atomic<bool> stop = false;
  Timing pass{.duration = 20ms, .warmup = 5ms};
  Nanos cool_down = 1h;
  std::size_t capacity = 100'000;
  FakeDriver driver{clock};
};

TEST_F(Pacing, ReleasesOnAbsoluteDeadlinesAndNeverEarly) {
  const TaskSpec task = task_with(Release::periodic, 1ms, 500us);
  start(1, -5ms);
  const PacedJobs paced = pace(task, driver);
  EXPECT_EQ(measured_releases(paced), scheduled(task));
  ASSERT_EQ(paced.jobs.size(), 25U);
  for (std::size_t job = 0; job < paced.jobs.size(); ++job) {
    EXPECT_LE(paced.jobs[job].release, driver.launches[job]);
    EXPECT_LE(driver.launches[job], paced.jobs[job].seen);
    EXPECT_GE(paced.jobs[job].cpu_time, 0ns);
  }
  EXPECT_FALSE(barrier.anyone_measuring());
}

TEST_F(Pacing, SkipsNoSampleBehindAJobThatOverruns) {
  for (const Release kind : {Release::periodic, Release::poisson}) {
    const TaskSpec task = task_with(kind, 1ms);
    FakeDriver slow(clock);
    slow.during = [](std::size_t job) { std::this_thread::sleep_for(job == 6 ? 30ms : 0ms); };
    start();
    const PacedJobs paced = pace(task, slow);
    EXPECT_EQ(measured_releases(paced), scheduled(task));
    EXPECT_TRUE(paced.never_launched.empty());
    EXPECT_FALSE(paced.outlasted);
    EXPECT_EQ(slow.most_in_flight, 1U);
  }
}

TEST_F(Pacing, KeepsNoMoreJobsInFlightThanAllowedAndRetiresThemAll) {
  TaskSpec task = task_with(Release::periodic, 1ms);
  task.in_flight = 3;
  start(1, 1s);
  const PacedJobs paced = pace(task, driver);
  EXPECT_EQ(measured_releases(paced), scheduled(task));
  EXPECT_EQ(driver.most_in_flight, 3U);
  EXPECT_EQ(driver.retired, paced.jobs.size());
  EXPECT_TRUE(std::ranges::all_of(paced.jobs, [](const JobLog& job) { return job.cpu_time >= 0ns; }));
}

TEST_F(Pacing, SeesAJobEndWhileItWaitsForTheNextRelease) {
  pass = {.duration = 2h};
  TaskSpec task = task_with(Release::periodic, 1h);
  task.in_flight = 2;
  driver.during = [&](std::size_t) { stop = true; };
  start();
  EXPECT_EQ(pace(task, driver).jobs.size(), 1U);
  EXPECT_EQ(driver.polls, 3);
}

TEST_F(Pacing, ReleasesBackToBackAPauseAfterTheLastJobWasSeenToEnd) {
  start();
  const PacedJobs paced = pace(task_with(Release::back_to_back, 1ms), driver);
  ASSERT_GE(paced.jobs.size(), 2U);
  EXPECT_EQ(paced.jobs.front().release, barrier.start());
  for (std::size_t job = 1; job < paced.jobs.size(); ++job)
    EXPECT_EQ(paced.jobs[job].release, paced.jobs[job - 1].seen + 1ms);
}

TEST_F(Pacing, MeasuresOneJobEvenIfTheWarmUpJobOutlastsTheMeasuredTime) {
  start(1, 1s);
  const PacedJobs paced = pace(task_with(Release::back_to_back), driver);
  ASSERT_EQ(paced.jobs.size(), 2U);
  EXPECT_FALSE(paced.jobs[0].measured);
  EXPECT_TRUE(paced.jobs[1].measured);
}

TEST_F(Pacing, ListsTheMeasuredJobsThatItHadNoTimeToLaunch) {
  const TaskSpec task = task_with(Release::periodic, 1ms);
  cool_down = {};
  start(1, 1s);
  const PacedJobs paced = pace(task, driver);
  EXPECT_TRUE(paced.jobs.empty());
  EXPECT_EQ(paced.never_launched, scheduled(task));
  EXPECT_FALSE(barrier.anyone_measuring());
}

TEST_F(Pacing, StopsWhenToldAndAccountsForEveryScheduledJob) {
  const TaskSpec task = task_with(Release::periodic, 1ms);
  driver.during = [&](std::size_t job) { stop = job == 9; };
  start();
  const PacedJobs paced = pace(task, driver);
  EXPECT_EQ(paced.jobs.size(), 10U);
  std::vector<Time> all = measured_releases(paced);
  all.insert(all.end(), paced.never_launched.begin(), paced.never_launched.end());
  EXPECT_EQ(all, scheduled(task));
}

TEST_F(Pacing, SaysWhenItsLogIsFull) {
  capacity = 8;
  start();
  const PacedJobs paced = pace(task_with(Release::periodic, 1ms), driver);
  EXPECT_EQ(paced.jobs.size(), 8U);
  EXPECT_TRUE(paced.log_full);
  EXPECT_FALSE(barrier.anyone_measuring());
}

TEST_F(Pacing, KeepsUpTheLoadWhileAnotherTaskStillMeasures) {
  const TaskSpec task = task_with(Release::periodic, 1ms);
  driver.during = [&](std::size_t job) {
    if (job == 39) barrier.finish_measuring();
  };
  start(2);
  const PacedJobs paced = pace(task, driver);
  EXPECT_EQ(paced.jobs.size(), 40U);
  EXPECT_EQ(measured_releases(paced), scheduled(task));
}

TEST_F(Pacing, StartsEachRoundTogetherAfterEveryJobOfTheLast) {
  pass = {.rounds = 8, .warmup = 1h, .round_gap = 200us};
  const TaskSpec early = task_with(Release::rounds);
  const TaskSpec late = task_with(Release::rounds, 300us);
  capacity = most_jobs(early, pass, {});
  FakeDriver other(clock);
  other.during = [](std::size_t) { std::this_thread::sleep_for(1ms); };
  start(2);
  auto beside = std::async(std::launch::async, [&] { return pace(late, other); });
  const std::vector<JobLog> first = pace(early, driver).jobs;
  const std::vector<JobLog> second = beside.get().jobs;

  ASSERT_EQ(first.size(), 10U);
  ASSERT_EQ(second.size(), 10U);
  for (std::size_t round = 0; round < first.size(); ++round) {
    EXPECT_EQ(first[round].measured, round >= 2);
    EXPECT_EQ(second[round].measured, round >= 2);
    EXPECT_EQ(second[round].release, first[round].release + 300us);
  }
  for (std::size_t round = 1; round < first.size(); ++round)
    EXPECT_GE(first[round].release, second[round - 1].seen + pass.round_gap);
  EXPECT_EQ(barrier.rounds_measured(), 8);
}

TEST_F(Pacing, DrawsTheSameJitterHoweverManyRoundsWarmUp) {
  const TaskSpec task = task_with(Release::rounds, 0us, 100us);
  const Nanos jitter = Schedule(task, seed, 0, 0).next();
  for (const Nanos warmup : {0h, 1h}) {
    pass = {.rounds = 4, .warmup = warmup};
    FakeDriver jittered(clock);
    FakeDriver steady(clock);
    start(2);
    auto beside = std::async(std::launch::async, [&] { return pace(task_with(Release::rounds), steady); });
    const Time release = measured_releases(pace(task, jittered)).at(0);
    EXPECT_EQ(release - measured_releases(beside.get()).at(0), jitter);
  }
}

TEST_F(Pacing, StopsWaitingForAThreadThatNeverComesToTheRound) {
  pass = {.rounds = 4};
  start(2);
  auto waiting = std::async(std::launch::async, [&] { return pace(task_with(Release::rounds), driver); });
  EXPECT_EQ(waiting.wait_for(20ms), std::future_status::timeout);
  stop = true;
  EXPECT_TRUE(waiting.get().jobs.empty());
}

JobLog took(Nanos time, bool measured = true) { return {.seen = Time(time), .measured = measured}; }

// Runs the jobs one at a time, and gives those whose blocks are left.
std::set<std::size_t> survivors(u32 count, bool in_turn, const std::vector<JobLog>& jobs) {
  BlockSlots slots(count, jobs.size(), in_turn);
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    const u32 slot = slots.take(job);
    EXPECT_EQ(slots.slot_of(job).value_or(0), slot);
    slots.retire(job, jobs[job]);
  }
  std::set<std::size_t> left;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (slots.slot_of(job)) left.insert(job);
  }
  return left;
}

using Jobs = std::set<std::size_t>;

TEST(BlockSlots, KeepTheSlowestJobsAndTheLast) {
  EXPECT_EQ(survivors(3, false, {took(2us), took(9us), took(1us), took(8us), took(3us), took(1us)}),
            (Jobs{1, 3, 5}));
}

TEST(BlockSlots, GiveUpAWarmUpJobFirst) {
  EXPECT_EQ(survivors(2, false, {took(1s, false), took(1us), took(1us)}), (Jobs{1, 2}));
}

TEST(BlockSlots, KeepTheLastJobsOfAGraph) {
  EXPECT_EQ(survivors(2, true, {took(9us), took(8us), took(1us), took(1us)}), (Jobs{2, 3}));
}

TEST(BlockSlots, KeepNothingWithoutSlots) { EXPECT_EQ(survivors(0, false, {took(1us), took(2us)}), Jobs{}); }

TEST(BlockSlots, NeverTakeTheSlotOfAJobInFlight) {
  BlockSlots slots(3, 20, false);
  u32 in_flight = slots.take(0);
  for (std::size_t job = 1; job < 20; ++job) {
    const u32 next = slots.take(job);
    EXPECT_EQ(slots.slot_of(job - 1), in_flight);
    slots.retire(job - 1, took(Nanos(job * 7 % 5)));
    in_flight = next;
  }
}

TEST(BlockSlots, HaveNoSlotForAJobThatNeverRan) {
  EXPECT_EQ(BlockSlots(2, 4, false).slot_of(0), std::nullopt);
}

// Jobs are released 1000 ns apart, and the first warms up. Each pair is a start latency and a response.
TaskLog log_of(const std::vector<std::pair<u64, u64>>& jobs) {
  constexpr u64 epoch = 1'800'000'000'000'000'000;
  TaskLog log;
  for (u64 release = 0; const auto& [start, end] : jobs) {
    log.paced.jobs.push_back(
        {.release = Time(Nanos(release)), .seen = Time(Nanos(release + end)), .measured = release > 0});
    log.probes.push_back(
        {.start_complement = ~(epoch + release + start), .last_seen = epoch + release + end});
    release += 1000;
  }
  return log;
}

TEST(TellingJobs, AreTheWorstByStartAndByEndAndThenTheFirstMeasured) {
  const TaskLog log = log_of({{900, 990}, {1, 10}, {50, 60}, {2, 500}, {40, 70}});
  EXPECT_EQ(jobs_to_keep(log, 2), (std::vector<std::size_t>{2, 3, 4, 4, 1}));
}

TEST(TellingJobs, AreNoneWithoutAMeasuredJob) {
  EXPECT_TRUE(jobs_to_keep(log_of({}), 3).empty());
  EXPECT_TRUE(jobs_to_keep(log_of({{1, 2}}), 3).empty());
}

TEST(JobDuring, IsTheFirstThatWasUnfinishedThen) {
  const TaskLog log = log_of({{0, 100}, {0, 100}, {0, 100}});
  EXPECT_EQ(job_during(log, {Time(1050ns), Time(2050ns)}), 1U);
  EXPECT_EQ(job_during(log, {Time(1100ns), Time(2000ns)}), std::nullopt);
  EXPECT_EQ(job_during(log, {Time(2100ns), Time(9000ns)}), std::nullopt);
}

}  // namespace
}  // namespace gpuwait::test
