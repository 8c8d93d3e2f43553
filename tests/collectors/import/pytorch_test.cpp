#include "collectors/import/pytorch/microseconds.hpp"
#include "tests/collectors/import/import_test.hpp"

namespace gpuwait {
namespace {

class Pytorch : public ImportTest {
 protected:
  static std::string event(const std::string& category, const std::string& name, const std::string& start,
                           const std::string& duration, const std::string& arguments = "") {
    const bool on_host =
        category == "cuda_runtime" || category == "cuda_driver" || category == "user_annotation";
    return R"({"ph": "X", "cat": ")" + category + R"(", "name": ")" + name + R"(", )" +
           (on_host ? R"("pid": 50, "tid": 51)" : R"("pid": 0, "tid": 7)") + R"(, "ts": )" + start +
           R"( , "dur": )" + duration + R"(, "args": {)" + arguments + "}}";
  }
  static std::string json(const std::vector<std::string>& events, const std::string& after = "") {
    std::string text = R"({"schemaVersion": 1, "traceEvents": [)";
    for (const std::string& item : events) text += (&item == events.data() ? "" : ",\n") + item;
    return text + "]" + after + "}";
  }
  [[nodiscard]] Trace open(const std::vector<std::string>& events, const std::string& after = "") const {
    put_bytes(file, json(events, after));
    return open_trace(file);
  }
};

TEST_F(Pytorch, TellsLostKernelsFromThoseThatTheWindowCutOff) {
  std::vector<std::string> events;
  for (int id = 1; id <= 6; ++id) {
    const std::string link = R"("correlation": )" + std::to_string(id);
    events.push_back(event("cuda_runtime", id == 4 ? "cudaMemsetAsync" : "cudaLaunchKernel",
                           std::to_string(10 * id), "1", link));
    if (id == 2 || id == 5) events.push_back(event("kernel", "k", std::to_string((10 * id) + 5), "1", link));
  }
  const Counters counters = open(events).counters;
  EXPECT_EQ(counters.at(counter::launches_without_op), 4);
  EXPECT_EQ(counters.at(counter::kernels_lost), 1);
}

TEST(Microseconds, AreReadExactly) {
  using importing::parse_microseconds;
  EXPECT_EQ(parse_microseconds("1712867402348700.123"), Nanos{1'712'867'402'348'700'123});
  EXPECT_EQ(parse_microseconds("1.712867402348700123e+15"), Nanos{1'712'867'402'348'700'123});
  EXPECT_EQ(parse_microseconds("5.97"), Nanos{5970});
  EXPECT_EQ(parse_microseconds("2.2399999999999998"), Nanos{2240});
  EXPECT_EQ(parse_microseconds("1E-03"), Nanos{1});
  EXPECT_EQ(parse_microseconds("1e-9"), Nanos{0});
  EXPECT_EQ(parse_microseconds("-3"), Nanos{-3000});
  for (const char* bad :
       {"", "-", "12x", "1e", "1e99", "1e999", "18446744073709551615", "2305843009213694"}) {
    EXPECT_FALSE(parse_microseconds(bad)) << bad;
  }
}

TEST_F(Pytorch, KeepsNanosecondsSinceTheEpoch) {
  const Trace trace =
      open({event("kernel", "_Z4workPf", "1700000000000010.003", "0.001",
                  R"("correlation": 4, "grid": [8, 2, 1], "block": [128, 1, 1], "registers per thread": 32)"),
            event("cuda_driver", "cuLaunchKernel", "1700000000000000.001", "2", R"("correlation": 4)")});
  const Op& op = op_named(trace, "work(float*)");
  EXPECT_EQ(op.ran, between(10'002, 10'003));
  EXPECT_EQ(op.launch, between(0, 2000));
  EXPECT_EQ(op.thread, 51U);
  EXPECT_EQ(trace.shapes[op.shape.value()], (Shape{{8, 2, 1}, {128, 1, 1}, 32}));
  EXPECT_EQ(trace.provenance.origin.value().zero.count(), 1'700'000'000'000'000'001);
}

TEST_F(Pytorch, HasAnOriginOnlyIfTheFileGivesOne) {
  const std::string kernel = event("kernel", "k", "5.5", "1");
  EXPECT_FALSE(open({kernel}).provenance.origin);
  const Provenance provenance =
      open({kernel}, R"(, "baseTimeNanoseconds": 1700000000000000001, "cuda_driver_version": 12040)")
          .provenance;
  EXPECT_EQ(provenance.origin.value().zero.count(), 1'700'000'000'000'005'501);
  EXPECT_EQ(provenance.versions.at("cuda_driver"), "12.4");
}

TEST_F(Pytorch, ReadsOldFilesWithKeysInAnyOrder) {
  const Trace trace = open({
      R"({"args": {"correlation": 4}, "cat": "Kernel", "dur": 2, "name": "k", "ph": "X", "pid": 1, "tid": "stream 9", "ts": 20})",
      R"({"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 50, "tid": "52", "ts": 10, "dur": 1, "args": {"correlation": 4}})",
      R"({"name": "process_name", "ph": "M", "pid": 50, "args": {"name": "python"}})",
      event("Memcpy", "Memcpy HtoD (Pageable -> Device)", "30", "1", R"("bytes": 64)"),
      event("Memset", "Memset (Device)", "40", "1"),
  });
  const Op& kernel = op_named(trace, "k");
  const Stream& stream = trace.streams[kernel.stream];
  EXPECT_EQ(kernel.thread, 52U);
  EXPECT_EQ(stream, (Stream{.name = "stream 9", .number = 9}));
  EXPECT_EQ(trace.devices[stream.device], (Device{.ordinal = 1}));
  EXPECT_EQ(trace.processes[stream.process], (Process{"python:50", 50}));
  EXPECT_EQ(op_named(trace, "copy to device").bytes, 64);
  EXPECT_EQ(op_named(trace, "copy to device").direction, CopyDirection::to_device);
  EXPECT_EQ(op_named(trace, "copy to device").pageable, true);
  EXPECT_EQ(op_named(trace, "memset").kind, OpKind::memset);
}

TEST_F(Pytorch, TakesOnlyWorkForOpsAndLeavesItsTimesAlone) {
  const Trace trace =
      open({event("kernel", "long", "0", "10"), event("kernel", "overlapping", "9", "0"),
            event("cuda_sync", "Stream Sync", "1", "20"), event("cpu_op", "aten::add", "1", "2"),
            event("gpu_user_annotation", "step", "1", "20"), event("user_annotation", "step", "2", "3")});
  EXPECT_EQ(trace.ops.size(), 2U);
  EXPECT_EQ(op_named(trace, "overlapping").ran, between(9000, 9000));
  EXPECT_EQ(trace.processes.size(), 1U);
  ASSERT_EQ(trace.ranges.size(), 1U);
  EXPECT_EQ(trace.ranges[0].open, between(2000, 5000));
}

TEST_F(Pytorch, CountsOpsWithoutTimes) {
  const Trace trace =
      open({event("Trace", "PyTorch Profiler (0)", "1700000000000000", "50"),
            event("kernel", "good", "1700000000000010", "1"), event("kernel", "zero", "0", "0"),
            event("kernel", "reversed", "1700000000000020", "-5")});
  EXPECT_EQ(op_named(trace, "good").ran, between(10'000, 11'000));
  EXPECT_EQ(trace.counters.at(counter::ops_without_times), 2);
}

TEST_F(Pytorch, GivesAGraphsNodesItsLaunch) {
  const Trace trace = open({event("cuda_runtime", "cudaGraphLaunch", "0", "1", R"("correlation": 4)"),
                            event("kernel", "a", "2", "1", R"("correlation": 4)"),
                            event("kernel", "b", "3", "1", R"("correlation": 4)"),
                            event("kernel", "c", "4", "1", R"("correlation": 5, "graph node id": 0)")});
  EXPECT_TRUE(op_named(trace, "a").in_graph);
  EXPECT_EQ(op_named(trace, "b").launch, between(0, 1000));
  EXPECT_FALSE(op_named(trace, "c").in_graph);
}

TEST_F(Pytorch, LinksAWaitOnlyToAnEarlierRecord) {
  const auto linked_to = [&](const std::string& record) {
    return open({event("kernel", "k", "0", "1", R"("context": 1, "stream": 7)"),
                 event("cuda_runtime", "cudaEventRecord", "1", "1", R"("correlation": 2)"),
                 event("cuda_runtime", "cudaStreamWaitEvent", "3", "1", R"("correlation": 3)"),
                 event("cuda_runtime", "cudaEventRecord", "5", "1", R"("correlation": 4)"),
                 event("cuda_sync", "Stream Wait Event", "3", "1",
                       R"("context": 1, "stream": 8, "correlation": 3, "wait_on_stream": 7,
                          "wait_on_cuda_event_record_corr_id": )" +
                           record)});
  };
  const Trace trace = linked_to("2");
  const Call wait = calls_of(trace, CallKind::stream_wait).at(0);
  EXPECT_EQ(trace.streams[wait.stream.value()].name, "stream 8");
  EXPECT_EQ(trace.calls[wait.record.value()].stream, op_named(trace, "k").stream);
  EXPECT_FALSE(calls_of(linked_to("4"), CallKind::stream_wait).at(0).record);
  EXPECT_FALSE(calls_of(linked_to("-1"), CallKind::stream_wait).at(0).record);
}

TEST_F(Pytorch, HasLimitsOnlyIfAllAreKnown) {
  const auto limits = [&](const std::string& more) {
    const std::string device = R"(, "deviceProperties": [{"id": 0, "totalGlobalMem": 1000, "computeMajor": 8,
      "computeMinor": 6, "maxThreadsPerBlock": 1024, "maxThreadsPerMultiprocessor": 1536, "regsPerBlock": 65536,
      "sharedMemPerBlock": 49152, "regsPerMultiprocessor": 65536, "sharedMemPerBlockOptin": 101376,
      "sharedMemPerMultiprocessor": 102400)";
    return open({event("kernel", "k", "1", "1")}, device + more + "}]").devices[DeviceId{}].limits;
  };
  EXPECT_EQ(limits(R"(, "numSms": 28)"),
            (DeviceLimits{8, 6, 28, 1536, 1024, 16, 65536, 65536, 102400, 49152, 101376, 1024, 1000}));
  EXPECT_FALSE(limits(""));
  EXPECT_FALSE(limits(R"(, "numSms": 99999999999)"));
}

TEST_F(Pytorch, RefusesWhatItCannotTrust) {
  const std::string kernel = event("kernel", "k", "1", "1");
  EXPECT_THAT(refusal_of_bytes(json({event("kernel", "k", "1e30", "1")})), HasSubstr("ts 1e30"));
  EXPECT_THAT(refusal_of_bytes(json({event("cpu_op", "aten::add", "1", "1")})), HasSubstr("no GPU work"));
  EXPECT_THAT(refusal_of_bytes(json({kernel, event("cuda_runtime", "hipLaunchKernel", "1", "1")})),
              HasSubstr("AMD"));
  EXPECT_THAT(refusal_of_bytes(json({kernel}) + json({kernel})), HasSubstr("other text follows"));
  EXPECT_THAT(refusal_of_bytes(json({kernel, event("cuda_runtime", "cudaFree", "1", "1"),
                                     R"({"ph": "X", "cat": "cuda_runtime", "pid": 60, "ts": 1, "dur": 1})"})),
              HasSubstr("several processes"));
}

TEST_F(Pytorch, RefusesAFileCutAnywhere) {
  const std::string whole = json({event("kernel", "k", "1", "1", R"("grid": [1, 1, 1])"),
                                  event("cpu_op", "add", "1", "1"), event("kernel", "k", "2", "1")},
                                 R"(, "more": {"a": {}})");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(refusal_of_bytes(whole.substr(0, size)), HasSubstr("truncated")) << size;
  }
}

TEST_F(Pytorch, RanksOfOneHostThatRunAtOnceAreNotTakenToShareTheirGpu0) {
  std::vector<std::string> paths;
  for (const int pid : {50, 53}) {
    std::vector<std::string> events;
    for (int id = 1; id <= 200; ++id) {
      const std::string link =
          R"("device": 0, "context": 1, "stream": 7, "correlation": )" + std::to_string(id);
      events.push_back(
          event("cuda_runtime", "cudaLaunchKernel", std::to_string((100 * id) + pid), "3", link));
      events.back().replace(events.back().find("50"), 2, std::to_string(pid));
      events.push_back(event("kernel", "k", std::to_string((100 * id) + pid + 8), "80", link));
    }
    put_bytes(paths.emplace_back(folder / std::to_string(pid)),
              json(events, R"(, "host_name": "node", "baseTimeNanoseconds": 1700000000000000000)"));
  }
  const std::vector<NamedTrace> opened = open_traces(paths, Merge::all);
  ASSERT_EQ(opened.size(), 1U);
  EXPECT_EQ(opened[0].trace.devices.size(), 2U);
  EXPECT_EQ(opened[0].trace.counters.at(counter::gpus_told_apart), 2);
}

TEST_F(Pytorch, KeepsAnyLongCallAndAPollThatSleeps) {
  const Trace trace =
      open({event("kernel", "k", "10", "1"), event("cuda_runtime", "cudaSetDevice", "20", "5000"),
            event("cuda_runtime", "cudaGetDevice", "6000", "2"),
            event("cuda_runtime", "cudaEventQuery", "10000", "2"),
            event("cuda_runtime", "cudaEventQuery", "15000", "2"),
            event("cuda_runtime", "cudaEventQuery", "20000", "2"),
            event("cuda_runtime", "cudaStreamQuery", "90000", "5000")});
  std::vector<std::tuple<std::string, CallKind, std::int64_t>> kept;
  for (const Call& call : trace.calls)
    kept.emplace_back(trace.names[call.name], call.kind, call.ran.length().count() / 1000);
  EXPECT_THAT(kept, testing::ElementsAre(std::tuple("cudaSetDevice", CallKind::other, 5000),
                                         std::tuple("cudaEventQuery", CallKind::poll, 10002),
                                         std::tuple("cudaStreamQuery", CallKind::other, 5000)));
}

}  // namespace
}  // namespace gpuwait
