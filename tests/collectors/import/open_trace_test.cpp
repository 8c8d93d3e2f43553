#include <sys/stat.h>
#include <zlib.h>

#include <cstdlib>

#include "collectors/import/input_file.hpp"
#include "collectors/import/refusal.hpp"
#include "tests/collectors/import/import_test.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;

class OpenTrace : public ImportTest {
 protected:
  void SetUp() override {
    if (const char* before = std::getenv("TMPDIR")) temporary_before = before;
    ::setenv("TMPDIR", temporary.path().c_str(), 1);
  }
  void TearDown() override {
    ::setenv("TMPDIR", temporary_before.c_str(), 1);
    EXPECT_THAT(temporary.entries(), testing::IsEmpty());
  }

  [[nodiscard]] std::string zipped(const std::string& bytes) const {
    const fs::path path = folder / "zipped";
    gzFile zip = gzopen(path.c_str(), "wb");
    gzwrite(zip, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(zip);
    return bytes_of(path);
  }
  [[nodiscard]] Trace open_bytes(const std::string& bytes) const {
    put_bytes(file, bytes);
    return open_trace(file);
  }
  [[nodiscard]] std::string export_bytes() const {
    write_database(bare_export + one_kernel());
    return bytes_of(file);
  }
  [[nodiscard]] std::string own_bytes() const {
    TraceOutput(file).write(open_bytes(json));
    return bytes_of(file);
  }

  ScratchFolder temporary;
  std::string temporary_before = "/tmp";
  std::string json =
      R"({"schemaVersion": 1, "traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 2}]})";
};

TEST_F(OpenTrace, ReadsEachFormatGzippedOrNot) {
  for (const std::string& bytes : {json, "\xEF\xBB\xBF\r\n" + json + "\r\n", export_bytes(), own_bytes()}) {
    const Trace plain = open_bytes(bytes);
    EXPECT_EQ(plain.ops.size(), 1U);
    EXPECT_TRUE(open_bytes(zipped(bytes)) == plain);
  }
}

TEST_F(OpenTrace, GoesByContentAndLeavesNothingBesideTheFile) {
  const std::string name = "a?b#c%20.nsys-rep";
  write_database(bare_export + one_kernel());
  fs::rename(file, folder / name);
  EXPECT_EQ(open_trace(folder / name).provenance.collector, "nsight");
  EXPECT_THAT(folder.entries(), testing::ElementsAre(name));
}

TEST_F(OpenTrace, AnswersAReportWithTheCommandThatExportsIt) {
  const std::string report = "NVIDIA Tegra Profiler Report 2025@3@2";
  const std::string base = folder.path().string();
  put_bytes(folder / "it's mine.nsys-rep", report);
  EXPECT_THAT(refusal_of(folder / "it's mine.nsys-rep"),
              EndsWith("nsys export --type sqlite --output '" + base + R"(/it'\''s mine.sqlite' ')" + base +
                       R"(/it'\''s mine.nsys-rep')"));
  put_bytes(folder / "old.qdrep", "binary");
  EXPECT_THAT(refusal_of(folder / "old.qdrep"), HasSubstr("nsys export --type sqlite --output "));
  EXPECT_THAT(refusal_of_bytes(report), HasSubstr("nsys export"));
  EXPECT_THAT(refusal_of_bytes(zipped(report)), HasSubstr("gunzip < "));
}

TEST_F(OpenTrace, RefusesWhatIsNoFile) {
  EXPECT_THAT(refusal_of(file), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of(folder.path()), HasSubstr("a folder"));
  ASSERT_EQ(::mkfifo(file.c_str(), 0600), 0);
  EXPECT_THAT(refusal_of(file), HasSubstr("not a regular file"));
}

TEST_F(OpenTrace, RefusesForeignFiles) {
  EXPECT_THAT(refusal_of_bytes(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of_bytes(zipped("")), HasSubstr("empty"));
  EXPECT_THAT(refusal_of_bytes("name,start\n"), HasSubstr("not a .gpuwait file, an Nsight"));
  EXPECT_THAT(refusal_of_bytes("\xFF\xFE{"), HasSubstr("UTF-16"));
  EXPECT_THAT(refusal_of_bytes(R"({"schemaVersion": 2})"), HasSubstr("JSON, but not a PyTorch"));
  EXPECT_THAT(refusal_of_bytes("[1, 2]"), HasSubstr("JSON, but not a PyTorch"));
  EXPECT_THAT(refusal_of_bytes(R"({"traceEvents": [{"ph": "X", "cat": "kernel", "ts": 1, "dur": 1}]})"),
              HasSubstr("a Chrome trace, but not"));
  EXPECT_THAT(refusal_of_database("CREATE TABLE songs (title)"), HasSubstr("an SQLite database, but not"));
  EXPECT_THAT(refusal_of_database("CREATE TABLE StringTable (value)"), HasSubstr("nvprof"));
  EXPECT_THAT(refusal_of_database(bare_export), HasSubstr("no GPU work"));
}

TEST_F(OpenTrace, RefusesTruncatedFilesByTheirOwnName) {
  for (const std::string& bytes : {json, export_bytes(), own_bytes()}) {
    const std::string zip = zipped(bytes);
    for (const std::string& cut :
         {bytes.substr(0, 20), bytes.substr(0, bytes.size() - 1), zip.substr(0, zip.size() / 2),
          zip.substr(0, zip.size() - 1), zipped(bytes.substr(0, bytes.size() - 1))}) {
      EXPECT_THAT(refusal_of_bytes(cut), HasSubstr("truncated"));
    }
  }
}

TEST_F(OpenTrace, RefusesCorruptFiles) {
  std::string database = export_bytes();
  std::string zip = zipped(database);
  zip[zip.size() - 6] ^= 1;  // in its checksum
  EXPECT_THAT(refusal_of_bytes(zip), HasSubstr("gzip data is corrupt"));
  database.replace(database.size() / 2, 64, 64, '\xFF');
  EXPECT_THAT(refusal_of_bytes(database), HasSubstr("damaged"));
}

TEST_F(OpenTrace, UnzipsIntoAPrivateFileAndNoFurtherThanTheLimit) {
  using namespace importing;
  constexpr std::size_t size = 3'000'000;
  put_bytes(file, zipped(std::string(size, ' ')));
  EXPECT_EQ(InputFile(file).load(size).size, size);
  EXPECT_THROW(InputFile(file).load(size - 1), Refusal);
  const TemporaryFile copy;
  EXPECT_EQ(fs::status(copy.path()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THROW(InputFile(file).copy_to(copy, size - 1), Refusal);
}

}  // namespace
}  // namespace gpuwait
