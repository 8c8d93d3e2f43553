#include <fstream>

#include "tests/gpu/gpu_test.hpp"

namespace gpuwait {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Watching = GpuTest;

TEST_F(Watching, SaysWhatAHangWaitsFor) {
  const Ending ending =
      run_gpuwait({"watch", "-o", folder / "saves", "--hang", "1s", "--", beside_us("unruly"), "hang"});
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_THAT(ending.err, AllOf(testing::ContainsRegex("stuck[^ ]*.* has not ended after 1.* Saved"),
                                HasSubstr("waits for an event of stream"), HasSubstr("Thread ")));
}

class WatchingTorch : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped() && !has_module("torch")) GTEST_SKIP() << "no PyTorch";
  }

  [[nodiscard]] std::string said_of(const std::string& trouble) const {
    return run_gpuwait({"watch", "-o", folder / "saves", "--over", "300ms", "--hang", "2s", "--", "python3",
                        example("troubles/for_watch.py"), trouble})
        .err;
  }

  // "for_watch.py:42 ", for the line that ends in the trouble's name.
  static std::string line_of(const std::string& trouble) {
    std::ifstream file(example("troubles/for_watch.py"));
    int number = 1;
    for (std::string line; std::getline(file, line) && !line.ends_with("# " + trouble);) ++number;
    return "for_watch.py:" + std::to_string(number) + ' ';
  }
};

TEST_F(WatchingTorch, NamesEachCollectionAndSavesNothingOfTheFixedProgram) {
  std::vector<std::string> words{
      "watch", "-o", folder / "saves", "--", "python3", example("troubles/in_torch.py"), "collector"};
  EXPECT_THAT(run_gpuwait(words).err, testing::ContainsRegex("7 for gc in in_torch.py:38"));
  words.emplace_back("fixed");
  EXPECT_THAT(run_gpuwait(words).err, HasSubstr("none was slow; 0 traces kept"));
}

TEST_F(WatchingTorch, FindsALateBatchBetweenTwoRanges) {
  EXPECT_THAT(said_of("loader"),
              AllOf(HasSubstr("the loop has done no GPU work"),
                    HasSubstr("1 for input in DataLoader.__next__ (" + line_of("loader"))));
}

TEST_F(WatchingTorch, KeepsTheThresholdForTheStepsOfEpochs) {
  EXPECT_THAT(said_of("epochs"), AllOf(HasSubstr("1 for blocked in sleep (" + line_of("epochs")),
                                       testing::Not(HasSubstr(R"(named "epoch")"))));
}

TEST_F(WatchingTorch, FollowsALoopWithoutRangesPastItsEvaluations) {
  EXPECT_THAT(said_of("unmarked"), HasSubstr("1 for blocked in sleep (" + line_of("unmarked")));
}

TEST_F(WatchingTorch, NamesWhatStoppedAnEventLoop) {
  EXPECT_THAT(said_of("event_loop"), HasSubstr("for blocked in sleep (" + line_of("event_loop")));
}

TEST_F(WatchingTorch, NamesTheKernelThatRequestsQueuedBehindInAnExecutor) {
  EXPECT_THAT(said_of("executor"), AllOf(testing::ContainsRegex("1 for compute in .*spin_kernel"),
                                         testing::ContainsRegex("2 for contention behind .*spin_kernel")));
}

TEST_F(WatchingTorch, TellsOfAWorkerThatFailsAndOfOneThatIsKilledInARequest) {
  EXPECT_THAT(said_of("workers"),
              AllOf(HasSubstr("exited with a status other than 0"),
                    HasSubstr("when request had been open for 1."), HasSubstr(line_of("workers"))));
}

}  // namespace
}  // namespace gpuwait
