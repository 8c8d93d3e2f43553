#include <fmt/core.h>

#include <iostream>

#include "analysis/survey/survey.hpp"
#include "cli/commands.hpp"
#include "cli/measure.hpp"
#include "cli/output_name.hpp"
#include "cli/traces.hpp"
#include "os/draft_file.hpp"
#include "os/interruption.hpp"
#include "reports/survey/survey_report.hpp"
#include "scenarios/library.hpp"
#include "text/printable.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {

void survey_command(const std::optional<std::string>& output, int device, Format format) {
  const Device opened = open_device(device);
  const std::filesystem::path folder = output.value_or(new_output_name("survey", ""));
  make_folder(folder);

  std::vector<Report> reports;
  std::exception_ptr failure;
  for (std::size_t done = 0; const BuiltIn& experiment : survey_scenarios()) {
    const ScenarioInput input{.path = std::string(experiment.name), .text = std::string(experiment.text)};
    const Scenario scenario = load_scenario(input);
    const std::string& name = scenario.source.name;
    const std::filesystem::path path = folder / (name + ".gpuwait");
    const TraceOutput file(path);
    std::cerr << fmt::format("survey: {} of {}: {}\n", ++done, survey_scenarios().size(), name);
    RunResult result = measure(input, scenario, opened, survey_needs_cupti(name), ShowProgress::no);
    check_interruption();
    if (result.failure) failure = result.failure;
    file.write(result.trace);
    reports.emplace_back(path, std::move(result.trace));
  }

  print_warnings(reports);
  print_survey(std::cout, reports, format);
  write_survey_files(reports, folder);
  std::cerr << "Wrote survey.csv, survey.html and their traces in " << printable(folder.string()) << '\n';
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gpuwait
