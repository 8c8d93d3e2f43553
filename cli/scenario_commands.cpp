#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "cli/commands.hpp"
#include "os/output_files.hpp"
#include "os/standard_streams.hpp"
#include "reports/document/table.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/summary/summary_report.hpp"
#include "reports/survey/survey_report.hpp"
#include "scenarios/check/machine_check.hpp"
#include "scenarios/check/measure.hpp"
#include "scenarios/check/plan_table.hpp"
#include "scenarios/loader.hpp"
#include "scenarios/plan/plan.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

std::optional<Device> device_if_any(int ordinal) {
  try {
    return open_device(ordinal);
  } catch (const RunError& error) {
    std::cerr << paragraph(fmt::format("Sizes were not checked against a GPU ({}).", error.what()));
    return std::nullopt;
  }
}

}  // namespace

void list_command(Format format) {
  TextTable table{.header = {"name", "question"}};
  for (const BuiltIn& scenario : library_scenarios()) {
    const std::string name(scenario.name);
    table.rows.push_back({name, load_scenario(find_scenario(name)).question.text});
  }
  print_table(std::cout, table, format);
}

void show_command(const std::string& name) {
  const std::string text = find_scenario(name).text;
  std::cout << printable_lines(text);
  if (text.find("[[answer]]") != std::string::npos) {
    std::cout << "\n# The [[answer]] sentences describe the mix as it stands. If you change it, reword or "
                 "remove them.\n";
  }
}

void dry_run_command(const RunArguments& arguments) {
  Scenario scenario = load_scenario(arguments.input());
  const std::optional<Device> device = device_if_any(arguments.device);
  if (device) fit_to_device(scenario, *device);
  const TextTable table = plan_table(scenario, device);
  if (arguments.format == Format::table) {
    std::cout << paragraph(fmt::format("{}: {}, seed {}. Nothing was run.", scenario.source.name,
                                       counted(std::ssize(scenario.mixes), "point"), scenario.source.seed))
              << '\n';
  }
  print_table(std::cout, table, arguments.format);
}

void run_command(const RunArguments& arguments) {
  const ScenarioInput input = arguments.input();
  Scenario scenario = load_runnable(input, arguments.cupti);
  const std::string path = arguments.output.value_or(new_output_name(scenario.source.name, ".gpuwait"));
  if (std::error_code absent; std::filesystem::equivalent(path, arguments.scenario, absent)) {
    throw InputError(path + ": -o names the scenario file itself; choose another name for the trace");
  }
  const TraceOutput output(path);
  const Device device = open_device(arguments.device);

  RunResult result = measure(input, std::move(scenario), device, arguments.cupti, ShowProgress::yes);
  if (result.failure && result.trace.trials.empty()) {
    std::cerr << "No point finished, so no trace was written.\n";
    std::rethrow_exception(result.failure);
  }
  // If the disk is full, the results are still worth printing.
  try {
    output.write(result.trace);
    std::cerr << "Wrote " << (is_standard_stream(path) ? "the trace to standard output" : printable(path))
              << (result.failure ? ", marked as partial\n" : "\n");
  } catch (const RunError&) {
    result.failure = std::current_exception();
  }
  const std::array reports{Report(output_name(path), std::move(result.trace))};
  if (arguments.format == Format::csv) print_warnings(reports);
  print_summaries(std::cout, reports, arguments.format, arguments.all_metrics);
  if (arguments.format == Format::table && !reports.front().trace().ops.empty()) {
    std::cout << '\n'
              << paragraph("Top finding: " + Explanation({.report = reports.data()}, {}).top_finding());
  }
  if (result.failure) std::rethrow_exception(result.failure);
}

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

void doctor_command(int device, Format format) {
  constexpr std::array status_names{"ok", "warning", "problem"};
  const std::vector<MachineFinding> findings = check_machine(device);
  TextTable table{.header = {"check", "status", "finding"}};
  for (const auto& [check, status, text] : findings)
    table.rows.push_back({check, status_names.at(index_of(status)), text});
  print_table(std::cout, table, format);
  if (std::ranges::count(findings, MachineFinding::Status::problem, &MachineFinding::status) > 0)
    throw RunError("gpuwait cannot run a scenario on this machine. It can still read traces.");
}

}  // namespace gpuwait
