#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <random>

#include "tests/support/scratch_folder.hpp"
#include "tests/trace/sample_trace.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Reading : public testing::Test {
 protected:
  Reading() { TraceOutput(path).write(sample_trace()); }

  void edit(const std::string& sql) const { SQLite::Database(path, SQLite::OPEN_READWRITE).exec(sql); }

  // Empty if the file is read.
  [[nodiscard]] std::string refusal() const {
    try {
      read_trace(path);
      return {};
    } catch (const InputError& error) {
      return error.what();
    }
  }
  [[nodiscard]] auto blames(const std::string& cause) const {
    return AllOf(StartsWith(path.string() + ": "), HasSubstr(cause));
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "trace.gpuwait";
};

TEST_F(Reading, ChangesNothingOnTheDisk) {
  edit("PRAGMA journal_mode = WAL");
  const std::string before = bytes_of(path);
  EXPECT_EQ(refusal(), "");
  EXPECT_TRUE(bytes_of(path) == before);
  EXPECT_THAT(folder.entries(), testing::ElementsAre("trace.gpuwait"));
}

TEST_F(Reading, SurvivesAVacuum) {
  edit("VACUUM");
  EXPECT_TRUE(read_trace(path) == sample_trace());
}

TEST_F(Reading, RefusesWhatIsNotAFile) {
  std::filesystem::remove(path);
  EXPECT_THAT(refusal(), blames("No such file"));
  std::filesystem::create_directory(path);
  EXPECT_THAT(refusal(), blames("folder"));
  std::filesystem::remove(path);
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  EXPECT_THAT(refusal(), blames("not a regular file"));
}

TEST_F(Reading, RefusesOtherContent) {
  put_bytes(path, "name = \"a scenario\"\n");
  EXPECT_THAT(refusal(), blames("not a .gpuwait file"));
  put_bytes(path, "");
  EXPECT_THAT(refusal(), blames("empty"));
  edit("CREATE TABLE other(x)");
  EXPECT_THAT(refusal(), blames("an SQLite database, but not a .gpuwait file"));
}

TEST_F(Reading, RefusesANewerFormat) {
  edit("PRAGMA user_version = 3");
  EXPECT_THAT(refusal(), blames("format version 3 and this gpuwait reads up to 2"));
}

TEST_F(Reading, RefusesEveryTruncation) {
  const std::string whole = bytes_of(path);
  for (const std::size_t size : {std::size_t{16}, std::size_t{100}, std::size_t{4096}, whole.size() - 1}) {
    put_bytes(path, whole.substr(0, size));
    EXPECT_THAT(refusal(), blames("truncated")) << size;
  }
}

TEST_F(Reading, RefusesALostPage) {
  put_bytes(path, bytes_of(path).replace(4096, 2048, 2048, '\0'));
  EXPECT_THAT(refusal(), blames("damaged"));
}

// The format has no checksum, so a changed value may be read. Nothing else may come of it.
TEST_F(Reading, MeetsRandomDamageWithNothingButInputErrors) {
  const std::string whole = bytes_of(path);
  std::mt19937 engine(1);
  int refused = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    std::string bytes = whole;
    std::size_t place = engine() % bytes.size();
    while (bytes[place] == 0) place = engine() % bytes.size();
    bytes[place] = static_cast<char>(engine());
    put_bytes(path, bytes);
    ASSERT_NO_THROW(refused += refusal().empty() ? 0 : 1) << "byte " << place;
  }
  EXPECT_GT(refused, 0);
}

struct Damage {
  const char* name;
  const char* sql;
  const char* cause;

  friend std::ostream& operator<<(std::ostream& out, const Damage& damage) { return out << damage.name; }
};

constexpr auto damages = std::to_array<Damage>({
    {"NoVersion", "PRAGMA user_version = 0", "no format version"},
    {"NoTable", "DROP TABLE gaps", "no table gaps"},
    {"NoColumn", "ALTER TABLE gaps DROP COLUMN end_ns", "damaged"},
    {"NoRecording", "DELETE FROM recording", "recording is empty"},
    {"EndlessView",
     "DROP TABLE notes; CREATE VIEW notes AS WITH RECURSIVE n(note) AS (SELECT 'a' UNION ALL SELECT note "
     "FROM n) "
     "SELECT * FROM n",
     "notes is not a plain table"},
    {"VirtualTable", "DROP TABLE notes; CREATE VIRTUAL TABLE notes USING fts5(note)",
     "notes is not a plain table"},
    {"GeneratedColumn", "ALTER TABLE notes ADD COLUMN more AS (hex(note))", "computed column"},
    {"TextForANumber", "UPDATE counters SET count = 'many'", "count is not an integer"},
    {"NumberTooWide", "UPDATE streams SET priority = 1 << 40", "priority is out of range"},
    {"NotATruthValue", "UPDATE trials SET alone = 2", "neither 0 nor 1"},
    {"CounterTwice", "INSERT INTO counters SELECT * FROM counters", "twice"},
    {"MissingName", "DELETE FROM names WHERE id = 0", "a row is missing"},
    {"MissingOp", "DELETE FROM packed_ops WHERE rowid = 2", "row 2 is missing"},
    {"MissingJob", "DELETE FROM packed_jobs WHERE rowid = 1", "row 1 is missing"},
    {"NegativeId", "UPDATE sites SET stream_id = -1", "stream_id is out of range"},
    {"StrayWindow", "UPDATE windows SET trial_id = 9", "trial_id names a row that does not exist"},
    {"StraySite", "UPDATE packed_ops SET site_id = 9", "site_id names a row that does not exist"},
    {"StrayBlocks", "UPDATE packed_blocks SET op_id = 9", "op_id names a row that does not exist"},
    {"StrayJob", "UPDATE packed_ops SET job_delta = 9223372036854775807", "job that does not exist"},
    {"StrayName", "UPDATE sites SET name_id = 9", "op 0: its name does not exist"},
    {"StrayStep", "UPDATE sites SET step_name_id = 9", "op 0: its step does not exist"},
    {"StrayStream", "UPDATE sites SET stream_id = 9", "op 0: its stream does not exist"},
    {"StrayShape", "UPDATE sites SET shape_id = 9", "op 0: its shape does not exist"},
    {"StrayDevice", "UPDATE streams SET device_id = 9", "stream 0: its device does not exist"},
    {"StrayProcess", "UPDATE tasks SET process_id = 9", "task 0: its process does not exist"},
    {"StrayTrial", "UPDATE tasks SET trial_id = 9", "task 0: its trial does not exist"},
    {"StrayAlone", "UPDATE tasks SET alone_task_id = 9", "task 0: its run alone does not exist"},
    {"StrayPoint", "UPDATE trials SET point_id = 9", "trial 0: its point does not exist"},
    {"StrayTask", "UPDATE packed_jobs SET task_id = 9", "job 0: its task does not exist"},
    {"StrayHostStep", "UPDATE host_steps SET job_id = 9", "host step 0: its job does not exist"},
    {"StrayGap", "UPDATE gaps SET op_id = 9", "gap 0: its op does not exist"},
    {"JobOfAnotherTask", "UPDATE sites SET task_id = 0", "belongs to another task"},
    {"UnknownOpKind", "UPDATE sites SET kind = 4", "op 0: its kind"},
    {"UnknownDirection", "UPDATE sites SET direction = 6", "op 0: its direction"},
    {"UnknownStreamKind", "UPDATE streams SET kind = 4", "stream 0: its kind"},
    {"UnknownRelease", "UPDATE tasks SET release_kind = 5", "kind of release"},
    {"HugeDelta", "UPDATE packed_ops SET duration_ns = 9223372036854775807", "duration_ns is out of range"},
    {"DeltasAddUpTooFar", "UPDATE packed_jobs SET release_delta_ns = 1 << 61", "a time is out of range"},
    {"FarWindow", "UPDATE windows SET end_ns = (1 << 61) + 1", "window is out of range"},
    {"ReversedOp", "UPDATE packed_ops SET duration_ns = -1", "run ends before it starts"},
    {"ReversedLaunch", "UPDATE packed_ops SET call_ns = -call_ns", "launch call ends before it starts"},
    {"HalfALaunch", "UPDATE packed_ops SET call_ns = NULL", "part of its launch call"},
    {"HalfAProbe", "UPDATE packed_ops SET last_placed_delta_ns = NULL", "part of its probe"},
    {"ExecutesTooLong", "UPDATE packed_ops SET off_ns = -1", "executing time"},
    {"InfiniteDrift", "UPDATE device_clocks SET drift_ppm = 9e999", "not a finite number"},
    {"GapOutsideItsOp", "UPDATE gaps SET start_ns = 0", "not inside its op"},
    {"GapsOverlap", "UPDATE gaps SET end_ns = 4190000", "gap 1: its stretch does not come after"},
    {"OtherParameters", "UPDATE parameters SET name = 'other' WHERE point_id = 1", "point 1: its parameters"},
    {"ShortBlob", "UPDATE packed_blocks SET blocks = x'0000'", "cut short"},
    {"EndlessVarint", "UPDATE packed_blocks SET blocks = x'ffffffffffffffffffffff'", "more than 64 bits"},
    {"FarBlock", "UPDATE packed_blocks SET blocks = x'ffffffffffffffffff010000'", "a time is out of range"},
    {"FarSm", "UPDATE packed_blocks SET blocks = x'0000ffffffff7f'", "SM is out of range"},
    {"ReversedBlock", "UPDATE packed_blocks SET blocks = x'feffff7f0000'", "block ends before it starts"},
    {"QuestionIsNotJson", "UPDATE recording SET question = '{'", "question cannot be read"},
    {"DeepQuestion",
     "UPDATE recording SET question = '{\"text\":' || printf('%.99999c', '[') || printf('%.99999c', ']') || "
     "'}'",
     "question cannot be read"},
    {"UnknownMetric", "UPDATE recording SET question = replace(question, 'start_latency', 'speed')",
     "a metric"},
    {"StrayFigure", "UPDATE recording SET question = json_set(question, '$.figures[0].point', 9)",
     "figure 0: its point does not exist"},
    {"StrayExpectation",
     "UPDATE recording SET question = json_set(question, '$.expectations[0].points[0]', 9)",
     "expectation 0: its point does not exist"},
    {"LoneSubject",
     "UPDATE recording SET question = json_remove(question, '$.figures[1].measure.subjects[0]')",
     "fewer than two subjects"},
});

class ReadingDamage : public Reading, public testing::WithParamInterface<Damage> {};

TEST_P(ReadingDamage, NamesTheFileAndTheCause) {
  edit(GetParam().sql);
  EXPECT_THAT(refusal(), blames(GetParam().cause));
}
INSTANTIATE_TEST_SUITE_P(, ReadingDamage, testing::ValuesIn(damages), testing::PrintToStringParamName());

TEST_F(Reading, NeverGivesAnotherTraceForAFlippedBit) {
  const std::string whole = bytes_of(path);
  int refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    // Most of so small a file is empty pages and the text of its schema.
    if (whole[at] == 0 || at % 7 != 0) continue;
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at / 7 % 8)));
    put_bytes(path, flipped);
    if (refusal().empty()) {
      EXPECT_TRUE(read_trace(path) == sample_trace()) << "byte " << at;
    } else {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(Reading, ReportsAnEditUnlessTheChecksumsAreDropped) {
  edit("UPDATE packed_ops SET duration_ns = duration_ns + 1");
  EXPECT_THAT(refusal(), blames("table packed_ops does not match its checksum"));
  edit("DROP TABLE checksums");
  EXPECT_EQ(refusal(), "");
}

}  // namespace
}  // namespace gpuwait
