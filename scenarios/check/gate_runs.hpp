#pragma once

#include <deque>
#include <exception>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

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

struct NextRun {
  std::optional<Trace> trace;  // absent if it measured nothing
  std::exception_ptr failure;  // what broke it
};
// Is told how many runs there have been.
using Runner = std::function<NextRun(std::int64_t)>;

// Each run has the next seed.
Runner scenario_runner(ScenarioInput input, std::uint64_t seed, Device device, bool cupti);
// Runs `gpuwait record` with these words, which end in the program's. Its files lie beside `beside`
// meanwhile.
Runner program_runner(std::vector<std::string> words, std::string program, std::filesystem::path beside);

struct RepeatedJudgement {
  Judgement judgement;
  std::exception_ptr failure;  // what broke a run; the judgement is then of the runs that there are
};

// Adds runs to `checked` until the gate decides. No further run starts that would end after `max_time`.
// Throws if the first run measures nothing.
RepeatedJudgement judge_repeatedly(const Runner& runner, Nanos max_time, const Demands& demands,
                                   GateRuns& checked, RunSet baseline);

}  // namespace gpuwait
