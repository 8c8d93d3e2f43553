#include <iostream>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "os/output_files.hpp"
#include "reports/csv/csv_export.hpp"
#include "reports/html/trace_page.hpp"
#include "reports/perfetto/events.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"

namespace gpuwait {

void export_command(const TraceArguments& traces, const ExportArguments& outputs) {
  if (!outputs.csv && !outputs.perfetto && !outputs.html)
    throw InputError("export needs at least one of --csv DIR, --perfetto FILE and --html FILE");
  const std::vector<Report> reports = open_reports(traces);
  print_warnings(reports);

  if (outputs.csv) make_folder(*outputs.csv);  // which may be where the other files go
  OutputFiles files(traces.paths);
  files.add("--perfetto", outputs.perfetto, [&](std::ostream& out) { write_perfetto(out, reports); });
  files.add("--html", outputs.html, [&](std::ostream& out) { write_trace_page(out, reports); });
  files.write([&] {
    if (outputs.csv) export_csv(reports, *outputs.csv);
  });
  if (outputs.csv) std::cerr << "Wrote the CSV files in " << printable(*outputs.csv) << '\n';
}

}  // namespace gpuwait
