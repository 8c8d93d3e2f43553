// Made-up jobs, in which the truth is known to the nanosecond.

#include <random>

#include "collectors/import/rank_files.hpp"
#include "collectors/join/merge.hpp"
#include "tests/analysis/ranks/answers.hpp"
#include "tests/support/gate_fixture.hpp"
#include "tests/support/trace_builder.hpp"
#include "trace/interner.hpp"

namespace gpuwait::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

enum class Labels : std::uint8_t { none, groups, sequences };

struct Training {
  int ranks = 4;
  std::function<Nanos(int rank, int step)> loading = [](int rank, int) { return rank == 2 ? 8ms : 0ms; };
  Nanos transfer = 400us;
  Labels labels = Labels::groups;
  bool in_two_groups = false;  // each step then reduces between neighbours, and then between every other rank
  Nanos slow_link{};           // what the transfer between ranks 2 and 3 takes longer
  std::function<int(int rank)> first_step = [](int) { return 0; };
  std::function<Retiming(int rank)> clock = [](int) { return Retiming{}; };
};

constexpr int planted_steps = 30;

class PlantedRank {
 public:
  void compute(Nanos length) {
    if (is_recorded)
      builder_.kernel("work", by_thread(1), launched(now, 4us), ran(now + 6us, now + 6us + length));
    now += length + 8us;
  }
  void reduce(Nanos end, const std::string& group, Message message) {
    if (is_recorded) {
      builder_.kernel("ncclDevKernel_AllReduce", by_thread(1), launched(now - 6us, 4us), ran(now, end));
      messages_.emplace_back(group, message);
    }
    now = end + 2us;
  }
  void range(const std::string& name, Nanos start) {
    if (is_recorded) ranges_.emplace_back(name, between(start, now));
  }

  [[nodiscard]] Trace trace(const Training& training, int rank) const {
    Trace trace = builder_;
    Interner<NameId, std::string> names(trace.names);
    for (const auto& [name, open] : ranges_) trace.ranges.push_back({names(name), ProcessId{}, 1, open});
    for (std::size_t i = 0; i < messages_.size() && training.labels != Labels::none; ++i) {
      Message& message = trace.messages.emplace_back(messages_[i].second);
      std::tie(message.op, message.group) =
          std::pair(static_cast<OpId>((2 * i) + 1), names(messages_[i].first));
      if (training.labels != Labels::sequences) message.sequence.reset();
    }
    trace.devices[DeviceId{}].uuid.clear();
    trace.processes[ProcessId{}].rank = {static_cast<std::uint32_t>(rank), training.ranks};
    Trace moved{.provenance = {.collector = "pytorch", .origin = Origin{Origin::unix_time}}};
    append(moved, trace, training.clock(rank), Gpus::apart);
    moved.provenance.evidence = {evidence::blocking_calls, evidence::event_waits, evidence::overheads};
    return moved;
  }

  Nanos now = 1ms;
  bool is_recorded = true;

 private:
  TraceBuilder builder_;
  std::vector<std::pair<std::string, Interval>> ranges_;
  std::vector<std::pair<std::string, Message>> messages_;
};

void reduce_in_groups(std::vector<PlantedRank>& ranks, const std::function<int(int)>& group_of,
                      const Training& training, int step, std::mt19937& random) {
  std::map<int, std::vector<PlantedRank*>> groups;
  for (int rank = 0; PlantedRank & each : ranks) groups[group_of(rank++)].push_back(&each);
  for (const auto& [group, members] : groups) {
    const Nanos work = 1ms + 1us * (random() % 400);
    for (PlantedRank* each : members) each->compute(work + 1us * (random() % 60));
    const Nanos end = std::ranges::max(members, {}, &PlantedRank::now)->now + training.transfer +
                      (group == 3 ? training.slow_link : 0ms);
    for (PlantedRank* each : members)
      each->reduce(end + 1us * (random() % 5), std::to_string(group),
                   {.group_size = static_cast<std::uint32_t>(members.size()), .sequence = step});
  }
}

std::vector<Trace> files_of(const Training& training) {
  std::vector<PlantedRank> ranks(static_cast<std::size_t>(training.ranks));
  std::mt19937 random(1);
  for (int step = 0; step < planted_steps; ++step) {
    std::vector<Nanos> starts;
    for (int rank = 0; PlantedRank & each : ranks) {
      each.is_recorded = step >= training.first_step(rank);
      starts.push_back(each.now);
      each.now += 10us + training.loading(rank++, step);
      each.range("load", starts.back() + 1us);
    }
    if (training.in_two_groups)
      reduce_in_groups(ranks, [](int rank) { return 2 + (rank / 2); }, training, step, random);
    reduce_in_groups(
        ranks, [&](int rank) { return training.in_two_groups ? rank % 2 : 0; }, training, step, random);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) ranks[rank].range("step", starts[rank]);
  }
  std::vector<Trace> files;
  files.reserve(ranks.size());
  for (int rank = 0; const PlantedRank& each : ranks) files.push_back(each.trace(training, rank++));
  return files;
}

Report report_of(std::vector<Trace> files) {
  return {"job", importing::merge_ranks(std::move(files), nullptr)};
}

void expect_rank_2_loads(const Report& report) {
  const Bottleneck straggler = bottleneck_for(report, Reason::straggler);
  EXPECT_EQ(straggler.late_rank(), 2U);
  EXPECT_NEAR(milliseconds(straggler.gain), 8, 0.6);
  EXPECT_THAT(answer_of(report), HasSubstr("longer than the others in load."));
}

TEST(PlantedRanks, TheLateRanksExcessIsNoSecondBottleneck) {
  const Report report = report_of(files_of({}));
  expect_rank_2_loads(report);
  EXPECT_EQ(bottleneck_for(report, Reason::host_code).gain, Nanos{});
  EXPECT_NEAR(milliseconds(bottleneck_for(report, Reason::transfer).gain), 0.4, 0.01);
  EXPECT_EQ(report.analysis->collectives().all().size(), planted_steps);
}

TEST(PlantedRanks, TheAnswerStaysWithAnyClocksWindowsAndLabels) {
  for (unsigned seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    const auto dice = [&](int rank, unsigned sides) {
      return static_cast<int>(std::mt19937((seed * 100) + rank)() % sides);
    };
    const Report report = report_of(files_of({.labels = static_cast<Labels>(seed % 3),
                                              .in_two_groups = seed % 3 != 0 && seed % 2 == 0,
                                              .first_step = [&](int rank) { return dice(rank, 3); },
                                              .clock =
                                                  [&](int rank) {
                                                    return Retiming{1us * dice(rank, 1'000'000),
                                                                    1e-6 * (dice(rank, 401) - 200)};
                                                  }}));
    expect_rank_2_loads(report);
    const Collectives& collectives = report.analysis->collectives();
    EXPECT_LT(collectives.participants().clock_error, 150us);
    for (const Collective& each : collectives.all())
      EXPECT_LE(abs(each.parts.front()->ran().end - each.last().ran().end),
                10us + 2 * collectives.participants().clock_error);
  }
}

TEST(PlantedRanks, ARankThatWasHeldUpInAnotherGroupIsNotBlamed) {
  for (const Labels labels : {Labels::none, Labels::groups}) {
    std::vector<Trace> files = files_of({.labels = labels, .in_two_groups = true});
    for (Trace& file : files) file.provenance.host = "node";
    const Report report = report_of(std::move(files));
    expect_rank_2_loads(report);
    EXPECT_THAT(answer_of(report), HasSubstr("then hold up others"));
  }
}

TEST(PlantedRanks, RanksThatTakeTurnsAreNotNamed) {
  const Report report =
      report_of(files_of({.loading = [](int rank, int step) { return rank == step % 4 ? 8ms : 0ms; }}));
  EXPECT_EQ(bottleneck_for(report, Reason::straggler).late_rank(), std::nullopt);
  EXPECT_THAT(answer_of(report), AllOf(HasSubstr("the ranks take turns"), HasSubstr("in load.")));
}

TEST(PlantedRanks, ARankThatStallsNowAndThenIsNamedWithHowOften) {
  const Report report = report_of(
      files_of({.loading = [](int rank, int step) { return rank == 1 && step % 10 == 5 ? 30ms : 0ms; }}));
  EXPECT_THAT(answer_of(report),
              testing::ContainsRegex("rank 1 .GPU 0. arrives 30.. ms late in 3 of 30 steps"));
}

TEST(PlantedRanks, TwoSlowRanksAreBothNamedAndDoNotTakeTurns) {
  const Report report =
      report_of(files_of({.ranks = 8, .loading = [](int rank, int) { return rank % 3 == 2 ? 8ms : 0ms; }}));
  EXPECT_THAT(answer_of(report),
              AllOf(HasSubstr("in every step"), HasSubstr("needs ranks 2 and 5 to be on time")));
  EXPECT_NEAR(milliseconds(bottleneck_for(report, Reason::straggler).gain), 8, 0.1);
}

TEST(PlantedRanks, OneSlowLinkIsNotBlamedOnItsRanksWork) {
  const Report report =
      report_of(files_of({.loading = [](int, int) { return 0ms; }, .in_two_groups = true, .slow_link = 6ms}));
  EXPECT_EQ(bottleneck_for(report, Reason::straggler).late_rank(), std::nullopt);
  EXPECT_THAT(answer_of(report), HasSubstr("ranks 2 and 3, whose transfers take 6.0"));
}

TEST(PlantedRanks, TheNeighbourOfAMissingLateRankIsNotBlamed) {
  std::vector<Trace> files = files_of({.in_two_groups = true});
  files.erase(files.begin() + 2);
  const Report report = report_of(std::move(files));
  EXPECT_EQ(bottleneck_for(report, Reason::straggler).late_rank(), std::nullopt);
  EXPECT_THAT(answer_of(report), HasSubstr("whose other parts are missing"));
}

TEST(PlantedRanks, ASlowNetworkIsNoRanksFault) {
  const Report report = report_of(files_of({.loading = [](int, int) { return 0ms; }, .transfer = 9ms}));
  EXPECT_EQ(name_of(report.analysis->paths().at(0).bottlenecks.at(0).reason), "transfer");
  EXPECT_THAT(answer_of(report), AllOf(HasSubstr("No rank is to blame"), Not(HasSubstr("arrives"))));
}

TEST(PlantedRanks, AWaitForAMissingRankIsNoTransfer) {
  for (const Labels labels : {Labels::none, Labels::groups}) {
    std::vector<Trace> files = files_of({.labels = labels});
    files.erase(files.begin() + 2);
    const Report report = report_of(std::move(files));
    EXPECT_EQ(bottleneck_for(report, Reason::transfer).gain, Nanos{});
    EXPECT_EQ(bottleneck_for(report, Reason::straggler).late_rank(), std::nullopt);
    EXPECT_THAT(answer_of(report), HasSubstr("rank 2 of 4 is missing"));
  }
}

TEST(PlantedRanks, AFileOfAnotherRunIsNotForcedIn) {
  std::vector<Trace> files = files_of({});
  files[3] = files_of({.loading = [](int, int step) { return 1ms * (step % 3); }})[3];
  const Report report = report_of(std::move(files));
  EXPECT_EQ(report.analysis->collectives().unmatched(), planted_steps);
  EXPECT_THAT(answer_of(report), HasSubstr("no collectives of rank 3 fit"));
}

TEST(PlantedRanks, ARankThatComesTwiceStartsAnotherJob) {
  std::vector<Trace> files = files_of({});
  for (Trace& file : files_of({})) {
    file.provenance.origin.value().zero = 1h;
    files.insert(files.begin(), file);
  }
  using testing::ElementsAre;
  EXPECT_THAT(importing::find_jobs(files), ElementsAre(ElementsAre(3, 2, 1, 0), ElementsAre(4, 5, 6, 7)));
}

TEST(PlantedRanks, ALargeJobIsExplainedFromAFewWholeRanks) {
  const std::vector<Trace> files = files_of({.ranks = 40});
  std::vector<Trace> thin;
  std::ranges::transform(files, std::back_inserter(thin), importing::only_collectives);
  const Report report("job", importing::merge_ranks(thin, [&](std::size_t rank) { return files[rank]; }));
  EXPECT_LE(report.trace().processes.size(), importing::files_read_whole);
  expect_rank_2_loads(report);
  EXPECT_THAT(answer_of(report), HasSubstr("on each of 40 ranks"));
}

using RankGate = Gate;

TEST_F(RankGate, AStepOfAllRanksIsOneSampleAndTheStragglerGrew) {
  const Judgement judgement =
      against(importing::merge_ranks(files_of({}), nullptr),
              importing::merge_ranks(files_of({.loading = [](int, int) { return 0ms; }}), nullptr));
  EXPECT_EQ(judgement.standing.outcome, Outcome::fail);
  EXPECT_EQ(judgement.checks.at(0).measured.value().samples, planted_steps);
  EXPECT_EQ(name_of(judgement.checks[0].reasons.at(0).reason), "straggler");
}

TEST_F(RankGate, RunsWithDifferentRanksDecideNothing) {
  EXPECT_THAT(against(importing::merge_ranks(files_of({}), nullptr), files_of({}).front()).doubts,
              testing::ElementsAre(HasSubstr("not have the same ranks")));
}

}  // namespace
}  // namespace gpuwait::test
