#include "watch/slow_causes.hpp"

#include <gtest/gtest.h>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

SeenJob slow(const std::string& process, Nanos delay, Nanos end, bool may_wait_for_another) {
  return {.time = delay + 1ms,
          .is_slow = true,
          .cause = {.time = delay, .may_wait_for_another = may_wait_for_another, .end = Time(end)},
          .process = process};
}

std::string told_of(const std::vector<SeenJob>& jobs) { return most_telling(jobs).process; }

TEST(MostTelling, IsTheRankThatTheOthersWaitedFor) {
  EXPECT_EQ(told_of({slow("waits", 201ms, 999ms, true), slow("late", 200ms, 1000ms, false)}), "late");
}

TEST(MostTelling, IsTheRankThatWentOnFirstIfTheOthersSpin) {
  EXPECT_EQ(told_of({slow("spins", 201ms, 1002ms, false), slow("late", 200ms, 1000ms, false)}), "late");
}

TEST(MostTelling, IsTheSlowestIfTheOthersDelaysAreNotTheSame) {
  EXPECT_EQ(told_of({slow("worst", 201ms, 1000ms, true), slow("earlier", 200ms, 700ms, false),
                     slow("shorter", 50ms, 1000ms, false)}),
            "worst");
}

}  // namespace
}  // namespace gpuwait
