#include <iostream>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "os/output_files.hpp"
#include "reports/survey/survey_report.hpp"
#include "scenarios/check/measure.hpp"
#include "scenarios/check/survey_runs.hpp"
#include "text/printable.hpp"

namespace gpuwait {

void survey_command(const std::optional<std::string>& output, int device, Format format) {
  const Device opened = open_device(device);
  const std::filesystem::path folder = output.value_or(new_output_name("survey", ""));
  make_folder(folder);

  const auto [reports, failure] = run_survey(opened, folder);
  print_warnings(reports);
  print_survey(std::cout, reports, format);
  write_survey_files(reports, folder);
  std::cerr << "Wrote survey.csv, survey.html and their traces in " << printable(folder.string()) << '\n';
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gpuwait
