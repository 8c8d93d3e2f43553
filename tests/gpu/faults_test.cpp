#include "tests/gpu/gpu_test.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Faults : public GpuTest {
 protected:
  [[nodiscard]] Ending record(const std::string& deed) const {
    const Ending ending =
        Program({"record", "-o", trace_path(), "--", beside_us("unruly"), deed}).finish(20s);
    EXPECT_TRUE(ending.exited(0)) << ending;
    return ending;
  }
};

TEST_F(Faults, AForkOrAResetLosesNothing) {
  for (const char* deed : {"fork", "reset"}) {
    EXPECT_THAT(record(deed).err, testing::Not(HasSubstr("WARNING"))) << deed;
    const Trace trace = read_trace(trace_path());
    EXPECT_EQ(trace.ops.size(), 200) << deed;
    EXPECT_EQ(trace.provenance.partial, std::nullopt) << deed;
  }
}

TEST_F(Faults, AQuickExitAfterSuccessLosesNothing) {
  EXPECT_THAT(record("_exit-done").err, testing::Not(HasSubstr("PARTIAL")));
  EXPECT_EQ(read_trace(trace_path()).ops.size(), 100);
}

TEST_F(Faults, ExecOrExitKeepsWhatWasSavedAndIsPartial) {
  for (const auto& [deed, kernels] : {std::pair{"exec", 200}, {"_exit", 100}}) {
    EXPECT_THAT(record(deed).err, HasSubstr("PARTIAL")) << deed;
    EXPECT_EQ(read_trace(trace_path()).ops.size(), kernels) << deed;
  }
  EXPECT_THAT(record("_exit-at-once").err, HasSubstr("PARTIAL"));
}

TEST_F(Faults, TwoRunsAtOnceBothEndAndEachSeesTheOther) {
  const std::string scenario = scenario_file(R"(duration = "1500ms"
task = [{ name = "t", steps = [{ kernel = "spin", block_time = "5ms" }] }])");
  Program first({"run", scenario, "-o", folder / "t"});
  Program second({"run", scenario, "-o", folder / "t"});
  for (const Ending& ending : {first.finish(60s), second.finish(60s)}) {
    EXPECT_TRUE(ending.exited(0)) << ending;
    EXPECT_THAT(ending.out, HasSubstr("something outside the run"));
  }
  EXPECT_EQ(read_trace(folder / "t").provenance.partial, std::nullopt);
}

}  // namespace
}  // namespace gpuwait
