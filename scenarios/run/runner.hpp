#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <string>

#include "os/child_process.hpp"
#include "scenarios/loader.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

struct Progress {
  std::size_t point = 0;
  std::string doing;  // "starting", "measuring", "urgent alone"
  double share = 0;   // of the point's main measurement
};

struct RunOptions {
  Device device;
  bool cupti = true;
  Command worker;  // calls serve()
  Command keeper;  // calls keep_mps_daemon()
  // Called many times a second. If it throws, the run stops with that as its failure.
  std::function<void(const Progress&)> meanwhile;
};

struct RunResult {
  Trace trace;                 // the points that finished
  std::exception_ptr failure;  // what cut the run short
};

// No process that it started is left when it returns.
RunResult run_scenario(const ScenarioInput& input, const Scenario& scenario, const RunOptions& options);

}  // namespace gpuwait
