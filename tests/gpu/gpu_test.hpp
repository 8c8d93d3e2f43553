#pragma once

#include <gmock/gmock.h>

#include "analysis/metrics/summary.hpp"
#include "tests/cli/program.hpp"

namespace gpuwait {

// In the folder of the test program, and in that of the examples.
std::filesystem::path beside_us(const std::string& path);
std::string example(const std::string& name);
// Whether python3 has it.
bool has_module(const std::string& module);

struct Measured {
  Trace trace;
  Summary summary;
  std::string report;

  // One of the scenario's [figures]; times are in microseconds.
  [[nodiscard]] double figure(const std::string& name) const;
};

// Skips itself where there is no driver or no GPU, and fails on any other error. If GPUWAIT_KEEP names a
// folder, the traces are left there.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override;

  [[nodiscard]] std::string trace_path() const;
  [[nodiscard]] std::string scenario_file(const std::string& text) const;
  // Throws unless the run succeeds. Fails the test if anything was dropped or is doubtful.
  [[nodiscard]] Measured run(const std::string& scenario, const std::vector<std::string>& options = {}) const;
  [[nodiscard]] Measured run_text(const std::string& text) const { return run(scenario_file(text)); }

  ScratchFolder folder;
};

}  // namespace gpuwait
