#include "tests/gpu/gpu_test.hpp"

#include <algorithm>

#include "probes/device_query.hpp"
#include "tests/support/summary_of.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {

std::filesystem::path beside_us(const std::string& path) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / path;
}
bool has_module(const std::string& module) {
  const std::string code = "import importlib.util as u; exit(not u.find_spec('" + module + "'))";
  return Program("/usr/bin/env", {"python3", "-c", code}, {}).finish().exited(0);
}

std::string example(const std::string& name) { return beside_us("../share/gpuwait/examples/" + name); }

double Measured::figure(const std::string& name) const {
  const Reading& reading = summary.figures.at(name);
  return reading.estimate.value / (reading.unit == Unit::nanoseconds ? 1000 : 1);
}

void GpuTest::SetUp() {
  try {
    query_device(0);
  } catch (const NoGpu& error) {
    GTEST_SKIP() << error.what();
  }
}

std::string GpuTest::trace_path() const {
  std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::ranges::replace(name, '/', '-');
  const char* kept = std::getenv("GPUWAIT_KEEP");
  return (kept == nullptr ? folder.path() : kept) / (name + ".gpuwait");
}

std::string GpuTest::scenario_file(const std::string& text) const {
  put_bytes(folder / "test.toml", text);
  return folder / "test.toml";
}

Measured GpuTest::run(const std::string& scenario, const std::vector<std::string>& options) const {
  std::vector<std::string> arguments{"run", scenario, "-o", trace_path()};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const Ending ending = run_gpuwait(arguments);
  if (!ending.exited(0)) throw RunError(testing::PrintToString(ending));
  Measured measured{.trace = read_trace(trace_path()), .report = ending.out};
  measured.summary = summary_of(measured.trace);
  for (const auto& [name, count] : measured.trace.counters) {
    if (name == counter::jobs_never_launched) continue;
    EXPECT_EQ(count, 0) << name;
  }
  return measured;
}

}  // namespace gpuwait
