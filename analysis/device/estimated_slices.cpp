#include "analysis/device/estimated_slices.hpp"

#include <algorithm>
#include <map>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// Shorter than any GPU's time slice.
constexpr Nanos within_a_turn = std::chrono::milliseconds(1);

// A kernel starts or ends, which shows that its context has the GPU.
struct Boundary {
  Time at;
  ContextKey context;
  int change = 0;
  bool probed = false;
};

std::vector<Boundary> boundaries_in(const TraceIndex& index, const DeviceWork& work) {
  std::vector<Boundary> boundaries;
  std::vector<Interval> parts;
  for (const Op* op : work.ops) {
    if (!runs_on_sms(*op)) continue;
    parts.clear();
    index.append_without_gaps(*op, op->ran, parts);
    for (const Interval& part : parts) {
      boundaries.push_back({part.start, index.context_of(*op), 1, op->executing.has_value()});
      boundaries.push_back({part.end, index.context_of(*op), -1, op->executing.has_value()});
    }
  }
  std::ranges::stable_sort(boundaries, {},
                           [](const Boundary& boundary) { return std::pair(boundary.at, boundary.change); });
  return boundaries;
}

// No switch is as quick as this, so contexts whose boundaries often follow each other so closely run
// together.
bool run_together(const std::vector<Boundary>& boundaries) {
  std::int64_t changes = 0;
  std::int64_t quick = 0;
  for (std::size_t i = 1; i < boundaries.size(); ++i) {
    if (boundaries[i].context == boundaries[i - 1].context) continue;
    ++changes;
    if (boundaries[i].at - boundaries[i - 1].at < 2 * jitter) ++quick;
  }
  return quick >= 3 && quick * 20 > changes;
}

std::map<ContextKey, std::vector<Interval>> times_off(const std::vector<Boundary>& boundaries) {
  std::map<ContextKey, std::vector<Interval>> off;
  std::map<ContextKey, int> running;
  std::map<ContextKey, int> seen_running;
  const auto count = [](std::map<ContextKey, int>& counts, const Boundary& boundary) {
    counts[boundary.context] += boundary.change;
    if (counts[boundary.context] == 0) counts.erase(boundary.context);
  };
  for (std::size_t i = 0; i + 1 < boundaries.size(); ++i) {
    count(running, boundaries[i]);
    if (boundaries[i].probed) count(seen_running, boundaries[i]);
    const Interval between{boundaries[i].at, boundaries[i + 1].at};
    std::optional<ContextKey> owner;
    if (boundaries[i].context == boundaries[i + 1].context && between.length() < within_a_turn)
      owner = boundaries[i].context;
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

void estimate(const TraceIndex& index, const DeviceWork& work, SliceEstimates& estimates) {
  const Trace& trace = index.trace();
  const auto is_open = [&](const Op* op) { return !op->probe && !index.executing(*op); };
  if (!trace.turns.empty() || std::ranges::none_of(work.ops, is_open)) return;
  const std::vector<Boundary> boundaries = boundaries_in(index, work);
  const auto mps_of = [&](const Boundary& boundary) { return trace.processes[boundary.context.process].mps; };
  if (std::ranges::any_of(boundaries, [&](const Boundary& boundary) { return mps_of(boundary) == true; }))
    return;
  if (std::ranges::none_of(boundaries,
                           [&](const Boundary& boundary) { return mps_of(boundary).has_value(); }) &&
      run_together(boundaries)) {
    for (const Boundary& boundary : boundaries) estimates.mps_clients.insert(boundary.context.process);
    return;
  }
  std::map<ContextKey, TimeSet> off;
  for (auto& [context, stretches] : times_off(boundaries)) off[context] = TimeSet(std::move(stretches));
  for (const Op* op : work.ops) {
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
    estimates.executing.resize(trace.ops.size());
    estimates.executing[index_of(trace.ops.id_of(*op))] = executing;
  }
}

}  // namespace

SliceEstimates estimate_time_slices(const TraceIndex& index) {
  SliceEstimates estimates;
  for (const DeviceWork& work : index.device_work()) estimate(index, work, estimates);
  return estimates;
}

}  // namespace gpuwait
