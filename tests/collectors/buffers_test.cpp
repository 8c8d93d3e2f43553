#include <cupti_activity.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <set>
#include <thread>

#include "collectors/cupti/buffer_pool.hpp"
#include "collectors/cupti/decoder.hpp"
#include "collectors/spool/op_names.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;

// CUPTI steps through a buffer by the sizes of its own records.
#if CUPTI_API_VERSION >= 130000
using KernelRecord = CUpti_ActivityKernel10;
#else
using KernelRecord = CUpti_ActivityKernel9;
#endif

// CUPTI counts from 1970, so its times do not fit in a double.
constexpr std::uint64_t cupti_epoch = 1'800'000'000'000'000'001;

Nanos cupti_time(std::uint64_t time) { return Nanos(cupti_epoch + time); }

template <class Record>
Record timed(CUpti_ActivityKind kind, std::uint64_t start, std::uint64_t end) {
  Record record{};
  record.kind = kind;
  record.start = cupti_epoch + start;
  record.end = cupti_epoch + end;
  return record;
}

KernelRecord kernel(const char* name, std::uint64_t start = 100, std::uint64_t end = 200) {
  auto record = timed<KernelRecord>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, start, end);
  record.name = name;
  return record;
}

CUpti_ActivityMemcpy6 copy(CUpti_ActivityMemcpyKind direction) {
  auto record = timed<CUpti_ActivityMemcpy6>(CUPTI_ACTIVITY_KIND_MEMCPY, 300, 400);
  record.copyKind = direction;
  return record;
}

CUpti_ActivityMemset4 fill() { return timed<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, 500, 600); }

CUpti_ActivityAPI call() { return timed<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_RUNTIME, 10, 20); }

CUpti_ActivityMarker2 marker(CUpti_ActivityFlag flag, std::uint32_t id, std::uint64_t time,
                             std::uint32_t thread, const char* name) {
  CUpti_ActivityMarker2 record{};
  record.kind = CUPTI_ACTIVITY_KIND_MARKER;
  record.flags = flag;
  record.id = id;
  record.timestamp = cupti_epoch + time;
  record.objectKind = CUPTI_ACTIVITY_OBJECT_THREAD;
  record.objectId.pt.threadId = thread;
  record.name = name;
  return record;
}

CUpti_ActivityMarker2 opens(std::uint32_t id, const char* name, std::uint64_t time) {
  return marker(CUPTI_ACTIVITY_FLAG_MARKER_START, id, time, 7, name);
}

CUpti_ActivityMarker2 closes(std::uint32_t id, std::uint64_t time) {
  return marker(CUPTI_ACTIVITY_FLAG_MARKER_END, id, time, 8, nullptr);
}

// Lays the records end to end in one buffer, as CUPTI does.
template <class... Records>
void feed(CuptiDecoder& decoder, const Records&... records) {
  std::vector<std::uint8_t> buffer((sizeof(Records) + ...));
  std::uint8_t* next = buffer.data();
  ((std::memcpy(next, &records, sizeof records), next += sizeof records), ...);
  decoder.decode(buffer);
}

template <class... Records>
Activity decoded(const Records&... records) {
  CuptiDecoder decoder;
  feed(decoder, records...);
  return decoder.take();
}

std::vector<std::string> op_names(const Activity& activity) {
  std::vector<std::string> names;
  names.reserve(activity.ops.size());
  for (const GpuActivity& op : activity.ops) names.push_back(activity.names.at(op.name));
  return names;
}

using Names = std::vector<std::string>;

TEST(CuptiDecoder, ReadsAKernel) {
  KernelRecord record = kernel("_Z5scalePfi");
  record.correlationId = 41;
  record.channelID = 5;
  record.graphNodeId = 0x1'0000'0002;
  record.gridX = 132;
  record.gridY = 2;
  record.gridZ = 3;
  record.blockX = 64;
  record.blockY = 4;
  record.blockZ = 1;
  record.registersPerThread = 40;
  record.staticSharedMemory = 1000;
  record.dynamicSharedMemory = 24;
  record.sharedMemoryExecuted = 8192;

  const Activity activity = decoded(record);
  ASSERT_EQ(op_names(activity), Names{"scale(float*, int)"});
  const GpuActivity& op = activity.ops.front();
  EXPECT_EQ(op.kind, OpKind::kernel);
  EXPECT_EQ(op.correlation, 41U);
  EXPECT_EQ(op.channel, 5U);
  EXPECT_EQ(op.node, 0x1'0000'0002U);
  EXPECT_EQ(op.start, cupti_time(100));
  EXPECT_EQ(op.end, cupti_time(200));
  EXPECT_EQ(op.shape, (Shape{{132, 2, 3}, {64, 4, 1}, 40, 1024, 8192}));
  EXPECT_EQ(activity.records_dropped, 0);
}

TEST(CuptiDecoder, ReadsCopiesAndMemsetsOfAnySize) {
  CUpti_ActivityMemcpy6 upload = copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
  upload.bytes = 5'000'000'000;
  upload.correlationId = 1;
  CUpti_ActivityMemset4 zeroing = fill();
  zeroing.bytes = 6'000'000'000;
  zeroing.correlationId = 2;

  const Activity activity = decoded(upload, zeroing);
  ASSERT_EQ(op_names(activity), (Names{"copy to device", "memset"}));
  const auto facts = [](const GpuActivity& op) {
    return std::tuple(op.kind, op.correlation, op.bytes, op.start, op.end);
  };
  EXPECT_EQ(facts(activity.ops[0]),
            std::tuple(OpKind::copy, 1U, 5'000'000'000, cupti_time(300), cupti_time(400)));
  EXPECT_EQ(facts(activity.ops[1]),
            std::tuple(OpKind::memset, 2U, 6'000'000'000, cupti_time(500), cupti_time(600)));
}

TEST(CuptiDecoder, NamesACopyAfterItsDirection) {
  EXPECT_EQ(op_names(decoded(copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH), copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOD),
                             copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOH))),
            (Names{"copy to host", "copy on device", "copy on host"}));
}

TEST(CuptiDecoder, ReadsALaunchCallThatComesAfterItsKernel) {
  CUpti_ActivityAPI record = call();
  record.correlationId = 41;
  record.threadId = 1234;
  const Activity activity = decoded(kernel("k"), record);
  ASSERT_EQ(activity.calls.size(), 1U);
  const CallActivity& read = activity.calls.front();
  EXPECT_EQ(std::tie(read.correlation, read.thread, read.start, read.end),
            std::tuple(41U, 1234U, cupti_time(10), cupti_time(20)));
}

TEST(CuptiDecoder, KeepsWhetherACallFailedAndWhereACopyWent) {
  CUpti_ActivityAPI refused = call();
  refused.returnValue = 900;
  const Activity activity = decoded(call(), refused, copy(CUPTI_ACTIVITY_MEMCPY_KIND_ATOH));
  EXPECT_FALSE(activity.calls.at(0).failed);
  EXPECT_TRUE(activity.calls.at(1).failed);
  EXPECT_EQ(activity.ops.at(0).direction, CopyDirection::to_host);
}

TEST(CuptiDecoder, CountsOpsWithoutTimesAndKeepsTheRest) {
  KernelRecord unknown = kernel("unknown");
  unknown.start = unknown.end = 0;
  CUpti_ActivityMemcpy6 unfinished = copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
  unfinished.end = 0;
  CUpti_ActivityMemset4 unstarted = fill();
  unstarted.start = 0;
  CUpti_ActivityAPI untimed = call();
  untimed.start = untimed.end = 0;

  const Activity activity = decoded(unknown, unfinished, unstarted, untimed, kernel("instant", 5, 5));
  EXPECT_EQ(activity.ops_without_times, 3);
  EXPECT_EQ(op_names(activity), Names{"instant"});
  EXPECT_TRUE(activity.calls.empty());
}

TEST(CuptiDecoder, JoinsARangesMarkersInEitherOrder) {
  for (const Activity& activity : {decoded(kernel("k"), opens(1, "job", 10), closes(1, 90)),
                                   decoded(kernel("k"), closes(1, 90), opens(1, "job", 10))}) {
    ASSERT_EQ(activity.ranges.size(), 1U);
    const RangeActivity& range = activity.ranges.front();
    EXPECT_EQ(activity.names.at(range.name), "job");
    EXPECT_EQ(std::tie(range.thread, range.start, range.end), std::tuple(7U, cupti_time(10), cupti_time(90)));
  }
}

TEST(CuptiDecoder, KeepsOverlappingRangesApart) {
  const Activity activity = decoded(opens(1, "a", 10), opens(2, "b", 20), closes(1, 30), closes(2, 50));
  ASSERT_EQ(activity.ranges.size(), 2U);
  EXPECT_EQ(activity.ranges[0].end - activity.ranges[0].start, 20ns);
  EXPECT_EQ(activity.ranges[1].end - activity.ranges[1].start, 30ns);
}

TEST(CuptiDecoder, MakesNoRangeOfAnInstantMark) {
  const auto instant = marker(CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS, 1, 5, 7, "ready");
  EXPECT_TRUE(decoded(instant, opens(1, "job", 10)).ranges.empty());
}

TEST(CuptiDecoder, MakesNoRangeOfAMarkerWithoutATime) {
  CUpti_ActivityMarker2 start = opens(1, "a", 10);
  CUpti_ActivityMarker2 end = closes(2, 40);
  start.timestamp = end.timestamp = 0;
  EXPECT_TRUE(decoded(start, closes(1, 20), opens(2, "b", 30), end).ranges.empty());
}

TEST(CuptiDecoder, HandsEachRecordOverOnceAndKeepsOpenRanges) {
  CuptiDecoder decoder;
  feed(decoder, kernel("first"), opens(1, "job", 10), call());
  EXPECT_TRUE(decoder.take().ranges.empty());

  feed(decoder, kernel("second"), closes(1, 90));
  const Activity later = decoder.take();
  EXPECT_EQ(op_names(later), Names{"second"});
  EXPECT_TRUE(later.calls.empty());
  ASSERT_EQ(later.ranges.size(), 1U);
  EXPECT_EQ(later.names.at(later.ranges.front().name), "job");
}

TEST(CuptiDecoder, StoresEachNameOnceAndSurvivesAMissingOne) {
  const std::string same = "k";
  const Activity activity = decoded(kernel("k"), kernel(same.c_str()), kernel(nullptr));
  EXPECT_EQ(op_names(activity), (Names{"k", "k", ""}));
  EXPECT_EQ(activity.names.size(), 2U);
}

TEST(CuptiDecoder, PassesOverKindsThatItDoesNotUse) {
  CUpti_ActivityName name{};
  name.kind = CUPTI_ACTIVITY_KIND_NAME;
  const Activity activity = decoded(name, kernel("k"));
  EXPECT_EQ(op_names(activity), Names{"k"});
  EXPECT_EQ(activity.records_dropped, 0);
}

TEST(CuptiDecoder, ReadsStreamsAndOverheads) {
  const CUpti_ActivityStream stream{CUPTI_ACTIVITY_KIND_STREAM, 1, 13, static_cast<std::uint32_t>(-5),
                                    CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT};
  auto load = timed<CUpti_ActivityOverhead3>(CUPTI_ACTIVITY_KIND_OVERHEAD, 3, 4);
  load.overheadKind = CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING;
  const Activity activity = decoded(stream, load);
  EXPECT_EQ(activity.streams.at(0).priority, -5);
  EXPECT_EQ(activity.streams.at(0).kind, StreamKind::blocking);
  EXPECT_EQ(activity.overheads.at(0).kind, CallKind::module_load);
}

TEST(CuptiDecoder, TakesAnEmptyBufferForNoLoss) {
  CuptiDecoder decoder;
  decoder.decode({});
  EXPECT_EQ(decoder.take().records_dropped, 0);
}

TEST(Demangle, ChangesOnlyMangledNames) {
  EXPECT_EQ(demangle("_ZN2ns4gemmIfLi8EEEvPT_"), "void ns::gemm<float, 8>(float*)");
  for (const char* name : {"gpuwait_spin", "f", "_Zbroken", ""}) EXPECT_EQ(demangle(name), name);
}

bool is_zeroed(std::span<const std::uint8_t> buffer) {
  return std::ranges::all_of(buffer, [](std::uint8_t byte) { return byte == 0; });
}

TEST(BufferPool, GivesDistinctAlignedBuffersEvenPastItsStock) {
  BufferPool pool(4096, 1U << 20U);
  pool.stock(2);
  std::set<std::uint8_t*> taken;
  for (int i = 0; i < 3; ++i) {
    const std::span<std::uint8_t> buffer = pool.take();
    EXPECT_EQ(buffer.size(), 4096);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 8, 0U);
    EXPECT_TRUE(is_zeroed(buffer));
    taken.insert(buffer.data());
  }
  EXPECT_EQ(taken.size(), 3U);
}

TEST(BufferPool, StopsGrowingAtItsLimit) {
  BufferPool pool(4096, 4096);
  EXPECT_TRUE(pool.owns(pool.take().data()));
  EXPECT_TRUE(pool.take().empty());
}

TEST(BufferPool, CanLendOnlyWhatIsWaiting) {
  BufferPool pool(4096, 1U << 20U);
  pool.stock(1);
  EXPECT_EQ(pool.take_waiting().size(), 4096);
  EXPECT_TRUE(pool.take_waiting().empty());
}

TEST(BufferPool, ZeroesAndReusesWhatIsGivenBack) {
  BufferPool pool(4096, 1U << 20U);
  const std::span<std::uint8_t> used = pool.take();
  std::ranges::fill(used, 0xff);
  pool.give_back(used.data());
  pool.stock(1);
  EXPECT_EQ(pool.take().data(), used.data());
  EXPECT_TRUE(is_zeroed(used));
}

TEST(BufferPool, NeverLendsOneBufferToTwoThreads) {
  BufferPool pool(4096, 1U << 20U);
  std::atomic<int> clashes = 0;
  {
    std::vector<std::jthread> threads;
    for (std::uint8_t mark = 1; mark <= 4; ++mark) {
      threads.emplace_back([&, mark] {
        for (int i = 0; i < 20; ++i) {
          pool.stock(1);
          std::uint8_t* buffer = pool.take().data();
          if (std::exchange(*buffer, mark) != 0) ++clashes;
          std::this_thread::yield();
          if (*buffer != mark) ++clashes;
          pool.give_back(buffer);
        }
      });
    }
  }
  EXPECT_EQ(clashes, 0);
}

// The sanitizer's build reports a leak otherwise.
TEST(CuptiDecoder, FreesAnOverheadsData) {
  auto record = timed<CUpti_ActivityOverhead3>(CUPTI_ACTIVITY_KIND_OVERHEAD, 10, 20);
  record.overheadKind = CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL;
  record.overheadData = std::malloc(16);
  EXPECT_EQ(decoded(record).overheads.at(0).kind, CallKind::queue_full);
}

}  // namespace
}  // namespace gpuwait::test
