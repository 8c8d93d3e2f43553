#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "analysis/device/sharing.hpp"
#include "analysis/metrics/summary.hpp"
#include "tests/support/summary_of.hpp"
#include "tests/support/trace_builder.hpp"

namespace gpuwait::test {
namespace {

// All random work lies between tick 0 and this one. A tick is 10 µs, so that some silences end a turn.
constexpr int last_tick = 400;
constexpr Nanos tick = 10us;

int draw(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

// Up to four tasks in one or two processes, with kernels that may overlap in a stream and may have a gap.
Trace random_trace(Nanos shift = {}, std::uint32_t seed = static_cast<std::uint32_t>(draw(0, 1'000'000))) {
  std::mt19937 random(seed);
  const auto ticks = [&](int least, int most) {
    return (least + static_cast<int>(random() % (most - least + 1))) * tick;
  };
  TraceBuilder builder;
  builder.trial(shift + ticks(0, 20), shift + 60 * tick).window(shift + ticks(60, 70), shift + 200 * tick);
  for (auto task = 1 + random() % 4; task > 0; --task) {
    builder.task(std::to_string(task),
                 {.process = random() % 2 == 0 ? "a" : "b", .release = Release::periodic});
    Nanos release = shift;
    for (auto jobs = random() % 10; jobs > 0; --jobs) {
      release += ticks(0, 30);
      builder.job(release, release + 60 * tick);
      for (auto ops = 1 + random() % 2; ops > 0; --ops) {
        const Nanos launch = release + ticks(0, 3);
        const Nanos start = launch + ticks(0, 10);
        const Nanos off = start + ticks(1, 10);
        const Nanos on = off + ticks(0, 10);
        const OpOption step = as_step(random() % 2 == 0 ? "x" : "y");
        builder.kernel("k", step, launched(launch), ran(start, on + ticks(1, 10)),
                       on > off ? off_gpu(off, on) : probed());
      }
    }
  }
  return builder;
}

bool executes(const Trace& trace, const Op& op, Time time) {
  return op.ran.contains(time) && std::ranges::none_of(trace.gaps, [&](const Gap& gap) {
           return gap.op == trace.ops.id_of(op) && gap.off.contains(time);
         });
}

bool in_window(const Trace& trace, Time time) {
  return std::ranges::any_of(trace.trials[TrialId{}].windows,
                             [&](const Interval& window) { return window.contains(time); });
}

Sharing sharing_tick_by_tick(const Trace& trace, Nanos launch_cost) {
  double summed = 0;
  double busy = 0;
  double serialized = 0;
  double contended = 0;
  for (Time time = at(0us); time < at(last_tick * tick); time += tick) {
    if (!in_window(trace, time)) continue;
    std::set<StreamId> holding;
    std::set<StreamId> executing;
    for (const Op& op : trace.ops) {
      const Time held_from = std::min(op.ran.start, op.launch.value().start + launch_cost);
      if (held_from <= time && time < op.ran.end) holding.insert(op.stream);
      if (!executes(trace, op, time)) continue;
      executing.insert(op.stream);
    }
    summed += static_cast<double>(executing.size());
    busy += executing.empty() ? 0 : 1;
    if (holding.size() < 2) continue;
    ++contended;
    const auto waiting = static_cast<double>(holding.size() - executing.size());
    serialized += std::min(1.0, waiting / static_cast<double>(holding.size() - 1));
  }
  Sharing sharing;
  if (busy > 0) sharing.concurrency = summed / busy;
  if (contended > 0) sharing.serialization = serialized / contended;
  return sharing;
}

bool close(std::optional<double> a, std::optional<double> b) {
  return a && b ? std::abs(*a - *b) < 1e-9 : a == b;
}

TEST(Property, SharingMatchesACountTickByTick) {
  EXPECT_TRUE(rc::check([] {
    const Trace trace = random_trace();
    RC_PRE(!trace.ops.empty());
    const std::vector<Nanos> costs(trace.processes.size(), draw(0, 5) * tick);
    const TraceIndex index(trace);
    const Sharing fast = measure_sharing(index, index.device_work().front(), costs);
    const Sharing naive = sharing_tick_by_tick(trace, costs.front());
    RC_ASSERT(close(fast.concurrency, naive.concurrency));
    RC_ASSERT(close(fast.serialization, naive.serialization));
  }));
}

TEST(Property, TurnsOverlapJustWhenTwoProcessesExecuteAtOnce) {
  EXPECT_TRUE(rc::check([] {
    const Trace trace = random_trace();
    const Summary summary = summary_of(trace);
    RC_PRE(!summary.slicings.empty());
    Nanos together{};
    for (Time time = at(0us); time < at(last_tick * tick); time += tick) {
      std::set<ProcessId> processes;
      for (const Op& op : trace.ops) {
        if (executes(trace, op, time)) processes.insert(trace.streams[op.stream].process);
      }
      if (processes.size() > 1 && in_window(trace, time)) together += tick;
    }
    RC_ASSERT(summary.slicings.front().overlap.count() == together.count());
  }));
}

// The chance that at most k of n samples fall below the quantile, term by term.
double at_most(int k, int n, double share) {
  double sum = 0;
  double term = n * std::log(1 - share);
  for (int i = 0; i <= k; ++i) {
    sum += std::exp(term);
    term += std::log(static_cast<double>(n - i) / (i + 1) * share / (1 - share));
  }
  return sum;
}

Estimate naive_quantile(std::vector<Nanos> samples, int thousandths) {
  std::ranges::sort(samples);
  const auto n = static_cast<int>(samples.size());
  Estimate estimate;
  ConfidenceInterval interval;
  for (int rank = n; rank >= 1; --rank) {
    const auto value = static_cast<double>(samples[rank - 1].count());
    const double chance_above = at_most(rank - 1, n, thousandths / 1000.0);
    if (rank * 1000 >= n * thousandths) estimate.value = value;
    if (chance_above >= 0.975) interval.high = value;
    if (chance_above <= 0.025 && !interval.low) interval.low = value;
  }
  estimate.interval = interval;
  return estimate;
}

TEST(Property, QuantilesMatchASortAndASum) {
  EXPECT_TRUE(rc::check([] {
    std::vector<Nanos> samples(draw(1, 500));
    std::mt19937 random(draw(0, 1'000'000));
    const int spread = draw(1, 2000);
    for (Nanos& sample : samples) sample = Nanos(static_cast<int>(random() % spread) - 100);
    const std::vector<StatEstimate> stats = describe_samples(samples);
    for (const auto& [stat, thousandths] :
         {std::pair{Stat::p50, 500}, {Stat::p90, 900}, {Stat::p99, 990}, {Stat::p99_9, 999}}) {
      const bool same = std::ranges::find(stats, stat, &StatEstimate::stat)->estimate ==
                        naive_quantile(samples, thousandths);
      RC_ASSERT(same);
    }
  }));
}

Trace with_ops_shuffled(const Trace& trace, std::uint32_t seed) {
  std::vector<OpId> order;
  for (const Op& op : trace.ops) order.push_back(trace.ops.id_of(op));
  std::ranges::shuffle(order, std::mt19937(seed));
  Trace shuffled = trace;
  shuffled.ops = {};
  shuffled.gaps.clear();
  for (const OpId old : order) {
    const OpId id = shuffled.ops.add(trace.ops[old]);
    for (const Gap& gap : trace.gaps) {
      if (gap.op == old) shuffled.gaps.push_back({id, gap.off});
    }
  }
  return shuffled;
}

TEST(Property, TheOrderOfOpsChangesNothing) {
  EXPECT_TRUE(rc::check([](std::uint32_t seed) {
    const Trace trace = random_trace();
    const bool same = summary_of(with_ops_shuffled(trace, seed)) == summary_of(trace);
    RC_ASSERT(same);
  }));
}

TEST(Property, TheClocksZeroChangesNothing) {
  EXPECT_TRUE(rc::check([](std::uint32_t seed) {
    const Nanos shift = draw(-1000, 1000) * Nanos(1'000'000'000'000'037);
    const bool same = summary_of(random_trace(shift, seed)).rows == summary_of(random_trace({}, seed)).rows;
    RC_ASSERT(same);
  }));
}

}  // namespace
}  // namespace gpuwait::test
