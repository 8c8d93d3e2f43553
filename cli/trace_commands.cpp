#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "cli/commands.hpp"
#include "collectors/import/open_trace.hpp"
#include "os/output_files.hpp"
#include "reports/csv/csv_export.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/html/trace_page.hpp"
#include "reports/perfetto/events.hpp"
#include "reports/summary/summary_report.hpp"
#include "reports/warnings.hpp"
#include "scenarios/stand_in/stand_in.hpp"
#include "text/error.hpp"
#include "text/pattern.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace {

std::vector<Report> open_reports(const TraceArguments& arguments, std::size_t most_ops = SIZE_MAX) {
  std::vector<NamedTrace> traces = open_traces(arguments.paths, Merge::all, most_ops);
  require_ranges(arguments.ranges, traces);
  std::vector<Report> reports;
  reports.reserve(traces.size());
  for (auto& [name, trace] : traces) reports.emplace_back(name, std::move(trace), arguments.ranges);
  return reports;
}

// pip and conda install matplotlib for the Python of gpuwait's own environment, which need not be activated.
std::string python_for_plot(const std::filesystem::path& programs) {
  namespace fs = std::filesystem;
  if (const char* chosen = std::getenv("GPUWAIT_PYTHON"); chosen != nullptr && *chosen != '\0') return chosen;
  const fs::path prefix = programs.parent_path();
  std::error_code absent;
  const bool is_environment =
      fs::exists(prefix / "pyvenv.cfg", absent) || fs::exists(prefix / "conda-meta", absent);
  return is_environment && fs::exists(programs / "python3", absent) ? programs / "python3" : "python3";
}

}  // namespace

void print_warnings(std::span<const Report> reports) {
  for (const Report& report : reports) {
    for (const std::string& warning : warnings_of(report))
      std::cerr << paragraph(report.path + ": " + warning, 2);
  }
}

void summary_command(const TraceArguments& traces, Format format, bool all_metrics) {
  const std::vector<Report> reports = open_reports(traces);
  if (format == Format::csv) print_warnings(reports);
  print_summaries(std::cout, reports, format, all_metrics);
}

void explain_command(const TraceArguments& traces, const ExplainArguments& arguments, Format format) {
  Selection selection{.task = arguments.task,
                      .in_ranges = !traces.ranges.empty(),
                      .top = arguments.top,
                      .with_tables = arguments.all};
  if (arguments.kernel) selection.name = Pattern(*arguments.kernel, "--kernel");
  const std::vector<Report> reports =
      open_reports(traces, format == Format::csv ? SIZE_MAX : most_ops_of_ranks);
  if (format == Format::csv) print_warnings(reports);
  print_explanations(std::cout, reports, selection, format);
}

void export_command(const TraceArguments& traces, const ExportArguments& outputs) {
  if (!outputs.csv && !outputs.perfetto && !outputs.html && !outputs.scenario)
    throw InputError(
        "export needs at least one of --csv DIR, --perfetto FILE, --html FILE and --scenario FILE");
  const std::vector<Report> reports = open_reports(traces);
  print_warnings(reports);

  if (outputs.csv) make_folder(*outputs.csv);  // which may be where the other files go
  OutputFiles files(traces.paths);
  files.add("--perfetto", outputs.perfetto, [&](std::ostream& out) { write_perfetto(out, reports); });
  files.add("--html", outputs.html, [&](std::ostream& out) { write_trace_page(out, reports); });
  if (outputs.scenario && reports.size() > 1)
    throw InputError("--scenario takes one trace, or several that were recorded at the same time");
  files.add("--scenario", outputs.scenario,
            [&](std::ostream& out) { out << stand_in_scenario(*reports.front().analysis); });
  files.write([&] {
    if (outputs.csv) export_csv(reports, *outputs.csv);
  });
  if (outputs.csv) std::cerr << "Wrote the CSV files in " << printable(*outputs.csv) << '\n';
}

void plot_command(const std::string& csv_folder, const std::optional<std::string>& output) {
  namespace fs = std::filesystem;
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path script = (programs / GPUWAIT_PLOT).lexically_normal();
  if (!fs::exists(script))
    throw RunError(script.string() + " is missing; install gpuwait again, with its share folder");
  const std::string python = python_for_plot(programs);
  const std::string output_option = "--output=" + output.value_or(csv_folder);
  // -B keeps Python's caches out of the installed folder.
  execlp(python.c_str(), python.c_str(), "-B", script.c_str(), output_option.c_str(), "--",
         csv_folder.c_str(), nullptr);
  throw InputError(fmt::format(
      "{}: {}. plot needs Python 3 with matplotlib. Name such a Python in GPUWAIT_PYTHON, or run one of:\n"
      "  conda install -c conda-forge matplotlib-base\n"
      "  sudo apt install python3-matplotlib\n"
      "  pip install matplotlib",
      python, std::strerror(errno)));
}

}  // namespace gpuwait
