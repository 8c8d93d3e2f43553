#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <cstdlib>
#include <optional>

#include "tests/collectors/import/import_test.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {

// Sets an environment variable for as long as it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    ::setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { before_ ? ::setenv(name_, before_->c_str(), 1) : ::unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

struct Member {
  std::string name;
  std::string bytes;
  std::string link;  // makes it a symbolic link
};

// Makes traces in each form. No nsys is on the PATH, and no temporary file may be left.
class InputTest : public ImportTest {
 protected:
  void TearDown() override { EXPECT_THAT(temporary.entries(), testing::IsEmpty()); }

  // `format` and `filter` are libarchive's names.
  static std::string packed(const std::vector<Member>& members, const char* format,
                            const char* filter = nullptr, const char* options = "") {
    const ScratchFolder place;
    archive* const writer = archive_write_new();
    EXPECT_EQ(archive_write_set_format_by_name(writer, format), ARCHIVE_OK);
    if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
    EXPECT_EQ(archive_write_set_options(writer, options), ARCHIVE_OK);
    archive_write_set_passphrase(writer, "secret");
    archive_write_open_filename(writer, (place / "packed").c_str());
    for (const Member& member : members) {
      archive_entry* const entry = archive_entry_new();
      archive_entry_set_pathname(entry, member.name.c_str());
      archive_entry_set_filetype(entry, member.link.empty() ? AE_IFREG : AE_IFLNK);
      if (!member.link.empty()) archive_entry_set_symlink(entry, member.link.c_str());
      archive_entry_set_size(entry, std::ssize(member.bytes));
      archive_write_header(writer, entry);
      archive_write_data(writer, member.bytes.data(), member.bytes.size());
      archive_entry_free(entry);
    }
    archive_write_free(writer);
    return bytes_of(place / "packed");
  }
  static std::string compressed(const std::string& bytes, const char* filter = "gzip") {
    return packed({{"trace", bytes}}, "raw", filter);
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

  // A stand-in, which runs `script` with the output in $5 and the report in $6.
  void install_nsys(const std::string& script) const {
    put_bytes(programs / "nsys",
              "#!/bin/sh\nPATH=/usr/bin:/bin\n"
              "[ \"$1 $2 $3 $4\" = 'export --type sqlite --output' ] || exit 9\n" +
                  script);
    std::filesystem::permissions(programs / "nsys", std::filesystem::perms::owner_all);
  }
  // Its reports are an export behind one line of text.
  void install_working_nsys() const {
    install_nsys(R"(case $6 in /*.nsys-rep) tail -n +2 "$6" >"$5" ;; *) exit 8 ;; esac)");
  }
  [[nodiscard]] std::string report_bytes() const { return "NVIDIA Tegra Profiler Report\n" + export_bytes(); }

  static constexpr std::array filters{"gzip", "zstd", "xz", "bzip2"};

  ScratchFolder temporary;
  ScratchFolder programs;
  ScopedVariable temporary_variable{"TMPDIR", temporary.path()};
  ScopedVariable path_variable{"PATH", programs.path()};
  std::string json =
      R"({"schemaVersion": 1, "traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 2}]})";
};

}  // namespace gpuwait
