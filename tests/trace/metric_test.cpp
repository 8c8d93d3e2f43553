#include "trace/metric.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace gpuwait {
namespace {

TEST(Metrics, AreFoundByTheirOwnNames) {
  ASSERT_FALSE(all_metrics().empty());
  for (const MetricInfo& each : all_metrics()) {
    EXPECT_EQ(metric_named(each.name), each.metric) << each.name;
    EXPECT_EQ(info(each.metric).name, each.name);
  }
}

TEST(Metrics, AreDistributionsExactlyWhenTheyAreTimes) {
  for (const MetricInfo& each : all_metrics()) {
    if (each.scope == Scope::report || each.scope == Scope::job)
      continue;  // some of those are a total for a device, and samples for a job
    EXPECT_EQ(each.distribution, each.unit == Unit::nanoseconds) << each.name;
  }
}

TEST(Stats, HaveThePublishedNames) {
  std::vector<std::string_view> names;
  for (const Stat stat : all_stats()) {
    names.push_back(name_of(stat));
    EXPECT_EQ(stat_named(name_of(stat)), stat);
  }
  EXPECT_THAT(names, testing::ElementsAre("min", "mean", "p50", "p90", "p99", "p99.9", "max", "value"));
}

TEST(Units, HaveThePublishedNames) {
  EXPECT_EQ(name_of(info(Metric::start_latency).unit), "ns");
  EXPECT_EQ(name_of(info(Metric::slowdown).unit), "ratio");
  EXPECT_EQ(name_of(info(Metric::throughput).unit), "jobs/s");
  EXPECT_EQ(name_of(info(Metric::bandwidth).unit), "bytes/s");
}

TEST(UnknownNames, AreAbsent) {
  EXPECT_EQ(metric_named("latency"), std::nullopt);
  EXPECT_EQ(stat_named("p95"), std::nullopt);
}

}  // namespace
}  // namespace gpuwait
