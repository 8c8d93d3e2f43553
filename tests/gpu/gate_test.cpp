#include <nlohmann/json.hpp>

#include "tests/gpu/gpu_test.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

// The project's own gate. GPUWAIT_GATE_TRIALS=10 makes it 50 unchanged checks and 10 of each regression.
class SelfGate : public GpuTest {
 protected:
  [[nodiscard]] nlohmann::json check(std::vector<std::string> options, int seed) const {
    options.insert(options.begin(),
                   {"check", example("gate.toml"), "--baseline", trace_path(), "--format", "json", "--set",
                    "seed=" + std::to_string(seed * 100), "-o", folder / "worst.gpuwait"});
    const auto start = std::chrono::steady_clock::now();
    const Ending ending = run_gpuwait(options);
    nlohmann::json result = nlohmann::json::parse(ending.out);
    std::cout << options.back() << ": " << result.at("outcome") << " after " << result.at("runs") << " runs, "
              << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << " s\n";
    return result;
  }

  static int trials() {
    const char* text = std::getenv("GPUWAIT_GATE_TRIALS");
    return text == nullptr ? 1 : std::stoi(text);
  }
};

TEST_F(SelfGate, PassesWhenNothingChanged) {
  std::ignore = run(example("gate.toml"));
  int undecided = 0;
  for (int seed = 1; seed <= 5 * trials(); ++seed) {
    const nlohmann::json result = check({}, seed);
    EXPECT_NE(result.at("outcome"), "fail") << result;
    if (result.at("outcome") != "undecided") continue;
    std::cout << result << '\n';
    ++undecided;
  }
  EXPECT_LE(undecided, (trials() + 4) / 5);
}

TEST_F(SelfGate, FailsEachRegressionAndNamesItsCause) {
  std::ignore = run(example("gate.toml"));
  for (int seed = 1; seed <= trials(); ++seed) {
    for (const auto& [change, cause, blocker] : {std::tuple{"block_time=375us", "sm_full", "batch"},
                                                 {"urgent_priority=low", "dispatch_order", "batch"},
                                                 {"neighbour=true", "time_slice", "neighbour"}}) {
      const nlohmann::json result = check({"--set", change}, seed);
      int failed = 0;
      for (const nlohmann::json& each : result.at("checks")) {
        if (each.at("task") != "urgent" || each.at("outcome") != "fail") continue;
        ++failed;
        EXPECT_EQ(each.at("causes").at(0).at("cause"), cause) << each;
        EXPECT_EQ(each.at("causes").at(0).at("blocker"), blocker) << each;
      }
      EXPECT_GT(failed, 0) << result;
      EXPECT_FALSE(read_trace(result.at("traces").at(0).get<std::string>()).ops.empty());
    }
  }
}

// GPUWAIT_GATE_TRIALS=4 makes it 20 unchanged checks and 4 of each regression.
class ProgramGate : public SelfGate {
 protected:
  [[nodiscard]] nlohmann::json check_stencil(const std::string& regression) const {
    if (!std::filesystem::exists(trace_path())) {
      EXPECT_TRUE(run_gpuwait({"record", "-o", trace_path(), "--", beside_us("stencil")}).exited(0));
    }
    return nlohmann::json::parse(
        run_gpuwait({"check", "--baseline", trace_path(), "--format", "json", "-o", folder / "worst.gpuwait",
                     "--", beside_us("stencil"), regression})
            .out);
  }
};

TEST_F(ProgramGate, PassesWhenNothingChanged) {
  int undecided = 0;
  for (int trial = 0; trial < 5 * trials(); ++trial) {
    const nlohmann::json result = check_stencil("none");
    std::cout << result.at("outcome") << " after " << result.at("runs") << " runs, at "
              << result.at("checks").at(0).at("measured").at("value") << " ns\n";
    EXPECT_NE(result.at("outcome"), "fail") << result;
    undecided += result.at("outcome") == "undecided" ? 1 : 0;
  }
  EXPECT_LE(undecided, trials() / 4);
}

TEST_F(ProgramGate, FailsEachRegressionAndNamesItsReason) {
  for (int trial = 0; trial < trials(); ++trial) {
    for (const auto& [regression, reason] :
         {std::pair{"host_work", "host_code"}, {"sync", "sync"}, {"slow_kernel", "compute"}}) {
      const nlohmann::json mean = check_stencil(regression).at("checks").at(0);
      std::cout << regression << ": " << mean.at("baseline").at("value") << " to "
                << mean.at("measured").at("value") << " ns\n";
      EXPECT_EQ(mean.at("outcome"), "fail") << mean;
      EXPECT_EQ(mean.at("reasons").at(0).at("reason"), reason) << mean;
    }
  }
}

}  // namespace
}  // namespace gpuwait
