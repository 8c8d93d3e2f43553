#include "tests/trace/random_trace.hpp"

#include <algorithm>
#include <limits>
#include <random>

#include "trace/invariants.hpp"

namespace gpuwait {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  template <class Integer>
  Integer number(Integer low = std::numeric_limits<Integer>::min(),
                 Integer high = std::numeric_limits<Integer>::max()) {
    switch (engine_() % 6) {
      case 0:
        return low;
      case 1:
        return high;
      case 2:
        return std::clamp(static_cast<Integer>(engine_() % 300), low, high);
      default:
        return std::uniform_int_distribution<Integer>(low, high)(engine_);
    }
  }
  bool flip() { return engine_() % 2 == 0; }
  double real() { return static_cast<double>(number<std::int64_t>()) / number(1, 1000); }
  Nanos length(Nanos most = time_limit) { return Nanos{number<std::int64_t>(0, most.count())}; }
  Time time(Interval within = all_time) { return within.start + length(within.length()); }
  Interval interval(Interval within = all_time) {
    const Time start = time(within);
    return {start, time({start, within.end})};
  }

  std::string text() {
    std::string text;
    for (int n = number(0, 3); n > 0; --n) {
      text += one_of(std::to_array<std::string>({"a", "µs", "'", "\"", "\n", "007", std::string(1, '\0')}));
    }
    return text;
  }

  template <class Range>
  Range::value_type one_of(const Range& range) {
    return range[number<std::size_t>(0, range.size() - 1)];
  }
  template <class Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(number<std::size_t>(0, index_of(last)));
  }
  template <class Id, class Row>
  Id id(const Table<Id, Row>& table) {
    return up_to(static_cast<Id>(table.size() - 1));
  }
  template <class Value>
  std::optional<Value> maybe(Value value) {
    return flip() ? std::optional(std::move(value)) : std::nullopt;
  }
  template <class Action>
  void repeat(int least, int most, const Action& action) {
    for (int n = number(least, most); n > 0; --n) action();
  }
  template <class Make>
  auto list(int least, int most, const Make& make) {
    std::vector<decltype(make())> list;
    repeat(least, most, [&] { list.push_back(make()); });
    return list;
  }

 private:
  static constexpr Interval all_time{Time{-time_limit}, Time{time_limit}};
  std::mt19937_64 engine_;
};

void add_provenance(Dice& dice, Trace& trace) {
  const auto texts = [&] { return dice.list(0, 3, [&] { return dice.text(); }); };
  trace.provenance = {
      dice.text(),
      dice.text(),
      {},
      dice.maybe(ScenarioSource{dice.text(), dice.text(), texts(), dice.number<std::uint64_t>()}),
      dice.maybe(dice.text()),
      texts()};
  for (const std::string& name : texts()) trace.provenance.versions[name] = dice.text();
  trace.provenance.host = dice.maybe(dice.text());
  trace.provenance.origin = dice.maybe(Origin{dice.text(), dice.length(Nanos::max())});
  for (const std::string& kind : texts()) trace.provenance.evidence.insert(kind);
  for (const std::string& name : texts()) trace.counters[name] = dice.number<std::int64_t>();
}

void add_hardware(Dice& dice, Trace& trace) {
  const auto any = [&] { return dice.number<int>(); };
  dice.repeat(1, 3, [&] {
    const DeviceLimits limits{any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              any(),
                              dice.number<std::int64_t>()};
    const ClockQuality clock{dice.length(), dice.length(), dice.maybe(dice.real())};
    trace.devices.add({any(), dice.text(), dice.text(), dice.maybe(limits), dice.maybe(clock)});
  });
  dice.repeat(1, 3, [&] {
    trace.processes.add({dice.text(), dice.maybe(dice.number<std::int64_t>()), dice.maybe(dice.flip())});
  });
  dice.repeat(1, 3, [&] {
    trace.streams.add({dice.id(trace.processes), dice.id(trace.devices), dice.number<std::uint32_t>(),
                       dice.text(), dice.maybe(any()), dice.maybe(dice.up_to(StreamKind::per_thread)),
                       dice.maybe(dice.number<std::uint32_t>()), dice.maybe(dice.number<std::uint32_t>()),
                       dice.maybe(dice.number<std::uint16_t>())});
  });
  dice.repeat(1, 4, [&] { trace.names.add(dice.text()); });
  dice.repeat(1, 3, [&] {
    const auto size = [&] { return dice.number<std::uint32_t>(); };
    trace.shapes.add({{size(), size(), size()},
                      {size(), size(), size()},
                      dice.maybe(any()),
                      dice.maybe(any()),
                      dice.maybe(any()),
                      dice.number<std::uint32_t>(1),
                      dice.flip()});
  });
}

void add_jobs(Dice& dice, Trace& trace) {
  auto parameters = dice.list(0, 3, [&] { return Parameter{dice.text(), {}}; });
  dice.repeat(1, 3, [&] {
    for (Parameter& parameter : parameters) parameter.value = dice.text();
    trace.points.add({parameters, dice.maybe(dice.text())});
  });
  dice.repeat(1, 3, [&] {
    trace.trials.add({dice.id(trace.points), dice.flip(), dice.list(0, 3, [&] { return dice.interval(); })});
  });
  dice.repeat(1, 4, [&] {
    const TaskId task = trace.tasks.add({dice.id(trace.trials), dice.id(trace.processes), dice.text(),
                                         dice.maybe(dice.number<std::uint32_t>()),
                                         dice.up_to(Release::poisson), dice.length()});
    trace.tasks[task].alone = dice.maybe(dice.id(trace.tasks));
    trace.tasks[task].outlasted = dice.flip();
  });
  dice.repeat(1, 10, [&] {
    trace.jobs.add(
        {dice.id(trace.tasks), dice.time(), dice.maybe(dice.time()), dice.maybe(dice.length()), dice.flip()});
  });
  trace.host_steps = dice.list(0, 3, [&] {
    return HostStep{dice.id(trace.jobs), dice.id(trace.names), dice.interval(), dice.flip()};
  });
}

void add_ops(Dice& dice, Trace& trace) {
  const auto sites = dice.list(1, 4, [&] {
    return Op{.kind = dice.up_to(OpKind::graph),
              .priority = dice.maybe(static_cast<std::int8_t>(dice.number(-100, 100))),
              .has_edges = dice.flip(),
              .name = dice.id(trace.names),
              .stream = dice.id(trace.streams),
              .task = dice.maybe(dice.id(trace.tasks)),
              .step = dice.maybe(dice.id(trace.names)),
              .shape = dice.maybe(dice.id(trace.shapes)),
              .thread = dice.maybe(dice.number<std::uint32_t>()),
              .channel = dice.maybe(dice.number<std::uint32_t>()),
              .call = dice.maybe(dice.id(trace.names)),
              .bytes = dice.maybe(dice.number<std::int64_t>(0)),
              .pageable = dice.maybe(dice.flip()),
              .in_graph = dice.flip(),
              .direction = dice.up_to(CopyDirection::on_host)};
  });
  dice.repeat(0, 30, [&] {
    Op op = dice.one_of(sites);
    op.job = dice.maybe(dice.id(trace.jobs));
    if (op.job) op.task = trace.jobs[*op.job].task;
    op.launch = dice.maybe(dice.interval());
    op.is_migration = op.kind == OpKind::copy && !op.launch && dice.flip();
    op.ran = dice.interval();
    op.executing = dice.maybe(dice.length(op.ran.length()));
    if (dice.flip()) op.probe = Probe{dice.interval(), dice.time()};
    op.correlation = dice.maybe(dice.number<std::uint32_t>());
    const OpId id = trace.ops.add(op);
    dice.repeat(0, 2, [&] {
      trace.node_edges.push_back({id, dice.maybe(dice.id(trace.ops)),
                                  dice.maybe(dice.flip() ? CallKind::host_function : CallKind::memory_wait)});
    });

    Interval rest = op.ran;
    dice.repeat(0, 3, [&] { rest.start = trace.gaps.emplace_back(Gap{id, dice.interval(rest)}).off.end; });
    if (dice.flip()) {
      trace.blocks.push_back(
          {id, dice.list(0, 5, [&] { return Block{dice.interval(), dice.number<std::uint32_t>()}; })});
    }
  });
}

void add_host(Dice& dice, Trace& trace) {
  const auto number = [&] { return dice.number<std::uint32_t>(); };
  dice.repeat(0, 5, [&] {
    const CallId call = trace.calls.add({dice.up_to(CallKind::other), dice.flip(), dice.id(trace.names),
                                         dice.id(trace.processes), dice.maybe(number()), dice.interval(),
                                         dice.maybe(dice.id(trace.streams))});
    trace.calls[call].record = dice.maybe(dice.id(trace.calls));
  });
  trace.ranges = dice.list(0, 3, [&] {
    return Range{dice.id(trace.names), dice.id(trace.processes), dice.maybe(number()), dice.interval()};
  });
  trace.frames = dice.list(0, 3, [&] {
    return Frame{static_cast<FrameKind>(number() % 3), dice.id(trace.names), dice.id(trace.processes),
                 dice.maybe(number()), dice.interval()};
  });
  for (int count = 0; count < 3; ++count) {
    const CodeId code = trace.code.add(
        {dice.id(trace.names), dice.id(trace.names), number(), dice.maybe(dice.id(trace.names))});
    trace.stacks.add({count == 0 ? std::nullopt : dice.maybe(dice.id(trace.stacks)), code});
  }
  trace.samples = dice.list(0, 6, [&] {
    return ThreadSample{dice.id(trace.processes),
                        number(),
                        dice.interval(),
                        dice.up_to(ThreadState::on_gil),
                        dice.maybe(dice.id(trace.names)),
                        dice.maybe(dice.id(trace.stacks)),
                        dice.maybe(number()),
                        dice.maybe(dice.id(trace.stacks)),
                        number() % 2 == 0};
  });
  trace.core_waits = dice.list(0, 3, [&] {
    return CoreWait{dice.id(trace.processes), number(), dice.interval(), Nanos(number()), number() % 2 == 0};
  });
  for (Process& process : trace.processes) process.rank = dice.maybe(Rank{number(), dice.maybe(number())});
  for (const Op& op : trace.ops) {
    if (dice.flip()) continue;
    trace.messages.push_back({trace.ops.id_of(op), dice.up_to(MessageKind::receive), dice.id(trace.names),
                              dice.maybe(number()), dice.maybe(number()), dice.maybe<std::int64_t>(number()),
                              dice.maybe<std::int64_t>(number())});
  }
  trace.page_faults = dice.list(
      0, 3, [&] { return PageFault{dice.id(trace.devices), dice.id(trace.processes), dice.interval()}; });
  trace.sm_clocks = dice.list(0, 3, [&] {
    return SmClock{dice.id(trace.devices), dice.time(), number(), dice.up_to(Throttle::unknown)};
  });
  trace.turns = dice.list(0, 3, [&] {
    return Turn{dice.id(trace.devices), dice.id(trace.processes), number(), dice.interval()};
  });
}

void add_question(Dice& dice, Trace& trace) {
  const auto subject = [&] { return Subject{dice.text(), dice.maybe(dice.text())}; };
  const auto measure = [&]() -> Measure {
    if (dice.flip()) return RelationMeasure{dice.up_to(Relation::overlap), dice.list(2, 3, subject)};
    return MetricMeasure{dice.one_of(all_metrics()).metric,
                         dice.one_of(all_stats()),
                         dice.maybe(subject()),
                         dice.maybe(dice.text()),
                         dice.flip(),
                         dice.maybe(dice.up_to(Cause::throttled))};
  };
  const auto point = [&] { return dice.id(trace.points); };
  const auto operand = [&] { return Operand{dice.real(), dice.maybe(dice.text())}; };
  const auto comparison = [&] { return Comparison{operand(), operand()}; };
  const auto figure = [&] { return Figure{dice.text(), measure(), point()}; };
  const auto answer = [&] {
    return Answer{dice.list(0, 2, comparison), dice.text(), dice.maybe(dice.text())};
  };
  const auto expectation = [&] {
    return Expectation{measure(), dice.list(0, 3, point), dice.maybe(dice.real()), dice.maybe(dice.real())};
  };
  trace.question = {dice.text(), dice.list(0, 3, figure), dice.list(0, 3, answer),
                    dice.list(0, 3, expectation)};
}

}  // namespace

Trace random_trace(std::uint64_t seed) {
  Dice dice(seed);
  Trace trace;
  add_provenance(dice, trace);
  add_hardware(dice, trace);
  add_jobs(dice, trace);
  add_ops(dice, trace);
  add_host(dice, trace);
  add_question(dice, trace);
  return trace;
}

}  // namespace gpuwait
