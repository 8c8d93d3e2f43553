#include "tests/collectors/import/import_test.hpp"

namespace gpuwait {
namespace {

using Nsight = ImportTest;

const Stream& stream_of(const Trace& trace, const std::string& op) {
  return trace.streams[op_named(trace, op).stream];
}

TEST_F(Nsight, NeedsNothingButTimes) {
  write_database(table("CUPTI_ACTIVITY_KIND_KERNEL", "start, end", "(100, 250)"));
  const Trace trace = open_trace(file);
  EXPECT_EQ(op_named(trace, "unnamed kernel"), (Op{.ran = between(100, 250)}));
  EXPECT_EQ(trace.devices[DeviceId{}], Device{});
  EXPECT_FALSE(trace.processes[ProcessId{}].pid);
  EXPECT_FALSE(trace.provenance.origin);
  EXPECT_THAT(trace.provenance.evidence, testing::IsEmpty());
  EXPECT_THAT(trace.provenance.notes, Contains(HasSubstr("no CUDA calls")));
}

TEST_F(Nsight, JoinsLaunchesWithinTheirProcess) {
  const Trace trace =
      nsight(kernels("(1, 100, 200, 5 << 24, 0, 1, 7, 1), (2, 300, 400, 6 << 24, 0, 1, 7, 1)") +
             calls("(10, 30, 40, (6 << 24) + 61, 1), (10, 10, 20, (5 << 24) + 51, 1)") +
             table("PROCESSES", "globalPid, name", "((1 << 48) + (5 << 24), '/bin/train')"));
  EXPECT_EQ(op_named(trace, "first").launch, between(10, 20));
  EXPECT_EQ(op_named(trace, "second").launch, between(30, 40));
  EXPECT_EQ(op_named(trace, "second").thread, 61U);
  EXPECT_EQ(trace.names[op_named(trace, "first").call.value()], "cudaLaunchKernel");
  EXPECT_EQ(trace.processes[stream_of(trace, "first").process].name, "train:5");
  EXPECT_EQ(trace.processes[stream_of(trace, "second").process].name, "6");
}

TEST_F(Nsight, TakesARankFromMpiOrFromTheEnvironmentOfItsOnlyProcess) {
  const auto rank_with = [&](const std::string& more) {
    return nsight(one_kernel() + more).processes[ProcessId{}].rank;
  };
  const std::string environment = table(
      "META_DATA_CAPTURE", "name, value",
      R"(('PROCESS_0:ENVIRONMENT_VARIABLE', 'RANK="3"'), ('PROCESS_0:ENVIRONMENT_VARIABLE', 'WORLD_SIZE=8'))");
  EXPECT_EQ(rank_with(environment), (Rank{3, 8}));
  EXPECT_EQ(rank_with(environment + kernels("(2, 300, 400, 6 << 24, 0, 1, 7, 1)")), std::nullopt);
  EXPECT_EQ(rank_with(table("MPI_RANKS", "globalTid, rank", "((5 << 24) + 51, 2)")), Rank{2});
}

TEST_F(Nsight, TakesACallListedTwiceOnce) {
  const Trace trace = nsight(one_kernel() + calls("(10, 11, 19, 5 << 24, 1), (11, 10, 20, 5 << 24, 1),"
                                                  "(18, 30, 210, 5 << 24, 2), (18, 31, 209, 5 << 24, 2)"));
  EXPECT_EQ(op_named(trace, "first").launch, between(10, 20));
  EXPECT_EQ(trace.calls.size(), 1U);
  EXPECT_EQ(trace.counters.at(counter::launches_without_op), 0);
}

TEST_F(Nsight, JoinsACorrelationThatIsUsedAgainToItsLatestCall) {
  const Trace trace = nsight(one_kernel() + kernels("(2, 600, 700, 5 << 24, 0, 1, 7, 1)") +
                             calls("(10, 10, 20, 5 << 24, 1), (10, 500, 510, 5 << 24, 1)"));
  EXPECT_EQ(op_named(trace, "first").launch, between(10, 20));
  EXPECT_EQ(op_named(trace, "second").launch, between(500, 510));
}

TEST_F(Nsight, CountsWhatATrimmedWindowLacksButNotACapture) {
  const Trace trace =
      nsight(one_kernel() + kernels("(2, 0, 0, 5 << 24, 0, 1, 7, 9)") +
             calls("(16, 10, 11, 5 << 24, 2), (10, 12, 13, 5 << 24, 3), (12, 14, 15, 5 << 24, 4),"
                   "(17, 16, 17, 5 << 24, 5), (10, 300, 310, 5 << 24, 6)"));
  EXPECT_FALSE(op_named(trace, "first").launch);
  EXPECT_TRUE(calls_of(trace, CallKind::event_record).empty());
  EXPECT_EQ(trace.counters.at(counter::ops_without_launch), 1);
  EXPECT_EQ(trace.counters.at(counter::launches_without_op), 1);
  EXPECT_EQ(trace.counters.at(counter::ops_without_times), 1);
}

TEST_F(Nsight, ReadsUnsignedPrioritiesAndStreamKinds) {
  const Trace trace = nsight(
      one_kernel() + kernels("(2, 100, 200, 5 << 24, 0, 1, 8, 2), (3, 100, 200, 5 << 24, 0, 1, 9, 3)") +
      table("TARGET_INFO_CUDA_STREAM", "processId, contextId, streamId, priority, flag",
            "(5, 1, 7, 4294967295, 3), (5, 1, 8, 4294967291, 2), (6, 1, 9, 0, 1)"));
  EXPECT_EQ(stream_of(trace, "first").priority, -1);
  EXPECT_EQ(stream_of(trace, "first").kind, StreamKind::legacy_default);
  EXPECT_EQ(stream_of(trace, "second").priority, -5);
  EXPECT_EQ(stream_of(trace, "second").kind, StreamKind::non_blocking);
  EXPECT_FALSE(stream_of(trace, "third").priority);
  EXPECT_THAT(trace.provenance.notes, Contains(HasSubstr("priorities")));
}

TEST_F(Nsight, GivesAGreenContextItsParentsNumber) {
  const Trace trace = nsight(kernels("(1, 100, 200, 5 << 24, 0, 2, 7, 1)") +
                             table("TARGET_INFO_CUDA_CONTEXT_INFO",
                                   "processId, contextId, parentContextId, isGreenContext", "(5, 2, 1, 1)"));
  EXPECT_EQ(stream_of(trace, "first").context, 1U);
}

TEST_F(Nsight, TellsSyncsByTheirCallAndLinksAWaitToTheLastRecordBeforeIt) {
  const Trace trace = nsight(
      one_kernel() +
      calls("(12, 10, 11, 5 << 24, 2), (12, 20, 21, 5 << 24, 3), (13, 30, 31, 5 << 24, 4),"
            "(12, 40, 41, 5 << 24, 5), (14, 50, 51, 5 << 24, 6), (18, 60, 61, 5 << 24, 7)") +
      table("CUPTI_ACTIVITY_KIND_CUDA_EVENT", "globalPid, contextId, streamId, correlationId, eventId",
            "(5 << 24, 1, 7, 2, 1), (5 << 24, 1, 7, 3, 1), (5 << 24, 1, 7, 5, 1)") +
      table(
          "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
          "globalPid, contextId, streamId, correlationId, eventId, syncType",
          "(5 << 24, 1, 8, 4, 1, 3), (5 << 24, 1, 4294967295, 6, 1, 1), (5 << 24, 1, 7, 7, 4294967295, 2)"));
  const std::vector<Call> waits = calls_of(trace, CallKind::stream_wait);
  ASSERT_EQ(waits.size(), 1U);
  EXPECT_EQ(trace.streams[waits[0].stream.value()].name, "stream 8");
  EXPECT_EQ(trace.streams[waits[0].stream.value()].number, 8U);
  EXPECT_EQ(trace.calls[waits[0].record.value()].ran, between(20, 21));
  EXPECT_EQ(calls_of(trace, CallKind::stream_sync).at(0).stream, op_named(trace, "first").stream);
  EXPECT_TRUE(calls_of(trace, CallKind::event_sync).empty());
  EXPECT_EQ(trace.streams.size(), 2U);
}

TEST_F(Nsight, DoesNotLinkAWaitToAnotherRecordOfItsEvent) {
  const std::string columns = "globalPid, contextId, streamId, correlationId, eventId, eventSyncId";
  const Trace trace =
      nsight(one_kernel() + calls("(12, 10, 11, 5 << 24, 2), (13, 30, 31, 5 << 24, 4)") +
             table("CUPTI_ACTIVITY_KIND_CUDA_EVENT", columns, "(5 << 24, 1, 7, 2, 1, 1)") +
             table("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", columns, "(5 << 24, 1, 8, 4, 1, 2)"));
  EXPECT_FALSE(calls_of(trace, CallKind::stream_wait).at(0).record);
  EXPECT_THAT(trace.provenance.notes, Contains(HasSubstr("--cuda-event-trace")));
}

TEST_F(Nsight, KeepsAGraphOnlyWhereItsNodesAreMissing) {
  const std::string columns = "start, end, globalPid, streamId, correlationId, ";
  const Trace trace =
      nsight(calls("(15, 10, 20, 5 << 24, 1), (15, 30, 40, 5 << 24, 2)") +
             table("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", columns + "graphId",
                   "(100, 200, 5 << 24, 7, 1, 3), (300, 400, 5 << 24, 7, 2, 4)") +
             table("CUPTI_ACTIVITY_KIND_MEMSET", columns + "graphNodeId", "(300, 400, 5 << 24, 7, 2, 9)"));
  EXPECT_EQ(trace.ops.size(), 2U);
  EXPECT_EQ(op_named(trace, "graph 3").kind, OpKind::graph);
  EXPECT_EQ(op_named(trace, "graph 3").launch, between(10, 20));
  EXPECT_FALSE(op_named(trace, "graph 3").in_graph);
  EXPECT_TRUE(op_named(trace, "memset").in_graph);
}

TEST_F(Nsight, DescribesCopies) {
  const Trace trace =
      nsight(table("CUPTI_ACTIVITY_KIND_MEMCPY", "start, end, bytes, copyKind, srcKind, dstKind",
                   "(1, 2, 64, 1, 0, 2), (3, 4, 8, 2, 2, 1), (5, 6, NULL, 8, 7, 2)"));
  EXPECT_EQ(op_named(trace, "copy to device").bytes, 64);
  EXPECT_EQ(op_named(trace, "copy to device").direction, CopyDirection::to_device);
  EXPECT_EQ(op_named(trace, "copy to device").pageable, true);
  EXPECT_EQ(op_named(trace, "copy to host").pageable, false);
  EXPECT_EQ(op_named(trace, "copy on device").pageable, std::nullopt);
  EXPECT_EQ(op_named(trace, "copy on device").bytes, std::nullopt);
}

class NsightGpus : public ImportTest {
 protected:
  std::string work = one_kernel() +
                     kernels("(2, 300, 400, 6 << 24, 0, 1, 7, 1), (3, 500, 600, 6 << 24, 1, 2, 8, 2)") +
                     table("TARGET_INFO_GPU", "id, name, uuid",
                           "(0, 'A100', 'aaaaaaaa-0000-0000-0000-000000000000'),"
                           "(1, 'H100', 'bbbbbbbb-0000-0000-0000-000000000000')");
};

TEST_F(NsightGpus, AreMatchedAcrossProcessesThatNumberThemDifferently) {
  const Trace trace = nsight(
      work + table("TARGET_INFO_CUDA_DEVICE", "pid, cudaId, gpuId", "(5, 0, 1), (6, 0, 0), (6, 1, 1)"));
  ASSERT_EQ(trace.devices.size(), 2U);
  EXPECT_EQ(stream_of(trace, "first").device, stream_of(trace, "third").device);
  EXPECT_EQ(trace.devices[stream_of(trace, "first").device],
            (Device{0, "H100", "GPU-bbbbbbbb-0000-0000-0000-000000000000"}));
  EXPECT_EQ(trace.devices[stream_of(trace, "second").device].ordinal, 1);
}

TEST_F(NsightGpus, AreNotGuessedFromAProcessesOwnNumber) {
  const Trace trace = nsight(work);
  EXPECT_EQ(trace.devices[stream_of(trace, "first").device], Device{});
  EXPECT_EQ(trace.counters.at(counter::gpus_matched_by_number), 1);
}

TEST_F(Nsight, KeepsRangesAndOverheads) {
  const Trace trace =
      nsight(one_kernel() +
             table("NVTX_EVENTS", "start, end, eventType, text, textId, globalTid",
                   "(1, 9, 59, 'step', NULL, (5 << 24) + 3), (2, 8, 60, NULL, 2, 5 << 24),"
                   "(3, NULL, 59, 'open', NULL, 5 << 24), (1, 99, 75, 'domain', NULL, 5 << 24)") +
             "INSERT INTO StringIds VALUES (30, 'Lazy Function Loading'), (31, 'Command Buffer Full'),"
             "(32, 'CUPTI Buffer flush'), (33, 'Unknown');" +
             table("PROFILER_OVERHEAD", "start, end, globalTid, nameId",
                   "(1, 2, 5 << 24, 30), (3, 4, 5 << 24, 31), (5, 6, 5 << 24, 32), (7, 8, 5 << 24, 33)"));
  ASSERT_EQ(trace.ranges.size(), 2U);
  EXPECT_EQ(trace.names[trace.ranges[0].name], "step");
  EXPECT_EQ(trace.ranges[0].thread, 3U);
  EXPECT_EQ(trace.names[trace.ranges[1].name], "second");
  EXPECT_EQ(trace.calls.size(), 3U);
  EXPECT_EQ(calls_of(trace, CallKind::module_load).at(0).ran, between(1, 2));
  EXPECT_EQ(calls_of(trace, CallKind::queue_full).at(0).ran, between(3, 4));
  EXPECT_EQ(calls_of(trace, CallKind::profiler).at(0).ran, between(5, 6));
  EXPECT_THAT(trace.provenance.evidence, Contains(evidence::overheads));
}

TEST_F(Nsight, KnowsWhereAndWhenItWasRecorded) {
  const std::string facts = table("TARGET_INFO_SESSION_START_TIME", "utcEpochNs", "(1700000000000000001)") +
                            table("TARGET_INFO_SYSTEM_ENV", "name, value", "('Hostname', 'node1')") +
                            table("EXPORT_META_DATA", "name, value", "('EXPORT_PRODUCT_VERSION', '2022.2')");
  const Provenance provenance = nsight(one_kernel() + facts).provenance;
  EXPECT_EQ(provenance.collector, "nsight");
  EXPECT_EQ(provenance.host, "node1");
  EXPECT_EQ(provenance.versions.at("nsight"), "2022.2");
  EXPECT_EQ(provenance.recorded_at, "2023-11-14T22:13:20Z");
  EXPECT_EQ(provenance.origin, (Origin{Origin::unix_time, Nanos{1'700'000'000'000'000'001}}));

  const Trace normalized =
      nsight(kernels("(1, 1700000000000000101, 1700000000000000201, 0, 0, 1, 7, 1)") + facts);
  EXPECT_EQ(op_named(normalized, "first").ran, between(0, 100));
  EXPECT_EQ(normalized.provenance.origin.value().zero.count(), 1'700'000'000'000'000'101);
}

TEST_F(Nsight, RefusesWhatItCannotTrust) {
  const auto with_kernel = [&](const std::string& times) {
    return refusal_of_database(bare_export + kernels("(1, " + times + ", 0, 0, 1, 7, 1)"));
  };
  EXPECT_THAT(with_kernel("-9223372036854775807, 9223372036854775807"), HasSubstr("out of range"));
  EXPECT_THAT(with_kernel("'soon', 5"), HasSubstr("KERNEL.start holds something other than an integer"));
  EXPECT_THAT(with_kernel("9, 5"), HasSubstr("valid times"));
  EXPECT_THAT(refusal_of_database(table("CUPTI_ACTIVITY_KIND_KERNEL", "start", "(1)")),
              HasSubstr("no column end"));
  EXPECT_THAT(refusal_of_database("CREATE VIEW CUPTI_ACTIVITY_KIND_KERNEL AS SELECT 1 AS start, 2 AS end"),
              HasSubstr("not a plain table"));
  EXPECT_THAT(refusal_of_database("CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end AS (start + 1))"),
              HasSubstr("computed column"));
}

TEST_F(Nsight, ReadsHostFunctionsAndCompilations) {
  const Trace trace =
      nsight(one_kernel() +
             table("CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE_AND_HOST_LAUNCH",
                   "start, end, globalTid, contextId, streamId", "(20, 90, (5 << 24) + 8, 1, 7)") +
             table("CUPTI_ACTIVITY_KIND_JIT", "start, end, globalTid", "(1, 9, (5 << 24) + 6)"));
  const Call run = calls_of(trace, CallKind::host_function_run).at(0);
  EXPECT_EQ(run.ran, between(20, 90));
  EXPECT_EQ(run.stream, op_named(trace, "first").stream);
  EXPECT_EQ(calls_of(trace, CallKind::module_load).at(0).ran, between(1, 9));
}

TEST_F(Nsight, ReadsTheClockInHertzWithASign) {
  const Trace trace = nsight(one_kernel() +
                             table("TARGET_INFO_GPU_METRICS", "typeId, metricId, metricName",
                                   "(256, 0, 'GPC Clock Frequency [MHz]')") +
                             table("GPU_METRICS", "timestamp, typeId, metricId, value",
                                   "(10, 256, 0, 2500000000 - (1 << 32)), (20, 256, 1, 5), (30, 256, 0, "
                                   "1400000000), (40, 256, 0, 1400000000)"));
  ASSERT_EQ(trace.sm_clocks.size(), 2U);
  EXPECT_EQ(trace.sm_clocks[0].megahertz, 2500U);
  EXPECT_EQ(trace.sm_clocks[1], (SmClock{{}, Time{Nanos{30}}, 1400, Throttle::unknown}));
}

}  // namespace
}  // namespace gpuwait
