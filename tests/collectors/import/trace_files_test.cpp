#include "collectors/import/trace_files.hpp"

#include "tests/collectors/import/input_test.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class FoldersAndArchives : public InputTest {
 protected:
  static std::vector<NamedTrace> opened(const fs::path& path) {
    return open_traces(std::array{path.string()}, Merge::all);
  }

  // Without the path in front.
  static std::vector<std::string> names_in(const fs::path& path) {
    TemporaryFolder copies;
    std::vector<std::string> names;
    for (const importing::TraceFile& each :
         importing::trace_files_at(std::array{path.string()}, copies).files)
      names.push_back(each.name.substr(path.native().size() + 1));
    return names;
  }

  [[nodiscard]] fs::path folder_of(const std::vector<Member>& members) const {
    fs::remove_all(folder / "logs");
    for (const Member& member : members) {
      fs::create_directories((folder / "logs" / member.name).parent_path());
      put_bytes(folder / "logs" / member.name, member.bytes);
    }
    return folder / "logs";
  }
  [[nodiscard]] fs::path file_of(const std::string& bytes) const {
    put_bytes(file, bytes);
    return file;
  }

  static std::string refusal_at(const fs::path& path) {
    try {
      opened(path);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith(path.string()));
      return error.what();
    }
    return "it was accepted";
  }
};

TEST_F(FoldersAndArchives, GiveTheSameTracesAsThePlainFiles) {
  const std::vector<Trace> plain{open_bytes(json), open_bytes(export_bytes()), open_bytes(own_bytes())};
  const std::vector<Member> members{{"run/c.gpuwait", own_bytes()},
                                    {"run/notes.txt", "words"},
                                    {"run/b.sqlite.zst", compressed(export_bytes(), "zstd")},
                                    {"run/a.json.gz", compressed(json)}};
  const auto expect_plain = [&](const fs::path& path) {
    const std::vector<NamedTrace> traces = opened(path);
    ASSERT_EQ(traces.size(), plain.size());
    EXPECT_EQ(traces[0].name, path / "run/a.json.gz");
    EXPECT_TRUE(std::ranges::equal(traces, plain, {}, &NamedTrace::trace));
  };
  expect_plain(folder_of(members));
  for (const char* format : {"zip", "gnutar", "pax"}) expect_plain(file_of(packed(members, format)));
  for (const char* filter : filters) expect_plain(file_of(packed(members, "gnutar", filter)));
  expect_plain(file_of(compressed(packed(members, "zip"))));
}

TEST_F(FoldersAndArchives, AFolderIsSearchedFurtherOnlyIfNoTraceLiesInIt) {
  EXPECT_THAT(names_in(folder_of({{"a.json", json}, {"old/b.json", json}, {".c.json", json}})),
              ElementsAre("a.json"));
  EXPECT_THAT(names_in(folder_of({{"config.json", "{}"}, {"x/y/b.json", json}, {".cache/c.json", json}})),
              ElementsAre("config.json", "x/y/b.json"));
  EXPECT_THAT(refusal_at(folder_of({{"x/notes.txt", json}})), HasSubstr("a folder with no .gpuwait"));
}

TEST_F(FoldersAndArchives, OtherJsonIsSkippedAndDamagedJsonIsNot) {
  const std::vector<Member> members{{"config.json", R"({"lr": 1})"}, {"trace.json", json}};
  for (const fs::path& path : {folder_of(members), file_of(packed(members, "zip"))}) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(opened(path).size(), 1U);
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                HasSubstr("skipped " + (path / "config.json").string()));
  }
  EXPECT_THAT(refusal_at(folder_of({members[0]})), HasSubstr("there is no trace in it"));
  EXPECT_THAT(refusal_at(file_of(packed({{"cut.json", json.substr(0, 40)}, members[1]}, "zip"))),
              HasSubstr("/cut.json: the file is damaged"));
}

TEST_F(FoldersAndArchives, AReportIsTakenUnlessItsExportIsThereOrNsysIsMissing) {
  const std::vector<Member> members{
      {"a.nsys-rep", report_bytes()}, {"a.sqlite", export_bytes()}, {"b.nsys-rep", report_bytes()}};
  EXPECT_THAT(names_in(folder_of(members)), ElementsAre("a.sqlite"));
  EXPECT_THAT(refusal_at(folder_of({members[2]})), HasSubstr("nsys export"));
  EXPECT_THAT(refusal_at(file_of(packed({members[2]}, "zip"))), HasSubstr("save it as a file"));
  install_working_nsys();
  EXPECT_THAT(names_in(folder_of(members)), ElementsAre("a.sqlite", "b.nsys-rep"));
  const Trace exported = open_bytes(export_bytes());
  EXPECT_TRUE(opened(file_of(packed({members[2]}, "zip"))).at(0).trace == exported);
}

TEST_F(FoldersAndArchives, AMembersNameIsNeverAPathAndLinksAreSkipped) {
  put_bytes(folder / "outside.json", json);
  const std::vector<Member> members{{"../../up.json", json},
                                    {folder / "absolute.json", json},
                                    {"link.json", "", folder / "outside.json"},
                                    {"__MACOSX/a.json", "fork"},
                                    {"./._a.json", "fork"}};
  for (const char* format : {"zip", "gnutar"}) {
    EXPECT_THAT(names_in(file_of(packed(members, format))),
                ElementsAre("../../up.json", (folder / "absolute.json").relative_path()));
    EXPECT_THAT(folder.entries(), testing::UnorderedElementsAre("outside.json", "trace"));
  }
}

TEST_F(FoldersAndArchives, NamesNeedNotBeAscii) {
  const std::string name = "größe/速度.json";
  std::string zip = packed({{name, json}}, "zip");
  EXPECT_THAT(names_in(file_of(zip)), ElementsAre(name));
  // Most programs mark such a name as UTF-8, with a flag in both of the member's headers.
  zip[7] |= 8;
  zip[zip.find("PK\1\2") + 9] |= 8;
  EXPECT_THAT(names_in(file_of(zip)), ElementsAre(name));
  EXPECT_THAT(names_in(file_of(packed({{name, json}}, "gnutar"))), ElementsAre(name));
}

TEST_F(FoldersAndArchives, ABadArchiveIsRefused) {
  const std::vector<Member> members{{"a.json", json}, {"b.sqlite", export_bytes()}};
  for (const std::string& whole :
       {packed(members, "zip"), packed(members, "gnutar"), packed(members, "gnutar", "gzip")})
    EXPECT_THAT(refusal_at(file_of(whole.substr(0, whole.size() / 2))), HasSubstr("truncated"));

  std::string zip = packed(members, "zip", nullptr, "compression=store");
  zip[zip.find("\"dur\": 2") + 7] = '3';
  EXPECT_THAT(refusal_at(file_of(zip)), HasSubstr("zip data is corrupt"));
  // The checksum lies far behind the last member.
  std::string tar = compressed(packed(members, "gnutar") + std::string(1 << 20, '\0'));
  tar[tar.size() - 6] ^= 1;
  EXPECT_THAT(refusal_at(file_of(tar)), HasSubstr("gzip data is corrupt"));

  EXPECT_THAT(refusal_at(file_of(packed(members, "zip", nullptr, "encryption=zipcrypt"))),
              HasSubstr("password"));
  EXPECT_THAT(refusal_at(file_of(packed({{"inner.tar.gz", tar}}, "zip"))), HasSubstr("such as inner.tar.gz"));
}

TEST_F(FoldersAndArchives, AnEmptyZipIsNotCalledTruncated) {
  EXPECT_THAT(refusal_at(file_of(packed({}, "zip"))), HasSubstr("this archive is empty"));
}

TEST_F(FoldersAndArchives, ATarThatBreaksOffBetweenMembersIsRefused) {
  std::string tar = packed({{"a.json", json}, {"b.json", json}}, "gnutar");
  const std::size_t second = tar.find("b.json");
  EXPECT_THAT(refusal_at(file_of(tar.substr(0, second))), HasSubstr("lacks its end"));
  EXPECT_THAT(refusal_at(file_of(compressed(tar.substr(0, second)))), HasSubstr("lacks its end"));
  EXPECT_THAT(refusal_at(file_of(tar.replace(second, 512, 512, '\0'))), HasSubstr("lacks its end"));
}

TEST_F(FoldersAndArchives, ALinkWithATracesNameIsSkippedAloud) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(opened(file_of(packed({{"a.json", json}, {"b.json", "", "elsewhere"}}, "gnutar"))).size(), 1U);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("b.json"));
}

TEST_F(FoldersAndArchives, RunsOfDifferentTimesAreMergedAloud) {
  const auto recording = [](const std::string& name) {
    return Member{name + ".gpuwait.gz",
                  bytes_of(GPUWAIT_SOURCE "/tests/recordings/whatif/" + name + ".gpuwait.gz")};
  };
  testing::internal::CaptureStderr();
  EXPECT_EQ(opened(folder_of({recording("pin"), recording("pin-fixed")})).size(), 1U);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("2 recordings"));
}

TEST_F(FoldersAndArchives, TheMembersShareOneLimitOnGrowth) {
  const std::string large = json + std::string(std::size_t{33} << 20, ' ');
  const std::string small = compressed(large, "zstd");
  EXPECT_EQ(opened(file_of(packed({{"a.json.zst", small}}, "zip"))).size(), 1U);
  for (const std::string& archive : {packed({{"a.json.zst", small}, {"b.json.zst", small}}, "zip"),
                                     packed({{"a.txt", large}, {"b.txt", large}}, "gnutar", "zstd")})
    EXPECT_THAT(refusal_at(file_of(archive)), HasSubstr("more than 200 times its size"));
}

}  // namespace
}  // namespace gpuwait
