// Records the loops in examples/troubles. Each case is named after the reason that must come first.

#include "analysis/path/bottlenecks.hpp"
#include "collectors/import/open_trace.hpp"
#include "tests/gpu/gpu_test.hpp"

namespace gpuwait {
namespace {

class Troubles : public GpuTest {
 protected:
  void expect_found(const std::vector<std::string>& program, const std::vector<std::string>& troubles) {
    for (const std::string& trouble : troubles) {
      const std::string path = trace_path() + '.' + trouble;
      std::vector<std::string> words{"record", "-o", path, "--"};
      words.insert(words.end(), program.begin(), program.end());
      words.push_back(trouble);
      const Ending ending = run_gpuwait(words);
      ASSERT_TRUE(ending.exited(0)) << ending;
      const Analysis analysis(open_trace(path));
      const PathProfile& profile = analysis.paths().at(0);
      const bool is_healthy =
          profile.bottlenecks.empty() || profile.bottlenecks[0].gain < profile.job_time / 10;
      EXPECT_EQ(is_healthy ? "healthy" : name_of(profile.bottlenecks[0].reason), trouble) << ending;
    }
  }

  static bool has_module(const std::string& module) {
    return Program("/usr/bin/env", {"python3", "-c", "import " + module}, {}).finish().exited(0);
  }
};

TEST_F(Troubles, InCuda) {
  expect_found({beside_us("in_cuda")},
               {"healthy", "allocation", "host_code", "launch_bound", "pageable", "sync"});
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

}  // namespace
}  // namespace gpuwait
