#include <gmock/gmock.h>

#include <csignal>

#include "analysis/metrics/summary.hpp"
#include "scenarios/loader.hpp"
#include "scenarios/run/assembler.hpp"
#include "scenarios/run/commands.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/summary_of.hpp"
#include "tests/support/trace_builder.hpp"
#include "text/error.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Mix mix_with(const std::string& command) {
  return load_scenario({.path = "mix.toml",
                        .text = "params.n = 7\ntask = [{ name = 'load', steps = [{ kernel = 'empty' }] }, { "
                                "name = 'real', " +
                                command + " }]"})
      .mixes.at(0);
}

TEST(CommandTask, IsAListOfWordsThatNoShellReads) {
  const Mix mix = mix_with("command = ['serve', 'a b; $HOME', '$n'], range = 'request', env = { A = 'b' }");
  EXPECT_THAT(mix.commands.at(0).words, testing::ElementsAre("serve", "a b; $HOME", "7"));
  EXPECT_EQ(mix.tasks.size(), 1);
  EXPECT_THAT([] { mix_with("command = 'python serve.py'"); },
              ThrowsMessage<InputError>(HasSubstr("must list")));
  EXPECT_THAT([] { locate(mix_with("command = ['no-such-program']").commands.at(0)); },
              ThrowsMessage<InputError>(HasSubstr("on the PATH")));
}

TEST(CommandTask, ThatEndsTooSoonBreaksTheRun) {
  const Mix mix = mix_with("command = ['false']");
  RunningCommands commands(mix.commands, {}, HostClock::starting_now(), [] {});
  EXPECT_THAT([&] { commands.wait_until_ready(); },
              ThrowsMessage<RunError>(HasSubstr("ended with status 1")));
}

TEST(CommandTask, IsEndedEvenIfItIgnoresBeingAsked) {
  const ScratchFolder folder;
  const std::vector<CommandSpec> specs{
      {.words = {"sh", "-c", R"(trap '' TERM; echo $$ >"$0"; exec sleep 60)", folder / "pid"}}};
  RunningCommands commands(specs, {}, HostClock::starting_now(), [] {});
  while (bytes_of(folder / "pid").empty()) commands.wait(10ms);
  EXPECT_TRUE(commands.finish().at(0).ops.empty());
  EXPECT_NE(kill(std::stoi(bytes_of(folder / "pid")), 0), 0);
}

// The slowdown of a program that has one request before the trials, one in each, and takes 3 times as long in
// the first.
std::optional<double> slowdown_with(const std::string& range) {
  Trace recorded = TraceBuilder{}
                       .kernel("start-up", by_thread(1), launched(0us), ran(10us, 900us))
                       .kernel("k", by_thread(1), launched(1100us), ran(1350us, 1400us))
                       .kernel("k", by_thread(1), launched(3100us), ran(3150us, 3200us));
  for (const Op& op : recorded.ops) {
    recorded.ranges.push_back({recorded.names.add("request"),
                               recorded.streams[op.stream].process,
                               1,
                               {op.launch.value().start, op.ran.end}});
  }
  recorded.ops[OpId{2}].in_graph = recorded.ops[OpId{2}].has_edges = true;
  recorded.node_edges = {{OpId{2}, {}, CallKind::host_function}};
  recorded.messages = {{OpId{0}}, {OpId{2}}};
  Trace trace = TraceBuilder{}.trial(1ms, 2ms).alone_trial(3ms, 4ms);
  add_command(trace, {.name = "real", .range = range}, recorded, TrialId{0}, TrialId{1});
  check_invariants(trace);
  EXPECT_EQ(trace.ops.size(), 2);
  EXPECT_EQ(trace.node_edges.at(0).op, OpId{1});
  EXPECT_THAT(trace.messages, testing::ElementsAre(testing::Field(&Message::op, OpId{1})));
  EXPECT_EQ(trace.jobs.size(), range.empty() ? 0 : 2);
  const Summary summary = summary_of(trace);
  const auto row = std::ranges::find(summary.rows, Metric::slowdown, &SummaryRow::metric);
  return row == summary.rows.end() ? std::nullopt : std::optional(row->estimate.value);
}

TEST(CommandTask, IsMeasuredByItsRangeOrElseByItsLaunches) {
  EXPECT_EQ(slowdown_with("request"), 3);
  EXPECT_EQ(slowdown_with(""), 3);
}

}  // namespace
}  // namespace gpuwait::test
