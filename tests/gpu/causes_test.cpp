#include "tests/gpu/gpu_test.hpp"
#include "tests/support/planted.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

class Planted : public GpuTest, public testing::WithParamInterface<std::string> {};

TEST_P(Planted, IsFoundWithoutTheProbes) {
  const Measured seen = run(example("causes/" + GetParam() + ".toml"));
  const Trace trace = without_probes(seen.trace);
  TraceOutput(trace_path()).write(trace);
  EXPECT_EQ(seen.summary.verdicts.at(0).outcome, Outcome::pass) << seen.report;
  expect_planted(trace, cause_named(GetParam()).value());
}

INSTANTIATE_TEST_SUITE_P(Every, Planted, testing::ValuesIn(planted_causes()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace gpuwait::test
