#pragma once

#include <string>

#include "scenarios/run/runner.hpp"

namespace gpuwait {

// Shows a run's progress on standard error: on a terminal as one line that is rewritten and in the end wiped,
// and in a log as a line for each point.
class ProgressLine {
 public:
  explicit ProgressLine(const Scenario& scenario);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const Progress& progress);

 private:
  const Scenario& scenario_;
  bool terminal_;
  std::string shown_;
};

}  // namespace gpuwait
