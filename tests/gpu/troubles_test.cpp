// Records the loops in examples/troubles. Most cases are named after the reason that must come first.

#include "tests/support/troubles.hpp"
#include "analysis/path/bottlenecks.hpp"
#include "collectors/import/open_trace.hpp"
#include "tests/gpu/gpu_test.hpp"
#include "tests/support/holds.hpp"

namespace gpuwait {
namespace {

class Troubles : public GpuTest {
 protected:
  [[nodiscard]] Trace recorded(const std::string& name, const std::vector<std::string>& command) const {
    const std::string path = trace_path() + '.' + name;
    std::vector<std::string> words{"record", "-o", path, "--"};
    words.insert(words.end(), command.begin(), command.end());
    const Ending ending = run_gpuwait(words);
    EXPECT_TRUE(ending.exited(0)) << ending;
    return open_trace(path);
  }

  void expect_found(const std::vector<std::string>& program, const std::vector<std::string>& troubles) {
    for (const std::string& trouble : troubles) {
      std::vector<std::string> command = program;
      command.push_back(trouble);
      const Analysis analysis(recorded(trouble, command));
      const PathProfile& profile = analysis.paths().at(0);
      const bool is_healthy =
          profile.bottlenecks.empty() || profile.bottlenecks[0].gain < profile.job_time / 10;
      EXPECT_EQ(is_healthy ? "healthy" : name_of(profile.bottlenecks[0].reason), trouble);
    }
  }
};

TEST_F(Troubles, InCuda) {
  expect_found({beside_us("in_cuda")}, {"healthy"});
  for (const test::PlantedTrouble& each : test::troubles_in_cuda) {
    const std::string name(each.name);
    test::expect_blamed(each, recorded(name, {beside_us("in_cuda"), name}), example("troubles/in_cuda.cu"));
  }
}

TEST_F(Troubles, InTorch) {
  if (!has_module("torch")) GTEST_SKIP() << "no PyTorch";
  const std::string script = example("troubles/in_torch.py");
  for (const test::PlantedTrouble& each : test::troubles_in_torch) {
    const std::string name(each.name);
    test::expect_blamed(each, recorded(name, {"python3", script, name}), script);
    test::expect_gone(each, recorded(name + "-fixed", {"python3", script, name, "fixed"}));
  }
}

TEST_F(Troubles, InCuPy) {
  if (!has_module("cupy")) GTEST_SKIP() << "no CuPy";
  expect_found({"python3", example("troubles/in_cupy.py")},
               {"healthy", "allocation", "compile", "launch_bound", "pageable"});
}

TEST_F(Troubles, InJax) {
  if (!has_module("jax")) GTEST_SKIP() << "no JAX";
  expect_found({"python3", example("troubles/in_jax.py")}, {"healthy", "compile", "launch_bound", "sync"});
}

TEST_F(Troubles, HoldsInCuda) {
  for (const test::PlantedHold& hold : test::planted_holds) {
    const std::string name(hold.name);
    test::expect_held(hold, recorded(name, {beside_us("holds"), name}),
                      recorded(name + "-fixed", {beside_us("holds"), name, "fixed"}));
  }
}

TEST_F(Troubles, HotGpu) {
  if (!has_module("torch")) GTEST_SKIP() << "no PyTorch";
  const std::string script = example("troubles/hot_gpu.py");
  Trace hot = recorded("hot", {"python3", script});
  ASSERT_FALSE(hot.sm_clocks.empty());
  if (std::ranges::count(hot.sm_clocks, Throttle::power, &SmClock::throttle) == 0)
    GTEST_SKIP() << "this GPU stays under its power limit";
  test::expect_throttled(std::move(hot), recorded("hot-fixed", {"python3", script, "fixed"}));
}

}  // namespace
}  // namespace gpuwait
