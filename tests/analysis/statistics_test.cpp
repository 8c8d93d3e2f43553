#include "analysis/stats/statistics.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace gpuwait {
namespace {

// n down to 1, so that each sample is its own rank.
std::vector<Nanos> ranks(int count) {
  std::vector<Nanos> samples;
  for (int rank = count; rank > 0; --rank) samples.emplace_back(rank);
  return samples;
}

Estimate stat_of(const std::vector<Nanos>& samples, Stat stat) {
  const std::vector<StatEstimate> all = describe_samples(samples);
  return std::ranges::find(all, stat, &StatEstimate::stat)->estimate;
}

TEST(Statistics, NoSamplesGiveNoFigures) {
  EXPECT_TRUE(describe_samples({}).empty());
  EXPECT_FALSE(median_of({}));
}

TEST(Statistics, QuantilesAreNearestRank) {
  EXPECT_EQ(stat_of(ranks(4), Stat::p50).value, 2);
  EXPECT_EQ(stat_of(ranks(10), Stat::p90).value, 9);
  EXPECT_EQ(stat_of(ranks(100), Stat::p99).value, 99);
  EXPECT_EQ(stat_of(ranks(101), Stat::p99).value, 100);
  EXPECT_EQ(stat_of(ranks(1000), Stat::p99_9).value, 999);
}

TEST(Statistics, TheMedianOfAHundredLiesBetweenRanks40And61) {
  EXPECT_EQ(median_of(ranks(100)), (Estimate{50, ConfidenceInterval{40, 61}}));
}

TEST(Statistics, AMedianNeedsSixSamplesForItsInterval) {
  EXPECT_EQ(median_of(ranks(5)), (Estimate{3, ConfidenceInterval{}}));
  EXPECT_EQ(median_of(ranks(6)), (Estimate{3, ConfidenceInterval{1, 6}}));
}

// 0.99 to the power 368 is the first below 0.025.
TEST(Statistics, AP99Needs368SamplesForItsUpperBound) {
  EXPECT_EQ(stat_of(ranks(367), Stat::p99).interval.value().high, std::nullopt);
  EXPECT_EQ(stat_of(ranks(368), Stat::p99).interval.value().high, 368);
}

TEST(Statistics, ExtremesHaveNoInterval) {
  EXPECT_EQ(stat_of(ranks(50), Stat::min), (Estimate{1}));
  EXPECT_EQ(stat_of(ranks(50), Stat::max), (Estimate{50}));
}

TEST(Statistics, TheMeanHasStudentsInterval) {
  const Estimate mean = stat_of(ranks(5), Stat::mean);
  EXPECT_EQ(mean.value, 3);
  EXPECT_NEAR(mean.interval.value().low.value(), 1.0368, 1e-4);
  EXPECT_NEAR(mean.interval.value().high.value(), 4.9632, 1e-4);
  EXPECT_EQ(stat_of(ranks(1), Stat::mean), (Estimate{1, ConfidenceInterval{}}));
}

TEST(Statistics, IntervalsCoverTheTrueQuantile) {
  std::mt19937_64 random(1);
  int covered = 0;
  for (int run = 0; run < 400; ++run) {
    std::vector<Nanos> samples(120);
    for (Nanos& sample : samples) sample = Nanos(random() % 1'000'000);
    const ConfidenceInterval interval = stat_of(samples, Stat::p90).interval.value();
    covered += interval.low.value() <= 900'000 && 900'000 <= interval.high.value() ? 1 : 0;
  }
  EXPECT_GE(covered, 372);
  EXPECT_LT(covered, 400);
}

TEST(Statistics, ARatioPairsOppositeBounds) {
  const Estimate top{100, ConfidenceInterval{80, 150}};
  EXPECT_EQ(ratio_of(top, {10, ConfidenceInterval{5, 20}}), (Estimate{10, ConfidenceInterval{4, 30}}));
  EXPECT_EQ(ratio_of(top, {10, ConfidenceInterval{std::nullopt, 20}}), (Estimate{10, ConfidenceInterval{4}}));
  EXPECT_EQ(ratio_of(top, {0}), std::nullopt);
}

}  // namespace
}  // namespace gpuwait
