#include "text/units.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

TEST(FormatTime, KeepsThreeDigits) {
  EXPECT_EQ(format_time(0ns), "0 ns");
  EXPECT_EQ(format_time(32ns), "32 ns");
  EXPECT_EQ(format_time(5'126ns), "5.13 µs");
  EXPECT_EQ(format_time(977'400ns), "977 µs");
  EXPECT_EQ(format_time(-12'340us), "-12.3 ms");
  EXPECT_EQ(format_time(12'345s), "12,300 s");
}

TEST(FormatTime, CarriesWhenItRoundsUp) {
  EXPECT_EQ(format_time(9'996ns), "10.0 µs");
  EXPECT_EQ(format_time(99'960ns), "100 µs");
  EXPECT_EQ(format_time(999'499ns), "999 µs");
  EXPECT_EQ(format_time(999'500ns), "1.00 ms");
}

TEST(FormatBytes, UsesBinaryUnitsAndKeepsWholeNumbersWhole) {
  EXPECT_EQ(format_bytes(1023), "1,023 B");
  EXPECT_EQ(format_bytes(49'152), "48 KiB");
  EXPECT_EQ(format_bytes(1'572'864), "1.50 MiB");
  EXPECT_EQ(format_bytes(std::int64_t{1} << 51), "2,048 TiB");
}

TEST(FormatValue, WritesEachUnit) {
  EXPECT_EQ(format_value(2.1234, Unit::ratio), "2.12");
  EXPECT_EQ(format_value(0, Unit::ratio), "0.00");
  EXPECT_EQ(format_value(385'210, Unit::jobs_per_second), "385,000 jobs/s");
  EXPECT_EQ(format_value(54.93e9, Unit::bytes_per_second), "54.9 GB/s");
}

TEST(FormatCount, GroupsThousandsExactly) {
  EXPECT_EQ(format_count(999), "999");
  EXPECT_EQ(format_count(-999), "-999");
  EXPECT_EQ(format_count(2001), "2,001");
  EXPECT_EQ(format_count(std::numeric_limits<std::int64_t>::min()), "-9,223,372,036,854,775,808");
}

}  // namespace
}  // namespace gpuwait
