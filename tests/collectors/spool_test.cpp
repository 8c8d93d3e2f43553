#include <gmock/gmock.h>
#include <sys/resource.h>

#include "collectors/record/spool_folder.hpp"
#include "tests/support/scratch_folder.hpp"

namespace gpuwait::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr Nanos epoch{1'800'000'000'000'000'001};  // CUPTI's time at the trace's zero
constexpr StreamKey stream{1, 13};

// Chunks as the injected library writes them, each with names of its own.
class Chunk {
 public:
  Chunk() { activity().clock = {{.other = epoch, .host = Time{}}}; }

  Chunk& hardware(char gpu) {
    activity().devices.push_back({.device = 0, .name = name("A GPU"), .uuid = {gpu}});
    activity().contexts.push_back({.context = 1, .parent = 1, .default_stream = 7});
    activity().contexts.push_back({.context = 2, .parent = 1});
    activity().streams.push_back({stream, -3, StreamKind::non_blocking});
    chunk_.devices.push_back({.uuid = {gpu}, .name = {'G'}, .limits = {.sms = 132}, .mps = true});
    return *this;
  }
  Chunk& kernel(std::uint32_t correlation, Nanos start, StreamKey on = stream) {
    activity().ops.push_back({.name = name("k"),
                              .correlation = correlation,
                              .start = epoch + start,
                              .end = epoch + start + 5us,
                              .stream = on});
    return *this;
  }
  Chunk& copy(CopyDirection direction) {
    kernel(1, 0us);
    activity().ops.back().kind = OpKind::copy;
    activity().ops.back().direction = direction;
    return *this;
  }
  Chunk& call(const char* what, std::uint32_t correlation, Nanos start, bool failed = false) {
    activity().calls.push_back({correlation, 99, epoch + start, epoch + start + 2us, name(what), failed});
    return *this;
  }
  Chunk& link(std::uint32_t correlation, StreamKey on, std::uint64_t event) {
    activity().links.push_back({correlation, on, event});
    return *this;
  }
  Chunk& last(const std::string& problem = "") {
    chunk_.last = true;
    chunk_.problem = problem;
    return *this;
  }
  operator const SpoolChunk&() const { return chunk_; }

 private:
  Activity& activity() { return chunk_.activity; }
  std::uint32_t name(const char* text) {
    activity().names.emplace_back(text);
    return activity().names.size() - 1;
  }

  SpoolChunk chunk_;
};

class Spool : public testing::Test {
 protected:
  SpoolWriter process(std::int64_t pid, const std::string& boot = SpoolHead::here().boot) {
    return {spool.path(), *control, {.pid = pid, .program = "app", .host = "node", .boot = boot}};
  }
  Trace trace() { return read_spool_folder(spool.path()).merge_all(); }
  fs::path file() {
    for (const auto& entry : fs::directory_iterator(spool.path())) {
      if (entry.path().filename() != control_name) return entry.path();
    }
    throw std::runtime_error("no process has written");
  }

  ScratchFolder scratch;
  SpoolFolder spool{scratch / "spool-", HostClock::starting_now(), {Time{}, Time::max()}};
  SpoolControl::Mapped control = SpoolControl::map(spool.path());
};

TEST_F(Spool, JoinsRecordsThatComeInAnyChunk) {
  SpoolWriter app = process(5);
  app.append(Chunk{}.kernel(8, 30us).call("cuLaunchKernel", 8, 21us));
  app.append(Chunk{}.hardware('a').call("__cudaLaunchKernel_ptsz_v13000", 8, 20us).last());
  const Trace whole = trace();
  ASSERT_EQ(whole.ops.size(), 1);
  const Op& op = whole.ops[OpId{}];
  EXPECT_EQ(op.ran, (Interval{Time(30us), Time(35us)}));
  EXPECT_EQ(op.launch, (Interval{Time(20us), Time(22us)}));
  EXPECT_EQ(whole.names[op.call.value()], "cudaLaunchKernel");
  EXPECT_EQ(whole.streams[op.stream].priority, -3);
  EXPECT_EQ(whole.processes[ProcessId{}], (Process{"app:5", 5, true}));
  EXPECT_EQ(whole.devices[DeviceId{}].limits.value().sms, 132);
  EXPECT_EQ(whole.provenance.partial, std::nullopt);
}

TEST_F(Spool, LinksAWaitToTheRecordingOfItsEvent) {
  process(5).append(Chunk{}
                        .hardware('a')
                        .kernel(1, 0us)
                        .call("cudaEventRecord_v3020", 2, 10us)
                        .link(2, stream, 100)
                        .call("cudaEventRecord_v3020", 3, 20us)
                        .link(3, stream, 101)
                        .call("cudaStreamWaitEvent_v3020", 4, 30us)
                        .link(4, {1, 7}, 100)
                        .last());
  const Trace whole = trace();
  const Call& wait = whole.calls[CallId{2}];
  EXPECT_EQ(whole.calls[wait.record.value()].ran.start, Time(10us));
  EXPECT_EQ(whole.streams[wait.stream.value()].kind, StreamKind::legacy_default);
  EXPECT_EQ(whole.counters.at(counter::ops_without_launch), 1);
}

TEST_F(Spool, LeavesOutEventCallsThatWereCapturedIntoAGraph) {
  process(5).append(Chunk{}
                        .hardware('a')
                        .kernel(1, 0us)
                        .call("cudaStreamBeginCapture_ptsz_v10000", 2, 10us)
                        .call("cudaEventRecord_v3020", 3, 20us)
                        .call("cudaStreamWaitEvent_v3020", 4, 30us)
                        .call("cudaStreamEndCapture_ptsz_v10000", 5, 40us)
                        .call("cudaStreamBeginCapture_v10000", 6, 50us, /*failed=*/true)
                        .call("cudaEventRecord_v3020", 7, 60us)
                        .last());
  const Trace whole = trace();
  ASSERT_EQ(whole.calls.size(), 2);
  EXPECT_EQ(whole.calls[CallId{0}].kind, CallKind::graph_build);
  EXPECT_EQ(whole.calls[CallId{1}].ran.start, Time(60us));
}

TEST_F(Spool, NamesAStreamByItsNumberAndKeepsACopysDirection) {
  process(4).append(Chunk{}.hardware('a').kernel(1, 0us, {1, 7}).last());
  process(5).append(Chunk{}.hardware('a').copy(CopyDirection::to_host).last());
  const Trace whole = trace();
  EXPECT_EQ(whole.streams[StreamId{0}].name, "stream 7");
  EXPECT_EQ(whole.streams[StreamId{1}].number, 13U);
  EXPECT_EQ(whole.ops[OpId{1}].direction, CopyDirection::to_host);
}

TEST_F(Spool, DoesNotCountALaunchWithoutAnOpAsALoss) {
  process(5).append(Chunk{}
                        .hardware('a')
                        .call("cudaLaunchKernel", 1, 0us)
                        .kernel(1, 5us)
                        .call("cudaMemsetAsync", 2, 10us)
                        .last());
  const Trace whole = trace();
  for (const auto& [name, count] : whole.counters) EXPECT_EQ(count, 0) << name;
}

TEST_F(Spool, AGreenContextSharesItsParentsTurns) {
  process(5).append(Chunk{}.hardware('a').kernel(1, 0us).kernel(2, 0us, {2, 20}).last());
  const Trace whole = trace();
  ASSERT_EQ(whole.streams.size(), 2);
  EXPECT_EQ(whole.streams[StreamId{1}].context, whole.streams[StreamId{0}].context);
}

TEST_F(Spool, MatchesGpusByUuidAndLeavesOutProcessesWithoutWork) {
  process(5).append(Chunk{}.hardware('a').kernel(1, 0us).last());
  process(6).append(Chunk{}.hardware('b').kernel(1, 0us).last());
  process(7).append(Chunk{}.hardware('a').kernel(1, 0us).last());
  process(4).append(Chunk{}.last());
  const Trace whole = trace();
  EXPECT_EQ(whole.processes.size(), 3);
  EXPECT_EQ(whole.devices.size(), 2);
  EXPECT_EQ(whole.provenance.partial, std::nullopt);
}

TEST_F(Spool, AFileCutAnywhereGivesItsWholeChunksAndSaysThatItWasCut) {
  SpoolWriter app = process(5);
  app.append(Chunk{}.hardware('a').kernel(1, 0us));
  const std::uintmax_t first = fs::file_size(file());
  app.append(Chunk{}.kernel(2, 10us).last());
  for (std::uintmax_t size = fs::file_size(file()); size-- > 0;) {
    fs::resize_file(file(), size);
    const Trace cut = trace();
    ASSERT_EQ(cut.ops.size(), size >= first ? 1 : 0) << size;
    ASSERT_THAT(cut.provenance.partial.value(),
                HasSubstr(size < first ? "2 of the 2 ops" : "1 of the 2 ops"));
  }
}

TEST_F(Spool, AProcessThatLeftBeforeItSavedAnythingMakesItPartial) {
  process(4);
  process(5).append(Chunk{}.hardware('a').kernel(1, 0us).last());
  EXPECT_THAT(trace().provenance.partial.value(), HasSubstr("app:4 was cut short"));
  EXPECT_EQ(trace().counters.at(counter::processes_cut_short), 1);
}

TEST_F(Spool, CountsWhatDidNotFitAndGoesOn) {
  SpoolWriter app = process(5);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full{.rlim_cur = fs::file_size(file()) + 10, .rlim_max = before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &full);
  app.append(Chunk{}.kernel(1, 0us).kernel(2, 10us));
  setrlimit(RLIMIT_FSIZE, &before);
  app.append(Chunk{}.kernel(3, 20us).last());
  const Trace whole = trace();
  EXPECT_EQ(whole.ops.size(), 1);
  EXPECT_EQ(whole.counters.at(counter::records_unwritten), 2);
  EXPECT_THAT(whole.provenance.partial.value(), HasSubstr("disk was full"));
}

TEST_F(Spool, SaysWhyAProcessWasNotRecorded) {
  process(5).append(Chunk{}.last("it uses CUPTI itself"));
  process(6, "another boot").append(Chunk{}.kernel(1, 0us).last());
  const Trace whole = trace();
  EXPECT_TRUE(whole.ops.empty());
  EXPECT_EQ(whole.counters.at(counter::processes_not_recorded), 2);
  EXPECT_THAT(whole.provenance.partial.value(), HasSubstr("uses CUPTI itself"));
  EXPECT_THAT(whole.provenance.notes.at(0), HasSubstr("other hosts"));
}

TEST_F(Spool, IsPrivateAndSurvivesADamagedFile) {
  EXPECT_EQ(fs::status(spool.path()).permissions(), fs::perms::owner_all);
  put_bytes(spool.path() / "process-1", std::string(100, 'x'));
  process(5).append(Chunk{}.kernel(1, 0us).last());
  EXPECT_EQ(trace().ops.size(), 1);
  EXPECT_THAT(trace().provenance.partial.value(), HasSubstr("process-1 is damaged"));
}

}  // namespace
}  // namespace gpuwait::test
