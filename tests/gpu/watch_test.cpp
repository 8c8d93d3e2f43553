#include "tests/gpu/gpu_test.hpp"

namespace gpuwait {
namespace {

using Watching = GpuTest;

TEST_F(Watching, SaysWhatAHangWaitsFor) {
  const Ending ending =
      run_gpuwait({"watch", "-o", folder / "saves", "--hang", "1s", "--", beside_us("unruly"), "hang"});
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_THAT(ending.err, testing::AllOf(testing::ContainsRegex("stuck[^ ]*.* has not ended after 1.* Saved"),
                                         testing::HasSubstr("waits for an event of stream"),
                                         testing::HasSubstr("Thread ")));
}

TEST_F(Watching, NamesEachCollectionAndSavesNothingOfTheFixedProgram) {
  if (!Program("/usr/bin/env", {"python3", "-c", "import torch"}, {}).finish().exited(0))
    GTEST_SKIP() << "no PyTorch";
  std::vector<std::string> words{
      "watch", "-o", folder / "saves", "--", "python3", example("troubles/in_torch.py"), "collector"};
  EXPECT_THAT(run_gpuwait(words).err, testing::ContainsRegex("7 for gc in in_torch.py:38"));
  words.emplace_back("fixed");
  EXPECT_THAT(run_gpuwait(words).err, testing::HasSubstr("none was slow; 0 traces kept"));
}

}  // namespace
}  // namespace gpuwait
