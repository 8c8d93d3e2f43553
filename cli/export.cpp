#include <fmt/core.h>

#include <deque>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "reports/csv_export.hpp"
#include "reports/draft_file.hpp"
#include "reports/html/trace_page.hpp"
#include "reports/perfetto/events.hpp"
#include "reports/text.hpp"
#include "trace/error.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;

struct OutputFile {
  std::string flag;
  std::string path;
  void (*write)(std::ostream&, std::span<const Report>);
};

// With links followed, so that it is the file that is replaced and not the link.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : target;
}

std::vector<OutputFile> files_of(const ExportArguments& outputs, std::vector<std::string> taken) {
  std::vector<OutputFile> files;
  if (outputs.perfetto) files.push_back({"--perfetto", *outputs.perfetto, write_perfetto});
  if (outputs.html) files.push_back({"--html", *outputs.html, write_trace_page});
  for (const OutputFile& file : files) {
    std::error_code ignored;
    if (file.path.empty() || fs::is_other(file.path, ignored))
      throw InputError(fmt::format("{} {}: name an ordinary file", file.flag, file.path));
    for (const std::string& other : taken) {
      if (resolved(other) != resolved(file.path)) continue;
      throw InputError(
          fmt::format("{} {}: this command already reads or writes that file; choose another name", file.flag,
                      file.path));
    }
    taken.push_back(file.path);
  }
  return files;
}

}  // namespace

void export_command(const TraceArguments& traces, const ExportArguments& outputs) {
  const std::vector<OutputFile> files = files_of(outputs, traces.paths);
  if (files.empty() && !outputs.csv)
    throw InputError("export needs at least one of --csv DIR, --perfetto FILE and --html FILE");
  const Traces loaded(traces);
  loaded.print_warnings();

  if (outputs.csv) make_folder(*outputs.csv);  // which may be where the other files go
  std::deque<DraftFile> drafts;
  for (const OutputFile& file : files)
    drafts.emplace_back(resolved(file.path)).write([&](std::ostream& out) {
      file.write(out, loaded.reports());
    });
  if (outputs.csv) export_csv(loaded.reports(), *outputs.csv);
  for (const DraftFile& draft : drafts) draft.put_in_place();

  if (outputs.csv) std::cerr << "Wrote the CSV files in " << printable(*outputs.csv) << '\n';
  for (const OutputFile& file : files) std::cerr << "Wrote " << printable(file.path) << '\n';
}

}  // namespace gpuwait
