#pragma once

#include <deque>
#include <exception>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/gate/gate.hpp"
#include "scenarios/loader.hpp"

namespace gpuwait {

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
