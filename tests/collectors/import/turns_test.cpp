#include "tests/collectors/import/import_test.hpp"

namespace gpuwait {
namespace {

using testing::ElementsAre;

// The tag 8 begins a turn and 7 ends it.
class Turns : public ImportTest {
 protected:
  static std::string switches(const std::string& rows) {
    return table("GPU_CONTEXT_SWITCH_EVENTS", "seqNo, tag, timestamp, globalPid, contextId", rows);
  }

  std::string sliced = kernels("(1, 110, 450, 5 << 24, 0, 1, 7, 1)");
  std::string first_turn = "(0, 8, 100, 5 << 24, 515), (1, 7, 200, 5 << 24, 515),";
  std::string foreign_turn = "(2, 8, 210, 9 << 24, 600), (3, 7, 390, 9 << 24, 600),";
  std::string last_turn = "(4, 8, 400, 5 << 24, 519), (5, 7, 500, 5 << 24, 519)";
};

TEST_F(Turns, CutAKernelIntoExecutingTimeAndGaps) {
  const Trace trace = nsight(sliced + switches(first_turn + foreign_turn + last_turn));
  EXPECT_EQ(op_named(trace, "first").executing, Nanos{140});
  EXPECT_THAT(trace.gaps, ElementsAre(Gap{OpId{}, between(200, 400)}));
  EXPECT_THAT(trace.turns, ElementsAre(Turn{{}, ProcessId{0}, 1, between(100, 200)},
                                       Turn{{}, ProcessId{1}, 600, between(210, 390)},
                                       Turn{{}, ProcessId{0}, 1, between(400, 500)}));
  EXPECT_EQ(trace.processes[ProcessId{1}].pid, 9);
  EXPECT_EQ(trace.streams.size(), 1U);
}

TEST_F(Turns, AreUnknownWithoutTheEvents) {
  const Trace trace = nsight(sliced + kernels("(2, 210, 390, 9 << 24, 0, 1, 7, 1)"));
  EXPECT_FALSE(op_named(trace, "first").executing);
  EXPECT_THAT(trace.provenance.notes, Contains(HasSubstr("Several contexts share a GPU")));
}

TEST_F(Turns, SayNothingOfAKernelDuringWhichEventsWereLost) {
  const std::string whole = kernels("(2, 460, 470, 5 << 24, 0, 1, 7, 2)");
  for (const char* between_turns : {"", "(2, 2, 205, 0, 0), (3, 7, 390, 5 << 24, 515),"}) {
    const Trace trace = nsight(sliced + whole + switches(first_turn + between_turns + last_turn));
    EXPECT_FALSE(op_named(trace, "first").executing) << between_turns;
    EXPECT_EQ(op_named(trace, "second").executing, Nanos{10});
    EXPECT_EQ(trace.counters.at(counter::kernels_outside_turns), 1);
  }
}

TEST_F(Turns, SayNothingOfAKernelThatOutlastsThem) {
  const Trace trace = nsight(sliced + switches(first_turn + foreign_turn + "(4, 8, 400, 5 << 24, 519)"));
  EXPECT_FALSE(op_named(trace, "first").executing);
  EXPECT_TRUE(trace.gaps.empty());
}

TEST_F(Turns, OfAnMpsServerAreNotItsClientsGaps) {
  const Trace trace = nsight(sliced + switches("(0, 8, 100, 9 << 24, 600), (1, 7, 500, 9 << 24, 600)"));
  EXPECT_EQ(trace.turns.size(), 1U);
  EXPECT_FALSE(op_named(trace, "first").executing);
}

TEST_F(Turns, GoToTheContextWhoseKernelsStartInThem) {
  const Trace trace = nsight(sliced + kernels("(2, 220, 380, 5 << 24, 0, 2, 8, 2)") +
                             switches(first_turn + "(2, 8, 210, 5 << 24, 600), (3, 7, 390, 5 << 24, 600),"
                                                   "(4, 8, 400, 5 << 24, 515), (5, 7, 500, 5 << 24, 515)"));
  EXPECT_EQ(trace.turns.at(1).context, 2U);
  EXPECT_EQ(op_named(trace, "first").executing, Nanos{140});
  EXPECT_EQ(op_named(trace, "second").executing, Nanos{160});
}

TEST_F(Turns, ThatMayBeAKernelsOwnAreNotItsGaps) {
  const Trace trace = nsight(sliced + kernels("(2, 600, 700, 5 << 24, 0, 2, 8, 2)") +
                             switches(first_turn + "(2, 8, 210, 5 << 24, 600), (3, 7, 390, 5 << 24, 600),"
                                                   "(4, 8, 400, 5 << 24, 515), (5, 7, 500, 5 << 24, 515)"));
  EXPECT_EQ(trace.turns.at(1).context, 0U);
  EXPECT_FALSE(op_named(trace, "first").executing);
}

TEST_F(Turns, OfAnotherGpuAreLeftOut) {
  const Trace trace = nsight(sliced + table("TARGET_INFO_CUDA_DEVICE", "pid, cudaId, gpuId", "(5, 0, 3)") +
                             table("GPU_CONTEXT_SWITCH_EVENTS", "seqNo, tag, timestamp, globalPid, gpuId",
                                   "(0, 8, 100, 5 << 24, 3), (1, 8, 150, 9 << 24, 0), (2, 7, 160, 9 << 24, "
                                   "0), (3, 7, 500, 5 << 24, 3)"));
  EXPECT_EQ(trace.turns.size(), 1U);
  EXPECT_EQ(op_named(trace, "first").executing, Nanos{340});
}

}  // namespace
}  // namespace gpuwait
