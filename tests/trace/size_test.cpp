#include <gtest/gtest.h>

#include <random>

#include "tests/support/scratch_folder.hpp"
#include "tests/trace/sample_trace.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr int launches = 100'000;

// Four tasks take turns. Each job is one probed launch with every optional field, which waits and runs for
// up to `scale`.
Trace one_launch_to_a_job(Nanos scale, int count = launches) {
  std::mt19937_64 engine(1);
  const auto up_to = [&](Nanos most) { return Nanos{engine() % most.count()}; };

  Trace trace = sample_trace();
  Op op = trace.ops[OpId{0}];
  op.bytes = 1 << 20;
  std::array<TaskId, 4> tasks{};
  for (TaskId& task : tasks) task = trace.tasks.add(trace.tasks[TaskId{1}]);

  Time release{3min};
  for (int i = 0; i < count; ++i) {
    release += up_to(scale);
    const Time launch = release + up_to(100us);
    const Time start = launch + 5us + up_to(scale);
    op.task = tasks.at(i % tasks.size());
    op.launch = Interval{launch, launch + 3us + up_to(10us)};
    op.ran = {start, start + 5us + up_to(scale)};
    op.executing = op.ran.length();
    op.probe = Probe{{start + up_to(2us), op.ran.end - up_to(2us)}, start + op.ran.length() / 2};
    op.job = trace.jobs.add({*op.task, release, op.ran.end + up_to(20us), up_to(scale), true});
    trace.ops.add(op);
  }
  return trace;
}

// Waves of 264 blocks on 132 SMs.
void add_blocks(Trace& trace, int blocks_each) {
  std::mt19937_64 engine(2);
  trace.blocks.clear();
  for (const Op& op : trace.ops) {
    OpBlocks& list = trace.blocks.emplace_back(OpBlocks{trace.ops.id_of(op), {}});
    const Nanos wave = op.ran.length() / (1 + blocks_each / 264);
    for (int block = 0; block < blocks_each; ++block) {
      const Time start = op.ran.start + wave * (block / 264) + Nanos{engine() % 4000};
      list.blocks.push_back(
          {{start, start + wave + Nanos{engine() % 4000}}, static_cast<std::uint32_t>(engine() % 132)});
    }
  }
}

double file_size(const Trace& trace) {
  const ScratchFolder folder;
  TraceOutput(folder / "trace.gpuwait").write(trace);
  return static_cast<double>(std::filesystem::file_size(folder / "trace.gpuwait"));
}

class LaunchSize : public testing::TestWithParam<int> {};

TEST_P(LaunchSize, IsAtMost64BytesWithItsJob) {
  const double bytes = file_size(one_launch_to_a_job(GetParam() * 1us)) / launches;
  RecordProperty("bytes", std::to_string(bytes));
  EXPECT_LE(bytes, 64);
}
INSTANTIATE_TEST_SUITE_P(Microseconds, LaunchSize, testing::Values(10, 1000, 10'000),
                         testing::PrintToStringParamName());

class BlockSize : public testing::TestWithParam<int> {};

TEST_P(BlockSize, IsAtMost16Bytes) {
  Trace trace = one_launch_to_a_job(1ms, launches / GetParam());
  trace.blocks.clear();
  const double without = file_size(trace);
  add_blocks(trace, GetParam());
  const double bytes = (file_size(trace) - without) / static_cast<double>(trace.ops.size()) / GetParam();
  RecordProperty("bytes", std::to_string(bytes));
  EXPECT_LE(bytes, 16);
}
// 200 blocks make a blob of just over half a page, which wastes the most.
INSTANTIATE_TEST_SUITE_P(BlocksToAnOp, BlockSize, testing::Values(1, 200, 2112),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpuwait
