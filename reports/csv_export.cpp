#include "reports/csv_export.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <deque>
#include <fstream>
#include <system_error>

#include "reports/csv_files.hpp"
#include "trace/error.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, const std::error_code& error) {
  throw InputError(
      fmt::format("{}: cannot write: {}; choose a folder that you can write to and that has room",
                  path.string(), error.message()));
}

// A file written under another name, and removed unless it is put in place.
class DraftFile {
 public:
  explicit DraftFile(const fs::path& destination)
      : destination_(destination),
        draft_(destination.parent_path() / fmt::format(".{}.{}", destination.filename().string(), getpid())) {
  }
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile() {
    std::error_code ignored;
    fs::remove(draft_, ignored);
  }

  template <class Write>
  void write(const Write& write_to) const {
    std::error_code ignored;
    // Left to the rename, this would fail when other files had already been replaced.
    if (fs::is_directory(destination_, ignored))
      refuse(destination_, make_error_code(std::errc::is_a_directory));
    std::ofstream out;
    out.exceptions(std::ios::failbit | std::ios::badbit);
    try {
      out.open(draft_, std::ios::binary);
      write_to(out);
      out.close();
    } catch (const std::ios::failure&) {
      refuse(destination_, {errno == 0 ? EIO : errno, std::generic_category()});
    }
  }

  void put_in_place() const {
    std::error_code error;
    fs::rename(draft_, destination_, error);
    if (error) refuse(destination_, error);
  }

 private:
  fs::path destination_;
  fs::path draft_;
};

struct CsvFile {
  const char* name;
  void (*write)(std::ostream&, std::span<const Report>);
};

constexpr auto csv_files = std::to_array<CsvFile>({{"ops.csv", write_ops_csv},
                                                   {"jobs.csv", write_jobs_csv},
                                                   {"summary.csv", write_summary_csv},
                                                   {"blocks.csv", write_blocks_csv},
                                                   {"slices.csv", write_slices_csv}});

}  // namespace

void export_csv(std::span<const Report> reports, const fs::path& dir) {
  std::error_code error;
  fs::create_directories(dir, error);
  if (error) refuse(dir, error);

  std::deque<DraftFile> drafts;
  for (const CsvFile& file : csv_files) {
    drafts.emplace_back(dir / file.name).write([&](std::ostream& out) { file.write(out, reports); });
  }
  for (const DraftFile& draft : drafts) draft.put_in_place();
}

}  // namespace gpuwait
