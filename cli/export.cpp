#include <iostream>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "reports/csv_export.hpp"
#include "reports/text.hpp"

namespace gpuwait {

void export_command(const TraceArguments& traces, const std::string& csv_folder) {
  const Traces loaded(traces);
  loaded.print_warnings();
  export_csv(loaded.reports(), csv_folder);
  std::cerr << "Wrote the CSV files in " << printable(csv_folder) << '\n';
}

}  // namespace gpuwait
