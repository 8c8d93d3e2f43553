// For each cause the smallest trace that shows it, and a twin in which it must stay silent.

#include <gmock/gmock.h>

#include "analysis/analysis.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/trace_builder.hpp"

namespace gpuwait::test {
namespace {

using enum CallKind;

// The longest wait of the op called "victim", as "cause blocker", then "<- root" if that is another.
std::string main_wait(Trace built, bool with_evidence = true) {
  if (with_evidence)
    built.provenance.evidence = {evidence::blocking_calls, evidence::event_waits, evidence::overheads};
  const Analysis analysis(std::move(built));
  const Trace& trace = analysis.trace();
  const Waits& waits = analysis.waits();
  const Op& victim =
      *std::ranges::find(trace.ops, "victim", [&](const Op& op) { return trace.names[op.name]; });
  const Wait wait =
      std::ranges::max(waits.of(victim), {}, [](const Wait& each) { return each.when.length(); });
  std::string text(name_of(wait.cause));
  if (wait.blocker != nullptr) text += ' ' + trace.names[wait.blocker->name];
  return wait.root == wait.cause ? text : text + " <- " + std::string(name_of(wait.root));
}

// It runs from 5 µs to 1 ms.
template <class... Options>
TraceBuilder hog(const Options&... options) {
  return TraceBuilder{}.kernel("hog", on_stream("a"), launched(0us), ran(5us, 1ms), options...);
}

// The victim is launched at 50 µs, and starts as the hog ends.
template <class... Options>
Trace then_victim(TraceBuilder builder, const Options&... options) {
  return builder.kernel("victim", on_stream("b"), launched(50us), ran(1001us, 1010us), options...);
}

TEST(Launch, IsAShortWaitAndALongOneIsUnknown) {
  EXPECT_EQ(main_wait(then_victim(hog(), ran(58us, 70us))), "launch");
  EXPECT_EQ(main_wait(then_victim(hog(shaped(1, 32)), shaped(1, 32))), "unknown");
}

TEST(StreamOrder, NamesThePredecessorAndWhatHeldThat) {
  EXPECT_EQ(main_wait(then_victim(hog(), on_stream("a"))), "stream_order hog");
  const TraceBuilder blocked =
      hog(shaped(20, 1024))
          .kernel("first", on_stream("b"), shaped(1, 32), launched(20us), ran(998us, 1000us));
  EXPECT_EQ(main_wait(then_victim(blocked)), "stream_order first <- sm_full");
}

TEST(StreamOrder, FollowsAGraphAcrossStreamsUnlessRoomFitsAsWell) {
  const auto after_node = [](std::uint32_t blocks) {
    return main_wait(then_victim(hog(as_graph_node(), shaped(blocks, 1024)), as_graph_node(), launched(0us),
                                 shaped(1, 32)));
  };
  EXPECT_EQ(after_node(1), "stream_order hog");
  EXPECT_EQ(after_node(20), "unknown hog");
}

TEST(EventWait, BlamesWhatCameBeforeTheRecordEvenThroughAnIdleStream) {
  TraceBuilder builder = hog().kernel("bystander", on_stream("x"), launched(2us), ran(6us, 1000us));
  builder.call(event_record, 10us, 11us, "a").call(stream_wait, 12us, 13us, "idle");
  builder.call(event_record, 14us, 15us, "idle").call(stream_wait, 16us, 17us, "b");
  EXPECT_EQ(main_wait(then_victim(builder)), "event_wait hog");
}

TEST(EventWait, DoesNotBlameAnEventThatHadFired) {
  TraceBuilder builder = hog(shaped(20, 1024), launched(3us));
  builder.call(event_record, 0us, 1us, "a").call(stream_wait, 12us, 13us, "b");
  Trace trace = then_victim(builder, shaped(1, 32));
  EXPECT_EQ(main_wait(trace), "sm_full hog");
  trace.calls[CallId{1}].record.reset();
  EXPECT_EQ(main_wait(trace), "sm_full hog") << "no event was recorded after the hog";
  trace.calls[CallId{0}].ran = between(8us, 9us);
  EXPECT_EQ(main_wait(trace), "event_wait hog");
}

TEST(EventWait, OfAnUnknownStreamIsBlamedOnlyIfNothingElseFits) {
  const auto unlinked = [](TraceBuilder builder, const auto&... options) {
    builder.call(event_record, 8us, 9us, "a").call(stream_wait, 12us, 13us, "c");
    return main_wait(without_links(then_victim(builder, shaped(1, 32), options...)));
  };
  EXPECT_EQ(unlinked(hog(shaped(1, 32))), "event_wait hog");
  EXPECT_EQ(unlinked(hog(shaped(20, 1024))), "unknown hog");
  EXPECT_EQ(unlinked(hog(shaped(1, 32), of_kind(StreamKind::legacy_default)), of_kind(StreamKind::blocking)),
            "default_stream hog");
  const TraceBuilder waiter_ahead = hog(shaped(1, 32))
                                        .kernel("waiter", on_stream("c"), shaped(1, 32), launched(20us),
                                                ran(1000us, 1005us), in_channel(3));
  EXPECT_EQ(unlinked(waiter_ahead, in_channel(3)), "unknown hog");
  EXPECT_EQ(unlinked(waiter_ahead, in_channel(4)), "event_wait hog");
}

TEST(DefaultStream, HoldsOnlyBlockingStreams) {
  const auto with = [](StreamKind first, StreamKind second) {
    return main_wait(then_victim(hog(of_kind(first)), of_kind(second)));
  };
  EXPECT_EQ(with(StreamKind::legacy_default, StreamKind::blocking), "default_stream hog");
  EXPECT_EQ(with(StreamKind::blocking, StreamKind::legacy_default), "default_stream hog");
  EXPECT_EQ(with(StreamKind::legacy_default, StreamKind::non_blocking), "unknown");
  EXPECT_EQ(with(StreamKind::blocking, StreamKind::blocking), "unknown");
  EXPECT_EQ(main_wait(then_victim(hog(on_stream("stream 7")))), "default_stream hog")
      << "inferred without stream kinds";
}

TEST(Channel, HoldsOnlyBehindBlockedWork) {
  const auto blocked = [](const auto&... options) {
    return hog(options...).kernel("next", on_stream("a"), launched(10us), ran(1000us, 1100us), options...);
  };
  EXPECT_EQ(main_wait(then_victim(blocked(in_channel(3)), in_channel(3))), "channel next <- stream_order");
  EXPECT_EQ(main_wait(then_victim(blocked(in_channel(3)), in_channel(4))), "unknown");
  EXPECT_EQ(main_wait(then_victim(hog(in_channel(3)), in_channel(3))), "unknown");
  EXPECT_EQ(main_wait(then_victim(blocked())), "channel next <- stream_order")
      << "inferred without channel ids";
}

TEST(SmFull, AddsUpKernelsAndNeedsEverySm) {
  EXPECT_EQ(main_wait(then_victim(hog(shaped(20, 1024)), shaped(1, 32))), "sm_full hog");
  EXPECT_EQ(main_wait(then_victim(hog(shaped(19, 1024)), shaped(1, 32))), "unknown");
  const TraceBuilder two =
      hog(shaped(15, 1024)).kernel("other", on_stream("c"), shaped(5, 1024), launched(1us), ran(6us, 2ms));
  EXPECT_EQ(main_wait(then_victim(two, shaped(1, 32))), "sm_full hog");
}

TEST(SmFull, IsNotBlamedIfTheOpWentOnWaitingWithRoom) {
  EXPECT_EQ(main_wait(then_victim(hog(shaped(20, 1024)), shaped(1, 32), ran(1200us, 1210us))), "unknown");
}

TEST(Priority, DecidesBetweenThreeCausesBehindManyWaves) {
  const auto with = [](int hogs, int victims, Nanos start) {
    return main_wait(then_victim(hog(shaped(200, 1024), with_priority(hogs)), shaped(1, 32),
                                 with_priority(victims), ran(start, start + 9us)));
  };
  EXPECT_EQ(with(0, 0, 1000us), "dispatch_order hog");
  EXPECT_EQ(with(-1, 0, 1000us), "outranked hog");
  EXPECT_EQ(with(0, -1, 105us), "sm_full hog");
  EXPECT_EQ(main_wait(then_victim(hog(shaped(200, 1024)), shaped(1, 32))), "unknown hog")
      << "without priorities two fit";
}

TEST(Carveout, HoldsOnlyAKernelThatNeedsMoreThanTheSplit) {
  const TraceBuilder roomy = hog(shaped(10, 1024, 8192));
  EXPECT_EQ(main_wait(then_victim(roomy, shaped(1, 128))), "carveout hog");
  EXPECT_EQ(main_wait(then_victim(roomy, shaped(1, 256))), "unknown");
  EXPECT_EQ(main_wait(then_victim(hog(shaped(9, 1024, 8192)), shaped(1, 128))), "unknown");
}

TEST(KernelLimit, NeedsAboutAsManyAsTheGpuHolds) {
  const auto beside = [](int kernels) {
    TraceBuilder builder;
    for (int i = 0; i < kernels; ++i)
      builder.kernel("hog", on_stream(std::to_string(100 + i)), launched(0us), ran(5us, 1ms));
    return main_wait(then_victim(builder));
  };
  EXPECT_EQ(beside(128), "kernel_limit hog");
  EXPECT_EQ(beside(100), "unknown");
}

TEST(CopyEngine, HoldsOnlyACopyOfItsDirectionThatStartsAtItsEnd) {
  const auto behind = [](const char* direction, Nanos end) {
    return main_wait(TraceBuilder{}
                         .copy(direction, on_stream("a"), launched(0us), ran(5us, end))
                         .copy("victim", on_stream("b"), launched(50us), ran(1001us, 1010us)));
  };
  const auto same_direction = [](Nanos end) {
    return main_wait(TraceBuilder{}
                         .copy("victim", on_stream("b"), launched(50us), ran(1001us, 1010us))
                         .copy("victim", on_stream("a"), launched(0us), ran(5us, end)));
  };
  EXPECT_EQ(same_direction(1ms), "copy_engine victim");
  EXPECT_EQ(same_direction(2ms), "unknown");
  EXPECT_EQ(behind("copy to host", 1ms), "unknown");
}

TEST(ModuleLoad, IncludesTheDrainOnlyIfCodeWasLoaded) {
  EXPECT_EQ(main_wait(then_victim(hog().call(module_load, 55us, 90us), by_thread(1), launched(50us, 50us))),
            "module_load hog");
  EXPECT_EQ(main_wait(then_victim(hog(), by_thread(1), launched(50us, 50us))), "unknown");
  EXPECT_EQ(main_wait(then_victim(hog(), launched(50us, 50us)), false), "module_load hog")
      << "inferred without the records";
}

TEST(InsideTheLaunchCall, ARecordSaysWhy) {
  const auto with = [](TraceBuilder builder) {
    return main_wait(then_victim(std::move(builder), by_thread(1), launched(50us, 950us)));
  };
  EXPECT_EQ(with(hog().call(queue_full, 52us, 999us)), "launch_queue hog");
  EXPECT_EQ(with(hog().call(profiler, 52us, 999us)), "profiler");
  EXPECT_EQ(with(hog()), "unknown");
}

TEST(TimeSlice, IsAnotherContextsTurnExceptUnderMps) {
  EXPECT_EQ(main_wait(then_victim(hog(in_process("other")), ran(1150us, 1160us))), "time_slice hog");
  EXPECT_EQ(main_wait(then_victim(hog(in_process("other")).mps_client("other").mps_client("main"),
                                  ran(1150us, 1160us))),
            "unknown");
}

TEST(TimeSlice, IsEstimatedWhereKernelsOverlap) {
  Trace trace = TraceBuilder{}
                    .kernel("a", in_process("a"), ran(0ms, 20ms))
                    .kernel("b", in_process("b"), ran(10ms, 30ms));
  const Analysis analysis(trace);
  for (const Op& op : analysis.trace().ops) EXPECT_EQ(analysis.index().executing(op), 15ms);
  EXPECT_EQ(analysis.trace(), trace);
}

TEST(BeforeTheLaunch, TheThreadWaitedForTheGpuOrWasBusy) {
  const auto after = [](TraceBuilder builder) {
    return main_wait(then_victim(std::move(builder), by_thread(1), launched(1010us), ran(1016us, 1020us)));
  };
  EXPECT_EQ(after(hog(by_thread(1)).call(memory, 3us, 1008us)), "host_sync hog");
  EXPECT_EQ(after(hog(by_thread(1)).call(stream_sync, 3us, 1008us, "a")), "host_sync hog");
  EXPECT_EQ(after(hog(by_thread(1), ran(5us, 100us)).call(memory, 3us, 1008us)), "host_busy")
      << "the free was slow by itself";
  EXPECT_EQ(after(hog(by_thread(1))), "host_busy");
  EXPECT_EQ(
      main_wait(then_victim(hog(by_thread(1)), by_thread(1), launched(1010us), ran(1016us, 1020us)), false),
      "unknown");
}

TEST(BeforeTheLaunch, TheSameProcessOnAnotherGpuChangesNothing) {
  for (const CallKind kind : {memory, device_sync}) {
    for (const Nanos end : {1004us, 5000us}) {
      const TraceBuilder both =
          hog(by_thread(1)).kernel("bystander", on_stream("far"), launched(1us), ran(6us, end));
      Trace trace = then_victim(TraceBuilder(both).call(kind, 3us, 1008us), by_thread(1), launched(1010us),
                                ran(1016us, 1020us));
      trace.streams[trace.ops[OpId{1}].stream].device = trace.devices.add({.ordinal = 1});
      EXPECT_EQ(main_wait(trace), "host_sync hog");
    }
  }
}

TEST(Suspects, AreNeverTheMiddleOfABusyStream) {
  for (const char* name : {"busy", "stream 7"}) {
    TraceBuilder builder;
    for (int n = 0; n < 100; ++n)
      builder.kernel("bystander", on_stream(name), launched(n * 400ns, 300ns),
                     ran(5us + n * 20us, 23us + n * 20us));
    EXPECT_EQ(main_wait(then_victim(builder), false), "unknown");
  }
}

TEST(ModuleLoad, NamesTheWorkThatHeldItsCall) {
  EXPECT_EQ(main_wait(then_victim(hog(by_thread(1)).call(module_load, 51us, 1003us), by_thread(1),
                                  launched(50us, 955us), ran(1010us, 1020us))),
            "module_load hog");
}

TEST(LaunchQueue, BlamesTheFrontOfTheQueue) {
  TraceBuilder builder =
      hog(ran(5us, 9ms)).kernel("bystander", on_stream("c"), launched(1us), ran(6us, 9050us));
  for (int n = 0; n < 300; ++n)
    builder.kernel("fill", on_stream("a"), launched(2us + n * 100ns, 50ns),
                   ran(9ms + n * 2us, 9001us + n * 2us));
  EXPECT_EQ(main_wait(then_victim(builder, launched(50us, 9010us), ran(9065us, 9070us))), "launch_queue hog");
}

TEST(Carveout, CannotEndInTheMiddleOfAWave) {
  const TraceBuilder builder = hog(shaped(10, 1024, 8192));
  EXPECT_EQ(main_wait(then_victim(builder, shaped(1, 128))), "carveout hog");
  EXPECT_EQ(main_wait(then_victim(builder, shaped(1, 128), ran(500us, 510us))), "unknown");
}

// Each as "victim cause blocker total".
std::vector<std::string> findings_of(const Trace& trace, const std::vector<std::string>& ranges = {}) {
  const Analysis analysis(trace, ranges);
  std::vector<std::string> found;
  for (const Finding& each :
       diagnose(analysis.index(), analysis.waits(), [](const Op&) { return true; }, 5).findings) {
    found.push_back(each.victim + ' ' + std::string(name_of(each.worst.wait.cause)) + ' ' + each.blocker +
                    ' ' + std::to_string(each.total / 1us));
  }
  return found;
}

TEST(Findings, ShareAWaitAmongBlockersInTurn) {
  const TraceBuilder builder =
      hog(shaped(20, 1024), ran(5us, 400us))
          .kernel("blip", on_stream("a"), shaped(20, 1024), launched(1us), ran(400us, 600us))
          .kernel("hog", on_stream("a"), shaped(20, 1024), launched(2us), ran(600us, 1ms));
  EXPECT_THAT(findings_of(then_victim(builder, shaped(1, 1024))),
              testing::ElementsAre("victim sm_full hog 749", "victim sm_full blip 200"));
}

TEST(Findings, PoolBlockersThatMatterOnlyTogether) {
  TraceBuilder builder;
  for (int n = 0; n < 40; ++n) {
    builder
        .kernel("layer" + std::to_string(n), on_stream("a"), shaped(20, 1024), launched(n * 2ms),
                ran(n * 2ms + 5us, n * 2ms + 500us))
        .kernel("victim", on_stream("b"), shaped(1, 1024), launched(n * 2ms + 99us),
                ran(n * 2ms + 501us, n * 2ms + 900us));
  }
  EXPECT_THAT(findings_of(builder), testing::ElementsAre("victim sm_full layer0 16000"));
}

TEST(Findings, IncludeALongWaitOfALongerKernel) {
  EXPECT_THAT(
      findings_of(then_victim(hog(shaped(20, 1024), ran(5us, 3ms)), shaped(1, 1024), ran(3001us, 1s))),
      testing::ElementsAre("victim sm_full hog 2949"));
}

TEST(Findings, IncludeARangeBehindOtherWorkInItsStream) {
  Trace trace = then_victim(hog(by_thread(2)), on_stream("a"), by_thread(1));
  EXPECT_THAT(findings_of(trace), testing::IsEmpty());
  trace.ranges.push_back({.name = trace.names.add("request"), .thread = 1, .open = between(50us, 1020us)});
  EXPECT_THAT(findings_of(trace, {"request"}), testing::ElementsAre("request stream_order hog 950"));
}

TEST(TimeSlice, ManyTurnsMakeFewRowsOfTheSameLength) {
  TraceBuilder builder;
  for (int n = 0; n < 200; ++n) {
    builder.kernel("other", in_process("other"), ran(n * 2ms, n * 2ms + 1ms), probed())
        .kernel("hog", on_stream("a"), ran(n * 2ms + 1ms, n * 2ms + 2ms), probed());
  }
  const Trace trace =
      builder.kernel("victim", on_stream("b"), launched(0us, 0us), ran(399001us, 399010us), probed());
  const Analysis analysis(trace);
  Nanos sliced{};
  for (const Wait& wait : analysis.waits().of(analysis.trace().ops[OpId{400}]))
    sliced += wait.cause == Cause::time_slice ? wait.when.length() : 0ns;
  EXPECT_EQ(sliced, 200ms);
  EXPECT_LT(analysis.waits().of(analysis.trace().ops[OpId{400}]).size(), 70);
}

TEST(EventWait, WithNoLinkIsToldFromALackOfRoomByRoomThatWasNotTaken) {
  const auto with_full_gpu_from = [](Nanos start) {
    return TraceBuilder{}
        .kernel("hog", on_stream("a"), launched(0us), ran(start, 10ms), shaped(20, 1024))
        .call(stream_wait, 20us, 22us)
        .kernel("victim", on_stream("b"), launched(50us), ran(10001us, 10010us), shaped(1, 1024));
  };
  EXPECT_THAT(main_wait(with_full_gpu_from(9ms), false), testing::StartsWith("event_wait hog"));
  EXPECT_EQ(main_wait(with_full_gpu_from(5us), false), "sm_full hog");
}

TEST(Outranked, AfterItsStartCountsEveryOneOfManyUrgentKernels) {
  TraceBuilder builder =
      TraceBuilder{}.kernel("low", with_priority(0), launched(0us), ran(5us, 61ms), shaped(160, 1024));
  for (int i = 0; i < 1000; ++i) {
    builder.kernel("high", on_stream("b"), with_priority(-1), launched(100us + i * 2us),
                   ran(200us + i * 60us, 250us + i * 60us), shaped(40, 1024));
  }
  const Analysis analysis(builder);
  Nanos starved{};
  for (const Wait& wait : analysis.waits().of(analysis.trace().ops[OpId{}]))
    starved += wait.cause == Cause::outranked ? wait.when.length() : Nanos{};
  EXPECT_THAT(starved, testing::AllOf(testing::Gt(48ms), testing::Le(50ms)));
}

TEST(PageFault, GoesToTheKernelsThatFitTheFaultsBest) {
  const auto beside = [](const char* name, Nanos start, Nanos end) {
    Trace trace = TraceBuilder{}
                      .kernel(name, on_stream("a"), launched(start - 5us), ran(start, end))
                      .kernel("victim", on_stream("b"), launched(95us), ran(100us, 10ms));
    trace.page_faults = {{{}, {}, between(200us, 4ms)}, {{}, {}, between(5ms, 9ms)}};
    const Analysis analysis(std::move(trace));
    std::vector<bool> faulted;
    for (const Op& op : analysis.trace().ops)
      faulted.push_back(std::ranges::count(analysis.waits().of(op), Cause::page_fault, &Wait::cause) > 0);
    return faulted;
  };
  EXPECT_THAT(beside("longer", 50us, 11ms), testing::ElementsAre(false, true));
  EXPECT_THAT(beside("shorter", 150us, 1ms), testing::ElementsAre(false, true));
  EXPECT_THAT(beside("victim", 110us, 10ms), testing::ElementsAre(true, true));
}

TEST(ModuleLoad, OfAnotherThreadIsInferredFromItsSlowFirstLaunch) {
  const auto with_call_of = [](Nanos length) {
    return hog()
        .kernel("hog", on_stream("a"), launched(2us), ran(1ms, 5ms))
        .kernel("new", on_stream("c"), by_thread(2), launched(100us, length), ran(5040us, 5100us))
        .kernel("victim", on_stream("b"), launched(500us), ran(5045us, 5050us));
  };
  EXPECT_THAT(main_wait(with_call_of(4930us), false), testing::StartsWith("module_load hog"));
  EXPECT_THAT(main_wait(with_call_of(5us), false), testing::StartsWith("unknown"));
}

}  // namespace
}  // namespace gpuwait::test
