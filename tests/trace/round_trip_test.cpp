#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/support/scratch_folder.hpp"
#include "tests/trace/random_trace.hpp"
#include "tests/trace/sample_trace.hpp"
#include "trace/store/block_blob.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

Trace round_trip(const Trace& trace, const std::string& name = "trace.gpuwait") {
  const ScratchFolder folder;
  TraceOutput(folder / name).write(trace);
  return read_trace(folder / name);
}

std::vector<std::string> query_sample(const std::string& query) {
  const ScratchFolder folder;
  TraceOutput(folder / "trace.gpuwait").write(sample_trace());
  const SQLite::Database database(folder / "trace.gpuwait");
  std::vector<std::string> rows;
  for (SQLite::Statement select(database, query); select.executeStep();) {
    std::string& row = rows.emplace_back(select.getColumn(0).getString());
    for (int column = 1; column < select.getColumnCount(); ++column)
      row += ',' + select.getColumn(column).getString();
  }
  return rows;
}

RC_GTEST_PROP(RoundTrip, KeepsEveryField, (std::uint64_t seed)) {
  const Trace trace = random_trace(seed);
  RC_ASSERT(round_trip(trace) == trace);
}

TEST(RoundTrip, KeepsAnEmptyTrace) { EXPECT_TRUE(round_trip({}) == Trace{}); }

TEST(RoundTrip, TakesANameThatLooksLikeAUri) {
  EXPECT_TRUE(round_trip(sample_trace(), "file:a b?mode=ro#%41 µ") == sample_trace());
}

TEST(FormatVersion1, AlwaysOpens) {
  EXPECT_TRUE(read_trace(GPUWAIT_TRACE_DATA "/version-1.gpuwait") == sample_trace());
}

Trace version_1_after(const std::string& edit) {
  const ScratchFolder folder;
  put_bytes(folder / "old.gpuwait", bytes_of(GPUWAIT_TRACE_DATA "/version-1.gpuwait"));
  SQLite::Database(folder / "old.gpuwait", SQLite::OPEN_READWRITE).exec(edit);
  return read_trace(folder / "old.gpuwait");
}

TEST(FormatVersion1, GivesCopiesTheDirectionInTheirNames) {
  using enum CopyDirection;
  for (const auto& [name, direction] : {std::pair{"copy to device", to_device},
                                        {"copy to host", to_host},
                                        {"copy on device", on_device},
                                        {"copy between devices", between_devices},
                                        {"copy on host", on_host},
                                        {"copy", unknown}}) {
    const Trace trace = version_1_after(std::string("UPDATE names SET name = '") + name + "'");
    EXPECT_EQ(trace.ops[OpId{2}].direction, direction) << name;
    EXPECT_EQ(trace.ops[OpId{0}].direction, unknown) << "it is a kernel";
  }
}

TEST(FormatVersion1, GivesStreamsTheNumberInTheirNames) {
  const auto named = [](const std::string& name) {
    return version_1_after("UPDATE streams SET name = '" + name + "'").streams[StreamId{}];
  };
  EXPECT_EQ(named("stream 7").number, 7U);
  EXPECT_EQ(named("13").number, 13U);
  EXPECT_EQ(named("13").name, "13");
  EXPECT_EQ(named("7/1").number, std::nullopt);
  EXPECT_EQ(named("unknown stream").number, std::nullopt);
}

TEST(FormatVersion1, TellsAllocationsFromFrees) {
  const auto kind_of = [](const std::string& name) {
    return version_1_after("UPDATE calls SET kind = 3; UPDATE names SET name = '" + name + "'")
        .calls[CallId{}]
        .kind;
  };
  EXPECT_EQ(kind_of("cudaMalloc"), CallKind::allocation);
  EXPECT_EQ(kind_of("cuMemHostAlloc"), CallKind::allocation);
  EXPECT_EQ(kind_of("cudaFree"), CallKind::memory);
}

TEST(FormatVersion1, KnowsAContextsCreationByItsName) {
  EXPECT_TRUE(version_1_after("UPDATE names SET name = 'context creation'").host_steps.at(0).creates_context);
}

TEST(FormatVersion1, KnowsAnOutlastingTaskByItsNote) {
  const Trace trace = version_1_after(
      "UPDATE tasks SET name = 'other' WHERE id = 0; INSERT INTO notes VALUES('At some point a job of urgent "
      "was "
      "still unfinished when the other tasks had to stop, so its longest latencies are lower bounds.')");
  EXPECT_FALSE(trace.tasks[TaskId{0}].outlasted);
  EXPECT_TRUE(trace.tasks[TaskId{1}].outlasted);
}

TEST(Views, ShowJobsWithAbsoluteTimes) {
  EXPECT_THAT(
      query_sample("SELECT id, task_id, release_ns, seen_ns, cpu_time_ns, whole FROM jobs ORDER BY id"),
      ElementsAre("0,1,2000000,2200000,15000,1", "1,1,4000000,4300000,16000,1", "2,1,8000000,,,0"));
}

TEST(Views, ShowWhatOpsShare) {
  EXPECT_THAT(
      query_sample("SELECT id, kind, name, stream_id, task_id, job_id, step, shape_id, thread, channel, "
                   "bytes FROM ops ORDER BY id"),
      ElementsAre("0,kernel,spin,0,1,1,first,0,4243,3,", "1,kernel,spin,0,1,0,first,0,4243,3,",
                  "2,copy,spin,0,,,,,,,4096"));
}

TEST(Views, ShowOpsWithAbsoluteTimes) {
  EXPECT_THAT(query_sample("SELECT launch_ns, launch_end_ns, start_ns, end_ns, executing_ns, probe_start_ns, "
                           "probe_end_ns, last_placed_ns FROM ops ORDER BY id"),
              ElementsAre("4001000,4006000,4010000,4200000,150000,4011000,4198000,4013000",
                          "2002000,2008000,2020000,2100000,,,,", ",,-7000,9000,,,,"));
}

TEST(Views, GiveTheSameRowWhenFiltered) {
  EXPECT_THAT(query_sample("SELECT job_id, start_ns FROM ops WHERE id = 1"), ElementsAre("0,2020000"));
}

TEST(BlockBlob, HasTheDocumentedLayout) {
  const std::vector<Block> blocks{{{Time{1032ns}, Time{1900ns}}, 5}, {{Time{1031ns}, Time{1900ns}}, 130}};
  EXPECT_THAT(file::pack_blocks(blocks, {Time{1000ns}, Time{2000ns}}),
              ElementsAre(0x40, 0xc7, 0x01, 0x05, 0x01, 0x00, 0x82, 0x01));
}

}  // namespace
}  // namespace gpuwait
