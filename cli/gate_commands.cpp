#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "os/child_process.hpp"
#include "os/output_files.hpp"
#include "os/standard_streams.hpp"
#include "reports/gate/gate_report.hpp"
#include "scenarios/budget_loader.hpp"
#include "scenarios/check/gate_runs.hpp"
#include "scenarios/check/measure.hpp"
#include "scenarios/load/quantity.hpp"
#include "scenarios/loader.hpp"
#include "text/error.hpp"
#include "text/pattern.hpp"
#include "text/printable.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

// Each word is a percentage or a time, and replaces that part of the default.
Tolerance tolerance_option(const std::vector<std::string>& words) {
  Tolerance tolerance;
  for (const std::string& word : words) {
    const std::optional<Quantity> quantity = parse_quantity(word);
    if (!quantity || quantity->number < 0 || (quantity->unit != "%" && !in_nanoseconds(*quantity)))
      throw InputError("--tolerance " + word + ": write a percentage or a time, such as 20% or 10us");
    if (quantity->unit == "%") {
      tolerance.share = quantity->number / 100;
    } else {
      tolerance.time = time_option("--tolerance", word);
    }
  }
  if (tolerance.share == 0 && tolerance.time == Nanos{})
    throw InputError(
        "--tolerance: with none at all, nothing could pass; give a percentage or a time above zero");
  return tolerance;
}

Demands demands_of(const GateArguments& arguments) {
  Demands demands{.tolerance = tolerance_option(arguments.tolerance), .tasks = arguments.tasks};
  for (const std::string& path : arguments.budgets)
    std::ranges::move(load_budgets(path), std::back_inserter(demands.budgets));
  for (const std::string& text : arguments.kernels) {
    std::ignore = Pattern(text, "--kernel");
    demands.selectors.push_back({Selector::Kind::pattern, text});
  }
  for (const std::string& name : arguments.ranges) demands.selectors.push_back({Selector::Kind::range, name});
  return demands;
}

void print_gate_report(const GateReport& report, const std::vector<Section>& sections,
                       const GateArguments& arguments) {
  if (arguments.format == "markdown") {
    write_markdown(std::cout, sections);
  } else if (arguments.format == "json") {
    write_gate_json(std::cout, report);
  } else if (arguments.format == "table") {
    print_sections(std::cout, sections);
  } else {
    write_gate_csv(std::cout, report);
    for (const std::string& caution : sections.front().paragraphs) std::cerr << paragraph(caution, 2);
  }
}

// A word that names no file may be a misspelt built-in scenario, which the scenario's loader can tell.
bool is_scenario(const std::string& subject) {
  if (is_standard_stream(subject)) return false;
  const std::filesystem::path path(subject);
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  std::error_code ignored;
  return extension == ".toml" || std::ranges::count(library_scenarios(), subject, &BuiltIn::name) > 0 ||
         (extension.empty() && !std::filesystem::exists(path, ignored));
}

// -- also ends the options before a scenario or traces. A file that cannot be run is one of those.
void tell_program_from_files(GateArguments& arguments) {
  std::vector<std::string>& words = arguments.record.command;
  if (words.empty()) return;
  const std::filesystem::path first = words.front();
  std::error_code ignored;
  const bool is_runnable = first.has_parent_path() ? access(first.c_str(), X_OK) == 0 &&
                                                         !std::filesystem::is_directory(first, ignored)
                                                   : find_program(first).has_value();
  const bool is_data =
      is_standard_stream(first) || first.extension() == ".gpuwait" || first.extension() == ".toml";
  if (is_runnable && !is_data) return;
  if (!std::filesystem::exists(first, ignored) && !is_data &&
      std::ranges::count(library_scenarios(), words.front(), &BuiltIn::name) == 0)
    throw InputError(words.front() + ": there is no such program or file");
  std::ranges::move(std::exchange(words, {}), std::back_inserter(arguments.subjects));
}

std::vector<std::string> input_names(std::vector<std::string> paths) {
  std::ranges::transform(paths, paths.begin(), input_name);
  return paths;
}

void require_criteria(const Question& question, const GateArguments& arguments, const std::string& subject) {
  if (!question.expectations.empty() || !arguments.budgets.empty() || !arguments.baselines.empty()) return;
  throw InputError(subject +
                   ": there is nothing to check it against; give --budget FILE or --baseline TRACE, or put "
                   "[[expect]] tables in the scenario");
}

void check_traces(GateReport& report, const GateArguments& arguments, const Demands& demands, RunSet checked,
                  RunSet baseline) {
  require_criteria(checked.front().trace().question, arguments, report.subject);
  report.traces = input_names(arguments.subjects);
  report.runs = static_cast<int>(checked.size());
  report.judgement = judge_runs(demands, checked, baseline);
}

std::vector<std::string> words_for_record(const RecordArguments& record) {
  std::vector<std::string> words;
  for (const auto& [flag, time] : {std::pair{"--delay", record.delay}, {"--duration", record.duration}}) {
    if (!time) continue;
    std::ignore = time_option(flag, *time);
    words.insert(words.end(), {flag, *time});
  }
  if (record.light) words.emplace_back("--light");
  if (record.no_stacks) words.emplace_back("--no-stacks");
  words.emplace_back("--");
  words.insert(words.end(), record.command.begin(), record.command.end());
  return words;
}

// Returns what broke a run, if anything did. The report is then of the runs that there are.
std::exception_ptr check_by_running(GateReport& report, const RunArguments& run,
                                    const GateArguments& arguments, const Demands& demands, GateRuns& checked,
                                    RunSet baseline) {
  const bool of_program = !arguments.record.command.empty();
  const Nanos max_time = time_option("--max-time", arguments.max_time.value_or(of_program ? "5min" : "30s"));
  ScenarioInput input;
  Scenario first;
  if (!of_program) {
    input = find_scenario(report.subject);
    input.overrides = run.overrides;
    first = load_runnable(input, run.cupti);
  }
  require_criteria(first.question, arguments, report.subject);
  report.subject = of_program ? std::filesystem::path(report.subject).filename().string() : first.source.name;
  const std::string path = run.output.value_or(new_output_name(report.subject, ".gpuwait"));
  const TraceOutput output(path);

  const Runner runner = of_program
                            ? program_runner(words_for_record(arguments.record), report.subject,
                                             std::filesystem::absolute(path))
                            : scenario_runner(input, first.source.seed, open_device(run.device), run.cupti);
  auto [judgement, failure] = judge_repeatedly(runner, max_time, demands, checked, baseline);
  report.judgement = std::move(judgement);
  report.runs = static_cast<int>(checked.runs().size());
  if (!run.output && report.judgement.standing.outcome == Outcome::pass) return failure;
  // If the disk is full, the verdict is still worth printing.
  try {
    output.write(checked.runs()[report.judgement.worst_run].trace());
  } catch (const RunError&) {
    return std::current_exception();
  }
  report.traces = {output_name(path)};
  report.saved = true;
  return failure;
}

void refuse_stray_options(const RunArguments& run, const GateArguments& arguments, bool of_scenario) {
  const RecordArguments& record = arguments.record;
  const bool of_program = !record.command.empty();
  if (of_program != arguments.subjects.empty() || (of_scenario && arguments.subjects.size() > 1))
    throw InputError(
        "check takes one scenario, or else traces, or a program after --; a baseline goes after --baseline");
  if (of_program && (!run.overrides.empty() || !run.cupti || run.device != 0))
    throw InputError("--set, --collector and --device are for a scenario; a program chooses its own GPU");
  if (!of_program && (record.delay || record.duration || record.light || record.no_stacks))
    throw InputError("--delay, --duration, --light and --no-stacks are for a program after --");
  if (!of_scenario && !of_program &&
      (run.output || !run.overrides.empty() || arguments.max_time || !run.cupti))
    throw InputError("-o, --set, --collector and --max-time are for a scenario, and " +
                     arguments.subjects.front() +
                     " is taken as a trace; a scenario file's name ends in .toml");
  const bool compares = !arguments.tasks.empty() || !arguments.kernels.empty() || !arguments.ranges.empty() ||
                        !arguments.tolerance.empty();
  if (compares && arguments.baselines.empty())
    throw InputError(
        "--task, --kernel, --range and --tolerance need a --baseline; in a budget, write task, kernel or "
        "range");
}

}  // namespace

Outcome check_command(const RunArguments& run, GateArguments arguments) {
  tell_program_from_files(arguments);
  const std::vector<std::string>& program = arguments.record.command;
  const Details details = arguments.all ? Details::all : Details::changed;
  const bool of_scenario = std::ranges::any_of(arguments.subjects, is_scenario);
  refuse_stray_options(run, arguments, of_scenario);
  const Demands demands = demands_of(arguments);
  GateReport report{.subject = program.empty() ? input_name(arguments.subjects.front()) : program.front(),
                    .baselines = input_names(arguments.baselines)};

  std::vector<std::string> inputs;
  for (const auto& paths : {arguments.subjects, arguments.baselines, arguments.budgets, program})
    inputs.insert(inputs.end(), paths.begin(), paths.end());
  OutputFiles files(inputs);
  if (run.output) files.reserve("-o", *run.output);
  files.add("--junit", arguments.junit, [&](std::ostream& out) { write_junit(out, report); });
  files.add("--markdown", arguments.markdown,
            [&](std::ostream& out) { write_markdown(out, check_sections(report, details)); });

  const GateRuns baseline(arguments.baselines, demands);
  GateRuns checked(of_scenario ? std::vector<std::string>() : arguments.subjects, demands);
  std::exception_ptr failure;
  if (of_scenario || !program.empty()) {
    failure = check_by_running(report, run, arguments, demands, checked, baseline.runs());
  } else {
    check_traces(report, arguments, demands, checked.runs(), baseline.runs());
  }
  print_gate_report(report, check_sections(report, details), arguments);
  files.write();
  if (failure) std::rethrow_exception(failure);
  return report.judgement.standing.outcome;
}

void compare_command(const GateArguments& arguments) {
  const Demands demands = demands_of(arguments);
  GateReport report{.traces = input_names(arguments.subjects), .baselines = input_names(arguments.baselines)};
  std::vector<Section> sections;
  OutputFiles files({arguments.baselines.front(), arguments.subjects.front()});
  files.add("--html", arguments.html, [&](std::ostream& out) { write_comparison_page(out, report); });
  files.add("--markdown", arguments.markdown, [&](std::ostream& out) { write_markdown(out, sections); });

  const GateRuns baseline(arguments.baselines, demands);
  const GateRuns checked(arguments.subjects, demands);
  report.judgement = compare_runs(demands, checked.runs(), baseline.runs());
  report.compared = {&baseline.runs().front().analysis(), &checked.runs().front().analysis()};
  sections = comparison_sections(report, arguments.all ? Details::all : Details::changed);
  print_gate_report(report, sections, arguments);
  files.write();
}

}  // namespace gpuwait
