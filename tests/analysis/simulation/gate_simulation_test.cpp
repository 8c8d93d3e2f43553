#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <iostream>
#include <random>

#include "analysis/gate/job_change.hpp"
#include "analysis/gate/sequential.hpp"

namespace gpuwait {
namespace {

enum class Family { uniform, heavy_tailed, two_humped, autocorrelated, noisy_runs, hiccups };

// The generator's own bits, since the library's distributions differ between its versions.
class Latencies {
 public:
  explicit Latencies(Family family) : family_(family) {}

  std::vector<Nanos> run(double scale = 1, double tail_share = 0, double tail = 1000) {
    const int samples = family_ == Family::hiccups ? 200 : 2000;
    if (family_ == Family::noisy_runs) scale *= 1 + 0.02 * normal();
    level_ = normal();
    std::vector<Nanos> run;
    for (int n = 0; n < samples; ++n) {
      const double extra = uniform() < tail_share ? tail : 0;
      run.emplace_back(std::llround((microseconds() * scale + extra) * 1000));
    }
    return run;
  }

 private:
  double uniform() { return (static_cast<double>(random_() >> 11) + 0.5) / 0x1p53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  double microseconds() {
    if (family_ == Family::heavy_tailed) return 100 / std::pow(uniform(), 1 / 1.2);  // Pareto: no variance
    // The median lies in the gap, and jumps from one hump to the other.
    if (family_ == Family::two_humped) {
      const double hump = uniform() < 0.5 ? 100 : 1000;
      return hump + 20 * uniform();
    }
    // Steady steps, on a machine that holds one in 600 up for 1 to 5 ms.
    if (family_ == Family::hiccups) {
      const double step = 1000 + 20 * normal();
      return uniform() < 1.0 / 600 ? step + 1000 + 4000 * uniform() : step;
    }
    if (family_ != Family::autocorrelated) return 1000 * uniform();
    constexpr double memory = 0.95;
    level_ = memory * level_ + std::sqrt(1 - memory * memory) * normal();
    return 300 * std::exp(0.5 * level_);
  }

  Family family_;
  std::mt19937_64 random_{1};
  double level_ = 0;
};

// One task's p50 and p99, judged as the gate does.
Outcome judged(const Runs& baseline, const Runs& runs, double look) {
  Outcome all = Outcome::pass;
  for (const Stat stat : {Stat::p50, Stat::p99}) {
    const Outcome one = judge_change({baseline, stat}, {runs, stat}, {}, {2, look}).outcome;
    if (one == Outcome::fail) return one;
    if (one != Outcome::pass) all = one;
  }
  return all;
}

// A program's job_time, likewise.
Outcome judged_as_jobs(const Runs& baseline, const Runs& runs, double look) {
  const Risk risk{6, look};
  Outcome all = judge_stalls(baseline, runs, {}, risk).outcome;
  bool is_vouched_for = false;
  for (const Stat stat : {Stat::mean, Stat::p50, Stat::p90, Stat::p99}) {
    const Outcome one = judge_job_time({baseline, stat}, {runs, stat}, {}, risk).outcome;
    if (one == Outcome::fail || (one == Outcome::undecided && all == Outcome::pass)) all = one;
    is_vouched_for = is_vouched_for || (one == Outcome::pass && vouches_for_jobs(stat));
  }
  return all == Outcome::pass && !is_vouched_for ? Outcome::undecided : all;
}

template <class Trial>
std::array<double, 3> shares_of(int trials, const Trial& trial) {
  std::array<int, 3> counts{};
  for (int n = 0; n < trials; ++n) ++counts.at(index_of(trial()));
  std::cout << "of " << trials << ": " << counts[0] << " pass, " << counts[1] << " fail, " << counts[2]
            << " undecided\n";
  return {1.0 * counts[0] / trials, 1.0 * counts[1] / trials, 1.0 * counts[2] / trials};
}

double share_with(Outcome outcome, Family family, int trials, double scale = 1, double tail_share = 0) {
  Latencies source(family);
  return shares_of(trials,
                   [&] {
                     const Runs baseline{source.run()};
                     return judged(baseline, {source.run(scale, tail_share)}, 1);
                   })
      .at(index_of(outcome));
}

std::array<double, 3> shares_as_jobs(Family family, int trials, double scale = 1) {
  Latencies source(family);
  return shares_of(trials, [&] {
    const Runs baseline{source.run()};
    return judged_as_jobs(baseline, {source.run(scale)}, 1);
  });
}

double false_alarms_in_turn(Family family, Outcome (*judge)(const Runs&, const Runs&, double)) {
  Latencies source(family);
  const auto shares = shares_of(2000, [&] {
    const Runs baseline{source.run()};
    Runs runs;
    Outcome outcome{};
    run_until_decided([&] { return runs.size() < 8 && !runs.emplace_back(source.run()).empty(); },
                      [&](double look) { return Standing{outcome = judge(baseline, runs, look), true}; });
    return outcome;
  });
  return shares.at(index_of(Outcome::fail));
}

class Unchanged : public testing::TestWithParam<Family> {};

TEST_P(Unchanged, RaisesAtMostOneFalseAlarmInAThousand) {
  EXPECT_LE(share_with(Outcome::fail, GetParam(), 10'000), 0.001);
}

TEST_P(Unchanged, RaisesNoMoreWhenSampledUntilDecided) {
  EXPECT_LE(false_alarms_in_turn(GetParam(), judged), 0.001);
}

TEST_P(Unchanged, JobsMostlyPassAndRaiseAtMostOneFalseAlarmInAThousand) {
  const std::array<double, 3> shares = shares_as_jobs(GetParam(), 10'000);
  EXPECT_GE(shares.at(index_of(Outcome::pass)), 0.8);
  EXPECT_LE(shares.at(index_of(Outcome::fail)), 0.001);
}

TEST_P(Unchanged, JobsRaiseNoMoreWhenSampledUntilDecided) {
  EXPECT_LE(false_alarms_in_turn(GetParam(), judged_as_jobs), 0.001);
}

// Correlated samples are worth so few that only a coarse pass is possible.
TEST_P(Unchanged, JobsThatTakeAQuarterMoreSeldomPass) {
  EXPECT_LE(shares_as_jobs(GetParam(), 2000, 1.25).at(index_of(Outcome::pass)),
            GetParam() == Family::autocorrelated ? 0.15 : 0.025);
}

INSTANTIATE_TEST_SUITE_P(Every, Unchanged,
                         testing::Values(Family::uniform, Family::heavy_tailed, Family::two_humped,
                                         Family::autocorrelated, Family::noisy_runs, Family::hiccups),
                         [](const auto& each) {
                           return std::to_array({"uniform", "heavy_tailed", "two_humped", "autocorrelated",
                                                 "noisy_runs", "hiccups"})
                               .at(index_of(each.param));
                         });

TEST(Power, NewStallsInOneJobOfTwentyFiveAreCaught) {
  Latencies source(Family::hiccups);
  const auto shares = shares_of(2000, [&] {
    const Runs baseline{source.run()};
    return judged_as_jobs(baseline, {source.run(1, 0.04, 20'000)}, 1);
  });
  EXPECT_GE(shares.at(index_of(Outcome::fail)), 0.95);
}

TEST(Power, AnUnchangedUniformSpreadPasses) {
  EXPECT_GE(share_with(Outcome::pass, Family::uniform, 10'000), 0.995);
}

TEST(Power, AQuarterMoreIsCaught) { EXPECT_GE(share_with(Outcome::fail, Family::uniform, 2000, 1.25), 0.95); }

TEST(Power, ANewTailIsCaught) { EXPECT_GE(share_with(Outcome::fail, Family::uniform, 2000, 1, 0.03), 0.95); }

TEST(Power, AQuarterMoreHardlyEverPassesInAHeavyTail) {
  EXPECT_LE(share_with(Outcome::pass, Family::heavy_tailed, 2000, 1.25), 0.025);
}

}  // namespace
}  // namespace gpuwait
