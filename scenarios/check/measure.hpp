#pragma once

#include <deque>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/gate/gate.hpp"
#include "reports/report.hpp"
#include "scenarios/loader.hpp"
#include "scenarios/run/runner.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// What the program is given as its first argument when it starts itself.
inline constexpr const char* worker_argument = "--serve-as-worker";
inline constexpr const char* keeper_argument = "--serve-as-mps-keeper";

// As load_scenario(), and throws an InputError too if a command of the scenario could not be started or
// recorded.
Scenario load_runnable(const ScenarioInput& input, bool cupti);

// The GPU with this CUDA ordinal. From here on, this process and its children avoid other users' MPS daemons.
Device open_device(int ordinal);

enum class ShowProgress : bool { no, yes };

// Runs the scenario with this program as its workers. Throws only before any GPU work.
RunResult measure(const ScenarioInput& input, Scenario scenario, const Device& device, bool cupti,
                  ShowProgress show);

struct SurveyRuns {
  std::vector<Report> reports;
  std::exception_ptr failure;  // of the last experiment that broke
};

// The other experiments run with the probes alone, so that tracing adds nothing to their figures.
bool survey_needs_cupti(const Scenario& experiment);

// Runs every experiment of scenarios/survey/, and writes its trace into the folder.
SurveyRuns run_survey(const Device& device, const std::filesystem::path& folder);

// Owns the traces behind a RunSet, and behind any Judgement of it.
class GateRuns {
 public:
  // Throws an InputError if two of the files hold the same run.
  GateRuns(const std::vector<std::string>& paths, const Demands& demands);

  void add(Trace trace);
  [[nodiscard]] RunSet runs() const { return observations_; }

 private:
  std::vector<std::string> ranges_;
  std::deque<Analysis> analyses_;
  std::vector<Observation> observations_;
};

// A scenario, to be run as often as the gate needs.
struct RepeatedScenario {
  ScenarioInput input;
  std::uint64_t seed = 0;  // of the first run; each further run has the next
  Device device;
  bool cupti = true;
  Nanos max_time{};  // no further run starts that would end after this
};

struct ScenarioJudgement {
  Judgement judgement;
  std::exception_ptr failure;  // what broke a run; the judgement is then of the runs that there are
};

// Adds runs to `checked` until the gate decides or the time is up. Throws if the first run measures nothing.
ScenarioJudgement judge_scenario(const RepeatedScenario& scenario, const Demands& demands, GateRuns& checked,
                                 RunSet baseline);

}  // namespace gpuwait
