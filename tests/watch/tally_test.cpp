#include "watch/tally.hpp"

#include <gmock/gmock.h>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

TEST(Tally, ForgetsTheLoopThatLoadedTheModelOnceRangesCome) {
  Tally tally;
  tally.add({.time = 9s, .is_start_up = true});
  tally.add({.time = 1ms});
  tally.add({.time = 2s, .is_start_up = true, .name = "request"});
  tally.add({.time = 5ms, .name = "request"});
  EXPECT_THAT(tally.summary(Saves({}, {}, {}), {}),
              testing::ElementsAre(testing::HasSubstr("watched 1 job,"),
                                   testing::HasSubstr("start-up: 1 further job, of up to 2.00 s")));
}

TEST(Tally, CountsEachNameWhereThereAreSeveral) {
  Tally tally;
  for (const char* name : {"step", "step", "epoch", "step"}) tally.add({.time = 5ms, .name = name});
  EXPECT_THAT(tally.summary(Saves({}, {}, {}), {}),
              testing::ElementsAre(testing::StartsWith("watched 4 jobs (1 epoch, 3 step), of which")));
}

}  // namespace
}  // namespace gpuwait
