#include "scenarios/check/measure.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "analysis/survey/survey.hpp"
#include "os/interruption.hpp"
#include "probes/device_query.hpp"
#include "scenarios/plan/plan.hpp"
#include "scenarios/run/commands.hpp"
#include "scenarios/run/mps.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

// Shows a run's progress on standard error: on a terminal as one line that is rewritten and in the end wiped,
// and in a log as a line for each point.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (terminal_) std::cerr << wipe_line;
  }

  void show(const Scenario& scenario, const Progress& progress) {
    std::string line =
        fmt::format("{}: point {} of {}", scenario.source.name, progress.point + 1, scenario.mixes.size());
    if (terminal_) line += fmt::format(", {:3.0f}%, {}", 100 * progress.share, progress.doing);
    const std::string label = label_of(scenario.mixes[progress.point].point);
    line = printable(label.empty() ? line : fmt::format("{} ({})", line, label));
    if (line == shown_) return;
    shown_ = line;
    std::cerr << (terminal_ ? fmt::format("{}{}{}{}", wipe_line, wrapping_off, line, wrapping_on)
                            : line + '\n');
  }

 private:
  static constexpr const char* wipe_line = "\r\x1b[K";
  // A line that wrapped could not be wiped.
  static constexpr const char* wrapping_off = "\x1b[?7l";
  static constexpr const char* wrapping_on = "\x1b[?7h";

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::string shown_;
};

}  // namespace

Scenario load_runnable(const ScenarioInput& input, bool cupti) {
  Scenario scenario = load_scenario(input);
  for (const Mix& mix : scenario.mixes) {
    for (const CommandSpec& command : mix.commands) {
      locate(command);
      if (!cupti)
        throw InputError(command.place + ": only CUPTI can record a command; leave out --collector probes");
    }
  }
  return scenario;
}

Device open_device(int ordinal) {
  avoid_foreign_mps();
  return query_device(ordinal);
}

RunResult measure(const ScenarioInput& input, Scenario scenario, const Device& device, bool cupti,
                  ShowProgress show) {
  fit_to_device(scenario, device);
  defer_interruptions();
  std::optional<ProgressLine> line;
  if (show == ShowProgress::yes) line.emplace();
  // This path leads to the running program even if its file has been replaced since it started.
  const std::filesystem::path self = "/proc/self/exe";
  RunResult result = run_scenario(input, scenario,
                                  {.device = device,
                                   .cupti = cupti,
                                   .worker = {.program = self, .arguments = {worker_argument}},
                                   .keeper = {.program = self, .arguments = {keeper_argument}},
                                   .meanwhile = [&](const Progress& progress) {
                                     check_interruption();
                                     if (line) line->show(scenario, progress);
                                   }});
  result.trace.provenance.versions.merge(cuda_versions());
  result.trace.provenance.versions["gpuwait"] = GPUWAIT_VERSION;
  return result;
}

bool survey_needs_cupti(const Scenario& experiment) {
  // Copies have no probes, so only CUPTI sees them.
  const auto is_copy = [](const Step& step) { return step.as<CopyStep>() != nullptr; };
  for (const Mix& mix : experiment.mixes) {
    for (const TaskSpec& task : mix.tasks) {
      if (std::ranges::any_of(task.steps, is_copy)) return true;
    }
  }
  return facts_need_cupti(experiment.source.name);
}

SurveyRuns run_survey(const Device& device, const std::filesystem::path& folder) {
  SurveyRuns runs;
  for (std::size_t done = 0; const BuiltIn& experiment : survey_scenarios()) {
    const ScenarioInput input{.path = std::string(experiment.name), .text = std::string(experiment.text)};
    const Scenario scenario = load_scenario(input);
    const std::string& name = scenario.source.name;
    const std::filesystem::path path = folder / (name + ".gpuwait");
    const TraceOutput file(path);
    std::cerr << fmt::format("survey: {} of {}: {}\n", ++done, survey_scenarios().size(), name);
    RunResult result = measure(input, scenario, device, survey_needs_cupti(scenario), ShowProgress::no);
    check_interruption();
    if (result.failure) runs.failure = result.failure;
    file.write(result.trace);
    runs.reports.emplace_back(path, std::move(result.trace));
  }
  return runs;
}

}  // namespace gpuwait
