// Real NCCL. tests/recordings/ranks has examples/troubles/ranks.py on an H100.

#include <filesystem>

#include "collectors/import/open_trace.hpp"
#include "reports/csv/rank_files.hpp"
#include "reports/perfetto/events.hpp"
#include "tests/analysis/ranks/answers.hpp"
#include "tests/reports/csv_reader.hpp"
#include "tests/support/program_traces.hpp"

namespace gpuwait::test {
namespace {

using testing::HasSubstr;

// A file, or all those of a folder.
Report job_at(const std::filesystem::path& path) {
  std::vector<NamedTrace> opened = open_traces(std::array{path.string()}, Merge::all);
  EXPECT_EQ(opened.size(), 1U);
  return {"job", std::move(opened.at(0).trace)};
}

Report kept_job(const std::string& name) { return job_at(GPUWAIT_SOURCE "/tests/recordings/ranks/" + name); }

TEST(RecordedRanks, NameThePlantedRankAndPlace) {
  for (const auto& [name, rank, place, planted_ms] :
       {std::tuple<const char*, std::optional<std::uint32_t>, const char*, double>{"kernels.gpuwait.gz", 1,
                                                                                   "spin_kernel", 5},
        {"moving.gpuwait.gz", {}, "ranks.py:36 read_shard", 8},
        {"pipeline.gpuwait.gz", 2, "ranks.py:36 read_shard", 8},
        {"groups", 3, "ranks.py:36 read_shard", 8},
        {"torch-groups", 3, "read_shard", 8},
        {"torch-pipeline", 2, "read_shard", 8}}) {
    SCOPED_TRACE(name);
    const Report report = kept_job(name);
    const Bottleneck& first = report.analysis->paths().at(0).bottlenecks.at(0);
    EXPECT_EQ(name_of(first.reason), "straggler");
    EXPECT_EQ(first.late_rank(), rank);
    EXPECT_NEAR(milliseconds(first.gain), planted_ms, 0.15 * planted_ms);
    EXPECT_THAT(answer_of(report), HasSubstr(place));
    EXPECT_EQ(report.analysis->collectives().unmatched(), 0);
  }
}

TEST(RecordedRanks, ThatAreHealthyBlameNoRank) {
  EXPECT_THAT(answer_of(kept_job("healthy.gpuwait.gz")), HasSubstr("No rank is to blame"));
}

TEST(RecordedRanks, EachPartIsAWaitAndATransferAndPerfettoHasThem) {
  const Report report = kept_job("torch-groups");
  std::ostringstream out;
  write_collectives_csv(out, {&report, 1});
  const auto rows = parse_csv(out.str());
  EXPECT_THAT(std::vector(rows.at(0).begin(), rows[0].begin() + 10),
              testing::ElementsAre("collective_id", "name", "group", "rank", "op_id", "start_ns", "end_ns",
                                   "wait_ns", "transfer_ns", "last_rank"));
  EXPECT_EQ(rows.size(), 1U + 4 + (24 * 8));
  for (const auto& row : std::span(rows).subspan(1)) {
    EXPECT_EQ(std::stoll(row[7]) + std::stoll(row[8]), std::stoll(row[6]) - std::stoll(row[5]));
    EXPECT_EQ(row[3] == row[9], row[7] == "0");
  }
  write_perfetto(out, {&report, 1});
  EXPECT_THAT(out.str(), testing::AllOf(HasSubstr("(rank 3)"), HasSubstr("\"last_rank\":3"),
                                        HasSubstr("\"straggler\"")));
}

using SharedRanks = WithProgramTraces<>;

TEST_F(SharedRanks, Rank2IsLastInEachOfTheLastTwentyAllReduces) {
  for (const char* name : {"ranks/load", "ranks/load.gpuwait"}) {
    const Report report = job_at(folder / name);
    const Collectives& collectives = report.analysis->collectives();
    for (const Collective& each : collectives.all().last(20)) EXPECT_EQ(collectives.rank_of(each.last()), 2U);
    EXPECT_THAT(answer_of(report), HasSubstr("longer than the others in load_batch"));
  }
  EXPECT_THAT(answer_of(job_at(folder / "ranks/none")), HasSubstr("no rank stands out"));
}

TEST_F(SharedRanks, Rank7OfDlrmEntersTheFirstFiveCollectivesLast) {
  const Report report = job_at(folder / "public/dlrm");
  const Collectives& collectives = report.analysis->collectives();
  ASSERT_EQ(collectives.all().size(), 8U);
  for (const Collective& each : collectives.all().first(5)) EXPECT_EQ(collectives.rank_of(each.last()), 7U);
  EXPECT_EQ(collectives.rank_of(*collectives.all()[0].parts[0]), 1U);
  EXPECT_NEAR(
      milliseconds(collectives.all()[0].last().ran().start - collectives.all()[0].parts[0]->ran().start), 7.6,
      0.05);
  EXPECT_EQ(bottleneck_for(report, Reason::straggler).late_rank(), 7U);
  EXPECT_THAT(answer_of(report), HasSubstr("arrives 6.10 ms late, which costs the others 3.37 ms"));
  std::ostringstream all;
  print_explanations(all, {&report, 1}, {.with_tables = true}, Format::json);
  EXPECT_THAT(all.str(), testing::Not(HasSubstr("the event sooner")));
}

}  // namespace
}  // namespace gpuwait::test
