#include "scenarios/check/measure.hpp"

#include "os/interruption.hpp"
#include "probes/device_query.hpp"
#include "scenarios/check/progress_line.hpp"
#include "scenarios/plan/plan.hpp"
#include "scenarios/run/commands.hpp"
#include "scenarios/run/mps.hpp"
#include "text/error.hpp"

namespace gpuwait {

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
  if (show == ShowProgress::yes) line.emplace(scenario);
  // This path leads to the running program even if its file has been replaced since it started.
  const std::filesystem::path self = "/proc/self/exe";
  RunResult result = run_scenario(input, scenario,
                                  {.device = device,
                                   .cupti = cupti,
                                   .worker = {.program = self, .arguments = {worker_argument}},
                                   .keeper = {.program = self, .arguments = {keeper_argument}},
                                   .meanwhile = [&](const Progress& progress) {
                                     check_interruption();
                                     if (line) line->show(progress);
                                   }});
  result.trace.provenance.versions.merge(cuda_versions());
  result.trace.provenance.versions["gpuwait"] = GPUWAIT_VERSION;
  return result;
}

}  // namespace gpuwait
