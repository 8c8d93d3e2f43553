// SQLite files of both kinds are only read, and nothing in or beside them is run.

#include "collectors/spool/op_names.hpp"
#include "tests/collectors/import/import_test.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

struct Kind {
  const char* name;
  std::string table;   // one that is read
  std::string column;  // of text

  friend std::ostream& operator<<(std::ostream& out, const Kind& kind) { return out << kind.name; }
};

class Untrusted : public ImportTest, public testing::WithParamInterface<Kind> {
 protected:
  Untrusted() : original(nsight(one_kernel())) {
    if (GetParam().table != "StringIds") TraceOutput(file).write(original);
  }

  [[nodiscard]] SQLite::Database editor() const { return {file, SQLite::OPEN_READWRITE}; }

  // With @ for the table and $ for its column.
  static std::string sql(std::string_view text) {
    std::string filled;
    for (const char letter : text)
      filled += letter == '@' ? GetParam().table : letter == '$' ? GetParam().column : std::string(1, letter);
    return filled;
  }

  // Opens a copy of the file and of its journal, made while a writer is at work.
  void expect_unaffected_by(const std::string& suffix) const {
    const ScratchFolder other;
    const std::string journal = bytes_of(file.string() + suffix);
    ASSERT_FALSE(journal.empty());
    put_bytes(other / "copy", bytes_of(file));
    put_bytes(other / ("copy" + suffix), journal);
    EXPECT_TRUE(open_trace(other / "copy") == original);
    EXPECT_TRUE(bytes_of(other / "copy") == bytes_of(file));
    EXPECT_TRUE(bytes_of(other / ("copy" + suffix)) == journal);
    EXPECT_EQ(other.entries().size(), 2);
  }

  Trace original;
};

TEST_P(Untrusted, NothingComputedStandsInForATable) {
  const std::string sound = bytes_of(file);
  for (const char* change :
       {"CREATE VIEW @ AS WITH RECURSIVE n(id, $) AS (SELECT 0, 'a' UNION ALL SELECT id + 1, $ FROM n) "
        "SELECT * FROM n",
        "CREATE VIRTUAL TABLE @ USING fts5(id, $)", "CREATE TABLE @ (id, $ AS (hex(zeroblob(400000000))))"}) {
    put_bytes(file, sound);
    editor().exec(sql("DROP TABLE @;") + sql(change));
    EXPECT_THAT(refusal_of(file), testing::ContainsRegex("no table|not a plain table|computed column"))
        << change;
  }
}

TEST_P(Untrusted, ViewsTriggersAndIndexesBesideTheTablesAreLeftAlone) {
  editor().exec(
      sql("CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
          "SELECT count(*) FROM n;"
          "CREATE TRIGGER trap AFTER UPDATE ON @ BEGIN SELECT * FROM endless; END;"
          "CREATE INDEX computed ON @ (hex($))"));
  const std::string before = bytes_of(file);
  EXPECT_TRUE(open_trace(file) == original);
  EXPECT_TRUE(bytes_of(file) == before);
}

TEST_P(Untrusted, AWriteAheadLogIsNeitherReadNorChanged) {
  SQLite::Database writer = editor();
  writer.exec(sql("PRAGMA journal_mode = WAL; UPDATE @ SET $ = 'changed'"));
  expect_unaffected_by("-wal");
}

TEST_P(Untrusted, AJournalIsNotRolledBack) {
  SQLite::Database writer = editor();
  writer.exec(sql("PRAGMA synchronous = OFF; BEGIN; UPDATE @ SET $ = 'changed'"));
  expect_unaffected_by("-journal");
}

TEST_P(Untrusted, PagesThatLeadToTheSameRowsAreDamage) {
  editor().exec(
      sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
          "INSERT INTO @ ($) SELECT 'padding' FROM n"));
  const auto number = [&](const std::string& query) { return editor().execAndGet(query).getUInt(); };
  const std::size_t root =
      (number(sql("SELECT rootpage FROM sqlite_schema WHERE name = '@'")) - 1) * number("PRAGMA page_size");
  std::string bytes = bytes_of(file);
  // An inner page lists its cells from byte 12 on.
  put_bytes(file, bytes.replace(root + 14, 2, bytes.substr(root + 12, 2)));
  EXPECT_THAT(refusal_of(file), HasSubstr("out of order"));
}

INSTANTIATE_TEST_SUITE_P(, Untrusted,
                         testing::Values(Kind{"Nsight", "StringIds", "value"},
                                         Kind{"Gpuwait", "names", "name"}),
                         testing::PrintToStringParamName());

using UntrustedExport = ImportTest;

TEST_F(UntrustedExport, CannotHoldMoreTextThanBytes) {
  EXPECT_THAT(
      refusal_of_database("CREATE TABLE StringIds (id);"
                          "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999) "
                          "INSERT INTO StringIds SELECT i FROM n;"
                          "ALTER TABLE StringIds ADD COLUMN value DEFAULT '" +
                          std::string(9999, 'x') + "'"),
      HasSubstr("more text than the file has bytes"));
}

// Each argument holds the one before it twice.
TEST(Demangling, LeavesANameThatWouldGrowPastItsLimit) {
  const auto doubling = [](std::string_view levels) {
    std::string name = "_Z1f1AIiiE";
    for (const char level : levels) name += std::string("S_IS") + level + "_S" + level + "_E";
    return name;
  };
  EXPECT_EQ(demangle(doubling("0")), "f(A<int, int>, A<A<int, int>, A<int, int> >)");
  const std::string huge = doubling("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  EXPECT_TRUE(demangle(huge) == huge);
}

}  // namespace
}  // namespace gpuwait
