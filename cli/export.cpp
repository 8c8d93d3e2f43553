#include <iostream>

#include "cli/commands.hpp"
#include "cli/output_files.hpp"
#include "cli/traces.hpp"
#include "reports/csv_export.hpp"
#include "reports/html/trace_page.hpp"
#include "reports/perfetto/events.hpp"
#include "reports/text.hpp"
#include "trace/error.hpp"

namespace gpuwait {

void export_command(const TraceArguments& traces, const ExportArguments& outputs) {
  if (!outputs.csv && !outputs.perfetto && !outputs.html)
    throw InputError("export needs at least one of --csv DIR, --perfetto FILE and --html FILE");
  const Traces loaded(traces);
  loaded.print_warnings();

  if (outputs.csv) make_folder(*outputs.csv);  // which may be where the other files go
  OutputFiles files(traces.paths);
  files.add("--perfetto", outputs.perfetto,
            [&](std::ostream& out) { write_perfetto(out, loaded.reports()); });
  files.add("--html", outputs.html, [&](std::ostream& out) { write_trace_page(out, loaded.reports()); });
  files.write([&] {
    if (outputs.csv) export_csv(loaded.reports(), *outputs.csv);
  });
  if (outputs.csv) std::cerr << "Wrote the CSV files in " << printable(*outputs.csv) << '\n';
}

}  // namespace gpuwait
