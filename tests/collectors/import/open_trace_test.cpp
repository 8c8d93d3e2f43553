#include <sys/stat.h>

#include "collectors/import/input_file.hpp"
#include "collectors/import/refusal.hpp"
#include "tests/collectors/import/input_test.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using testing::EndsWith;

using OpenTrace = InputTest;

TEST_F(OpenTrace, ReadsEachFormatCompressedOrNot) {
  for (const std::string& bytes : {json, "\xEF\xBB\xBF\r\n" + json + "\r\n", export_bytes(), own_bytes()}) {
    const Trace plain = open_bytes(bytes);
    EXPECT_EQ(plain.ops.size(), 1U);
    for (const char* filter : filters) EXPECT_TRUE(open_bytes(compressed(bytes, filter)) == plain) << filter;
  }
}

TEST_F(OpenTrace, ReadsCompressedFilesThatWereJoined) {
  for (const char* filter : filters) {
    EXPECT_TRUE(open_bytes(compressed(json.substr(0, 30), filter) + compressed(json.substr(30), filter)) ==
                open_bytes(json))
        << filter;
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
  EXPECT_THAT(refusal_of_bytes(compressed(report)), HasSubstr("gunzip < "));
  EXPECT_THAT(refusal_of_bytes(compressed(report, "zstd")), HasSubstr("unzstd < "));
}

TEST_F(OpenTrace, HasNsysExportAReportOutOfSight) {
  install_working_nsys();
  const Trace exported = open_bytes(export_bytes());
  EXPECT_TRUE(open_bytes(compressed(report_bytes())) == exported);
  EXPECT_TRUE(open_bytes(report_bytes()) == exported);
  fs::rename(file, folder / "-run.nsys-rep");
  EXPECT_TRUE(open_trace(folder / "-run.nsys-rep") == exported);
  EXPECT_THAT(folder.entries(), testing::ElementsAre("-run.nsys-rep"));
}

TEST_F(OpenTrace, SaysWhyNsysFailed) {
  install_nsys(R"(echo half >"$5"; printf '[=10%%]\r[=20%%]\n'; echo 'The report is too new' >&2; exit 1)");
  EXPECT_THAT(refusal_of_bytes(report_bytes()),
              HasSubstr("ended with status 1. It said: The report is too new\n"));
  install_nsys("true");
  EXPECT_THAT(refusal_of_bytes(report_bytes()), HasSubstr("could not export"));
}

TEST_F(OpenTrace, NamesWhatAFileIsInstead) {
  const std::string lfs = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
  for (const auto& [bytes, what] : std::vector<std::pair<std::string, std::string>>{
           {lfs, "git lfs pull"},
           {"/annex/objects/SHA256E-s12--4d7a.json\n", "git annex get"},
           {"[[task]]\nname = 'a'\n", "a TOML file"},
           {"# A budget, for CI\n\nname = 'a'\n", "a TOML file"},
           {"\n<!DOCTYPE html>\n<html>", "an HTML page"},
           {"name,start\nk,1\n", "a CSV file"},
           {"\177ELF\2\1", "gpuwait record"},
           {std::string(5000, '\0'), "zeros"},
           {compressed(compressed(json)), "compressed twice"},
           {"[INFO] loading, please wait\n", "not a .gpuwait file, an Nsight"}}) {
    EXPECT_THAT(refusal_of_bytes(bytes), HasSubstr(what));
  }
  put_bytes(folder / "run.nsys-rep", lfs);
  EXPECT_THAT(refusal_of(folder / "run.nsys-rep"), HasSubstr("Git LFS"));
  fs::create_symlink("../.git/annex/objects/a/b", folder / "link");
  EXPECT_THAT(refusal_of(folder / "link"), HasSubstr("git annex get"));
}

TEST_F(OpenTrace, RefusesWhatIsNoFile) {
  EXPECT_THAT(refusal_of(file), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of(folder.path()), HasSubstr("a folder"));
  ASSERT_EQ(::mkfifo(file.c_str(), 0600), 0);
  EXPECT_THAT(refusal_of(file), HasSubstr("not a regular file"));
}

TEST_F(OpenTrace, RefusesForeignFiles) {
  EXPECT_THAT(refusal_of_bytes(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of_bytes(compressed("")), HasSubstr("empty"));
  EXPECT_THAT(refusal_of_bytes("some words\n"), HasSubstr("not a .gpuwait file, an Nsight"));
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
    const std::string short_by_one = bytes.substr(0, bytes.size() - 1);
    for (const std::string& cut : {bytes.substr(0, 20), short_by_one, compressed(short_by_one)})
      EXPECT_THAT(refusal_of_bytes(cut), HasSubstr("truncated"));
    for (const char* filter : filters) {
      const std::string whole = compressed(bytes, filter);
      for (const std::size_t size : {whole.size() / 2, whole.size() - 1})
        EXPECT_THAT(refusal_of_bytes(whole.substr(0, size)), HasSubstr("truncated")) << filter;
    }
  }
}

TEST_F(OpenTrace, RefusesCorruptFiles) {
  std::string database = export_bytes();
  std::string zip = compressed(database);
  zip[zip.size() - 6] ^= 1;  // in its checksum
  EXPECT_THAT(refusal_of_bytes(zip), HasSubstr("gzip data is corrupt"));
  EXPECT_THAT(refusal_of_bytes(zip + compressed(" ")), HasSubstr("gzip data is corrupt"));
  for (const std::string filter : {"xz", "bzip2"}) {
    zip = compressed(database, filter.c_str());
    zip[zip.size() / 2] ^= 1;
    EXPECT_THAT(refusal_of_bytes(zip), HasSubstr(filter + " data is corrupt"));
  }
  database.replace(database.size() / 2, 64, 64, '\xFF');
  EXPECT_THAT(refusal_of_bytes(database), HasSubstr("damaged"));
}

TEST_F(OpenTrace, UnpacksIntoAPrivateFolderAndNoFurtherThanTheLimit) {
  using namespace importing;
  constexpr std::size_t size = 3'000'000;
  put_bytes(file, compressed(std::string(size, ' ')));
  EXPECT_EQ(InputFile(file).load(size).size, size);
  EXPECT_THROW(InputFile(file).load(size - 1), Refusal);
  TemporaryFolder copies;
  const fs::path copy = InputFile(file).copy_to(copies, size);
  EXPECT_EQ(fs::file_size(copy), size);
  EXPECT_EQ(fs::status(copy.parent_path()).permissions(), fs::perms::owner_all);
  EXPECT_THROW(InputFile(file).copy_to(copies, size - 1), Refusal);
}

}  // namespace
}  // namespace gpuwait
