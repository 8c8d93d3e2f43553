#include "analysis/estimated_slices.hpp"

#include <algorithm>
#include <map>

#include "analysis/trace_index.hpp"
#include "analysis/waits/tolerances.hpp"

namespace gpuwait {
namespace {

// Shorter than any GPU's time slice.
constexpr Nanos within_a_turn = std::chrono::milliseconds(1);

// A kernel starts or ends, which shows that its context has the GPU.
struct Sign {
  Time at;
  ContextKey context;
  int change = 0;
  bool probed = false;
};

std::vector<Sign> signs_in(const TraceIndex& index, const Scene& scene) {
  std::vector<Sign> signs;
  std::vector<Interval> parts;
  for (const Op* op : scene.ops) {
    if (!runs_on_sms(*op)) continue;
    parts.clear();
    index.append_without_gaps(*op, op->ran, parts);
    for (const Interval& part : parts) {
      signs.push_back({part.start, index.context_of(*op), 1, op->executing.has_value()});
      signs.push_back({part.end, index.context_of(*op), -1, op->executing.has_value()});
    }
  }
  std::ranges::stable_sort(signs, {}, [](const Sign& sign) { return std::pair(sign.at, sign.change); });
  return signs;
}

// No switch is as quick as this, so contexts whose signs often follow each other so closely run together.
bool run_together(const std::vector<Sign>& signs) {
  std::int64_t changes = 0;
  std::int64_t quick = 0;
  for (std::size_t i = 1; i < signs.size(); ++i) {
    if (signs[i].context == signs[i - 1].context) continue;
    ++changes;
    if (signs[i].at - signs[i - 1].at < 2 * jitter) ++quick;
  }
  return quick >= 3 && quick * 20 > changes;
}

std::map<ContextKey, std::vector<Interval>> times_off(const std::vector<Sign>& signs) {
  std::map<ContextKey, std::vector<Interval>> off;
  std::map<ContextKey, int> running;
  std::map<ContextKey, int> seen_running;
  const auto count = [](std::map<ContextKey, int>& counts, const Sign& sign) {
    counts[sign.context] += sign.change;
    if (counts[sign.context] == 0) counts.erase(sign.context);
  };
  for (std::size_t i = 0; i + 1 < signs.size(); ++i) {
    count(running, signs[i]);
    if (signs[i].probed) count(seen_running, signs[i]);
    const Interval between{signs[i].at, signs[i + 1].at};
    std::optional<ContextKey> owner;
    if (signs[i].context == signs[i + 1].context && between.length() < within_a_turn)
      owner = signs[i].context;
    if (!seen_running.empty()) owner = seen_running.begin()->first;
    // Between two short kernels of one context the GPU may well have gone to another.
    if (owner && !running.contains(*owner) && between.length() > longest_switch / 2) owner.reset();

    const Nanos share = between.length() / std::max<std::int64_t>(std::ssize(running), 1);
    for (Time next = between.start; const auto& [context, kernels] : running) {
      Interval own{next, context == running.rbegin()->first ? between.end : next + share};
      next = own.end;
      if (owner) own = {between.start, context == *owner ? between.end : between.start};
      off[context].insert(off[context].end(), {{between.start, own.start}, {own.end, between.end}});
    }
  }
  return off;
}

struct Estimates {
  std::vector<std::pair<OpId, Nanos>> executing;
  std::vector<Gap> gaps;
  std::vector<ProcessId> seem_mps;
};

void estimate(const TraceIndex& index, const Scene& scene, Estimates& estimates) {
  const Trace& trace = index.trace();
  const auto is_open = [&](const Op* op) { return !op->probe && !index.executing(*op); };
  if (!trace.turns.empty() || std::ranges::none_of(scene.ops, is_open)) return;
  const std::vector<Sign> signs = signs_in(index, scene);
  const auto mps_of = [&](const Sign& sign) { return trace.processes[sign.context.process].mps; };
  if (std::ranges::any_of(signs, [&](const Sign& sign) { return mps_of(sign) == true; })) return;
  if (std::ranges::none_of(signs, [&](const Sign& sign) { return mps_of(sign).has_value(); }) &&
      run_together(signs)) {
    for (const Sign& sign : signs) estimates.seem_mps.push_back(sign.context.process);
    return;
  }
  std::map<ContextKey, TimeSet> off;
  for (auto& [context, stretches] : times_off(signs)) off[context] = TimeSet(std::move(stretches));
  for (const Op* op : scene.ops) {
    if (!is_open(op)) continue;
    const TimeSet& gaps = off[index.context_of(*op)];
    Nanos executing = op->ran.length();
    for (auto gap = std::ranges::upper_bound(gaps, op->ran.start, {}, &Interval::end);
         gap != gaps.end() && gap->start < op->ran.end; ++gap) {
      const Interval inside{std::max(gap->start, op->ran.start), std::min(gap->end, op->ran.end)};
      if (inside.length() == Nanos{}) continue;
      estimates.gaps.push_back({trace.ops.id_of(*op), inside});
      executing -= inside.length();
    }
    estimates.executing.emplace_back(trace.ops.id_of(*op), executing);
  }
}

}  // namespace

bool has_several_contexts(const Trace& trace) {
  const auto context_of = [](const Stream& stream) { return std::pair(stream.process, stream.context); };
  return std::ranges::adjacent_find(trace.streams, std::not_equal_to{}, context_of) != trace.streams.end();
}

void estimate_time_slices(Trace& trace) {
  if (!has_several_contexts(trace)) return;
  Estimates estimates;
  {
    const TraceIndex index(trace);
    for (const Scene& scene : index.scenes()) estimate(index, scene, estimates);
  }
  for (const auto& [op, executing] : estimates.executing) trace.ops[op].executing = executing;
  trace.gaps.insert(trace.gaps.end(), estimates.gaps.begin(), estimates.gaps.end());
  std::ranges::stable_sort(trace.gaps, {}, &Gap::op);
  for (const ProcessId process : estimates.seem_mps) trace.processes[process].mps = true;

  std::vector<std::string>& notes = trace.provenance.notes;
  if (!estimates.gaps.empty()) {
    notes.emplace_back(
        "Contexts took turns on a GPU, and the trace does not say when. So executing time, concurrency and "
        "serialization "
        "are estimates: contexts that ran at the same time are given equal shares, switches included.");
  }
  if (!estimates.seem_mps.empty()) {
    notes.emplace_back(
        "Kernels of different processes follow each other faster than a GPU can switch, so they are taken to "
        "be clients of MPS.");
  }
}

}  // namespace gpuwait
