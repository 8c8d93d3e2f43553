#include "analysis/graph/graph.hpp"

#include <gmock/gmock.h>

#include "analysis/analysis.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "tests/support/trace_builder.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// An op goes by its name, its launch call by "launch NAME", and another call by "call START_IN_MICROSECONDS".
std::string node_name(const Trace& trace, NodeId node) {
  if (const Op* op = op_at(trace, node)) return trace.names[op->name];
  if (const Op* op = op_launched_at(trace, node)) return "launch " + trace.names[op->name];
  return "call " + std::to_string(call_at(trace, node)->ran.start.time_since_epoch() / 1us);
}

// Each as "from -> to", with a question mark if it is inferred.
std::vector<std::string> edges_of(const Trace& trace, EdgeKind kind) {
  const Analysis analysis(trace);
  std::vector<std::string> found;
  for (std::size_t number = 0; number < count_nodes(trace); ++number) {
    const auto node = static_cast<NodeId>(number);
    for (const Edge edge : analysis.graph().edges_into(node)) {
      if (edge.kind == kind)
        found.push_back(node_name(trace, edge.from) + " -> " + node_name(trace, node) +
                        (edge.observed ? "" : "?"));
    }
  }
  return found;
}

TEST(Graph, OrdersAStreamAThreadAndEachLaunch) {
  const Trace trace = TraceBuilder{}
                          .kernel("a", by_thread(1), launched(0us), ran(5us, 50us))
                          .call(CallKind::event_record, 2us, 3us)
                          .kernel("b", by_thread(1), launched(4us), ran(51us, 60us))
                          .kernel("c", by_thread(2), on_stream("other"), launched(6us), ran(11us, 20us));
  EXPECT_THAT(edges_of(trace, EdgeKind::stream_order), ElementsAre("a -> b"));
  EXPECT_THAT(edges_of(trace, EdgeKind::launch),
              ElementsAre("launch a -> a", "launch b -> b", "launch c -> c"));
  EXPECT_THAT(edges_of(trace, EdgeKind::thread_order),
              ElementsAre("call 2 -> launch b", "launch a -> call 2"));
}

TEST(Graph, KeepsEveryEventThatAnOpWaitsFor) {
  const Trace trace = TraceBuilder{}
                          .kernel("short", on_stream("a"), launched(0us), ran(5us, 100us))
                          .call(CallKind::event_record, 2us, 3us, "a")
                          .call(CallKind::stream_wait, 4us, 5us, "c")
                          .kernel("long", on_stream("b"), launched(6us), ran(11us, 900us))
                          .call(CallKind::event_record, 8us, 9us, "b")
                          .call(CallKind::stream_wait, 10us, 11us, "c")
                          .kernel("join", on_stream("c"), launched(12us), ran(902us, 910us));
  EXPECT_THAT(edges_of(trace, EdgeKind::event), ElementsAre("short -> join", "long -> join"));
}

TEST(Graph, PutsEveryBlockingStreamBeforeTheDefaultStream) {
  const Trace trace =
      TraceBuilder{}
          .kernel("a", on_stream("a"), of_kind(StreamKind::blocking), launched(0us), ran(5us, 100us))
          .kernel("b", on_stream("b"), of_kind(StreamKind::blocking), launched(2us), ran(7us, 200us))
          .kernel("free", on_stream("c"), of_kind(StreamKind::non_blocking), launched(4us), ran(9us, 150us))
          .kernel("default", on_stream("d"), of_kind(StreamKind::legacy_default), launched(6us),
                  ran(201us, 210us))
          .kernel("after", on_stream("a"), of_kind(StreamKind::blocking), launched(8us), ran(211us, 220us));
  EXPECT_THAT(edges_of(trace, EdgeKind::default_stream),
              ElementsAre("a -> default", "b -> default", "default -> after"));
}

TEST(Graph, GivesACudaGraphsNodesOneLaunchAndInferredEdges) {
  const Trace trace = TraceBuilder{}
                          .kernel("root", as_graph_node(), on_stream("a"), launched(0us), ran(5us, 100us))
                          .kernel("leaf", as_graph_node(), on_stream("b"), launched(0us), ran(101us, 200us));
  EXPECT_THAT(edges_of(trace, EdgeKind::launch), ElementsAre("launch root -> root", "launch root -> leaf"));
  EXPECT_THAT(edges_of(trace, EdgeKind::graph_edge), ElementsAre("root -> leaf?"));
}

TEST(Graph, EndsASyncAfterAllThatItCovers) {
  const auto returns = [](CallKind kind, const std::string& stream) {
    return edges_of(TraceBuilder{}
                        .kernel("a", by_thread(1), on_stream("a"), launched(0us), ran(5us, 100us))
                        .kernel("b", by_thread(1), on_stream("b"), launched(2us), ran(7us, 200us))
                        .call(kind, 10us, 203us, stream),
                    EdgeKind::call_return);
  };
  EXPECT_THAT(returns(CallKind::device_sync, ""), ElementsAre("b -> call 10", "a -> call 10"));
  EXPECT_THAT(returns(CallKind::stream_sync, "b"), ElementsAre("b -> call 10"));
  EXPECT_THAT(returns(CallKind::stream_sync, ""), ElementsAre("b -> call 10?"));
  EXPECT_THAT(returns(CallKind::memory, ""), ElementsAre("b -> call 10?"));
}

Trace forward_and_backward(Nanos backward_launch) {
  return TraceBuilder{}
      .kernel("forward", by_thread(1), launched(0us, 4us), ran(5us, 10us))
      .kernel("backward", by_thread(2), launched(backward_launch, 4us), ran(25us, 30us))
      .kernel("more backward", by_thread(2), launched(30us, 4us), ran(35us, 40us))
      .kernel("optimizer", by_thread(1), launched(50us, 4us), ran(55us, 60us));
}

TEST(Graph, HandsOverBetweenThreadsThatTakeTurnsOnAStream) {
  EXPECT_THAT(edges_of(forward_and_backward(20us), EdgeKind::hand_over),
              ElementsAre("launch forward -> launch backward?", "launch more backward -> launch optimizer?"));
}

TEST(Graph, DoesNotHandOverBetweenThreadsThatLaunchAtOnce) {
  EXPECT_THAT(edges_of(forward_and_backward(1us), EdgeKind::hand_over), IsEmpty());
}

TEST(Graph, JoinsTheRanksOfACollectiveOnlyIfTheyRanTogether) {
  const auto links = [](Nanos late_start) {
    const Analysis analysis(
        TraceBuilder{}
            .kernel("ncclAllReduce", in_process("0"), ran(0us, 1000us))
            .kernel("ncclAllReduce", in_process("1"), ran(late_start, late_start + 100us)));
    return edges_of(analysis.trace(), EdgeKind::collective).size();
  };
  EXPECT_EQ(links(900us), 2);
  EXPECT_EQ(links(2000us), 0);
}

TEST(Chain, ReachesItsRootHoweverLong) {
  TraceBuilder builder;
  builder.kernel("hog", on_stream("a"), shaped(20, 1024), launched(0us), ran(5us, 100ms));
  for (int i = 0; i < 9; ++i)
    builder.kernel("queued", on_stream("b"), shaped(1, 32), launched(10us + i * 4us),
                   ran(100ms + i * 10us, 100ms + i * 10us + 9us));
  const Analysis analysis(builder);
  const Op& last = analysis.trace().ops[OpId{9}];
  const std::vector<Instance> chain = chain_of(analysis.waits(), {&last, analysis.waits().of(last).front()});
  EXPECT_EQ(chain.size(), 9);
  EXPECT_EQ(chain.back().wait.cause, Cause::sm_full);
}

TEST(HostBlocker, IsTheCallThatTheThreadSatIn) {
  const Analysis analysis(TraceBuilder{}
                              .kernel("a", by_thread(1), on_stream("a"), launched(0us), ran(5us, 900us))
                              .call(CallKind::memory, 10us, 905us)
                              .kernel("b", by_thread(1), on_stream("b"), launched(910us), ran(915us, 920us)));
  std::vector<std::string> blockers;
  for (const Wait& wait : analysis.waits().of(analysis.trace().ops[OpId{1}])) {
    if (wait.host_blocker) blockers.push_back(node_name(analysis.trace(), *wait.host_blocker));
  }
  EXPECT_THAT(blockers, UnorderedElementsAre("call 10"));
}

}  // namespace
}  // namespace gpuwait::test
