#include "analysis/device/slices.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/trace_index.hpp"

namespace gpuwait {
namespace {

// Longer than the pause between two kernels of one turn, shorter than a switch to another context.
constexpr Nanos longest_silence = std::chrono::microseconds(50);

// Whether the trace shows just when this op had its context's turn.
bool shows_turns(const TraceIndex& index, const Op& op) {
  return op.probe && op.executing && !index.is_mps_client(index.context_of(op).process);
}

std::map<ContextKey, TimeSet> activity_of(const TraceIndex& index, const DeviceWork& work) {
  std::map<ContextKey, std::vector<Interval>> stretches;
  for (const Op* op : work.ops) {
    if (op->probe && shows_turns(index, *op)) {
      index.append_without_gaps(*op, op->probe->ran, stretches[index.context_of(*op)]);
    }
  }
  std::map<ContextKey, TimeSet> activity;
  for (auto& [context, list] : stretches) activity[context] = TimeSet(std::move(list));
  return activity;
}

// When each context had kernels launched and unfinished.
std::map<ContextKey, TimeSet> demand_of(const TraceIndex& index, const DeviceWork& work) {
  std::map<ContextKey, std::vector<Interval>> stretches;
  for (const Op* op : work.ops) {
    const Time end = op->probe ? op->probe->ran.end : op->ran.end;
    if (runs_on_sms(*op)) stretches[index.context_of(*op)].push_back({outstanding_from(*op), end});
  }
  std::map<ContextKey, TimeSet> demand;
  for (auto& [context, list] : stretches) demand[context] = TimeSet(std::move(list));
  return demand;
}

// When a kernel whose turns cannot be seen may have had the GPU. Its time would pass for a switch.
TimeSet unseen_in(const TraceIndex& index, const DeviceWork& work) {
  std::vector<Interval> stretches;
  for (const Op* op : work.ops) {
    if (runs_on_sms(*op) && !shows_turns(index, *op)) stretches.push_back(op->ran);
  }
  return TimeSet(std::move(stretches));
}

Nanos overlap_of(std::vector<Interval> stretches, const TimeSet& windows) {
  std::ranges::stable_sort(stretches);
  std::vector<Interval> twice;
  Time latest_end = Time::min();
  for (const Interval& stretch : stretches) {
    if (stretch.start < latest_end) twice.push_back({stretch.start, std::min(latest_end, stretch.end)});
    latest_end = std::max(latest_end, stretch.end);
  }
  return TimeSet(std::move(twice)).within(windows).length();
}

std::vector<Nanos> switch_costs(const TraceIndex& index, const DeviceWork& work, const Slicing& slicing,
                                const TimeSet& seen) {
  std::map<ContextKey, TimeSet> demand = demand_of(index, work);
  std::vector<Nanos> costs;
  const Slice* last_to_end = nullptr;
  for (const Slice& next : slicing.slices) {
    if (last_to_end != nullptr) {
      const ContextKey from{last_to_end->process, last_to_end->context};
      const ContextKey to{next.process, next.context};
      const Interval dead{last_to_end->turn.end, next.turn.start};
      // Unless the next context was waiting, the GPU was idle and not switching.
      if (from != to && dead.start <= dead.end && seen.covers(dead) && demand[to].contains(dead.start)) {
        costs.push_back(dead.length());
      }
    }
    if (last_to_end == nullptr || next.turn.end > last_to_end->turn.end) last_to_end = &next;
  }
  return costs;
}

std::optional<Slicing> recorded_slices(const TraceIndex& index, const DeviceWork& work) {
  Slicing slicing{.trial = work.trial, .device = work.device, .from_probes = false};
  std::set<ContextKey> contexts;
  std::vector<Interval> stretches;
  for (const Turn& turn : index.trace().turns) {
    if (turn.device != work.device || !work.windows.overlaps(turn.held)) continue;
    slicing.slices.push_back({turn.process, turn.context, turn.held});
    contexts.insert({turn.process, turn.context});
    stretches.push_back(turn.held);
  }
  if (contexts.size() < 2) return std::nullopt;
  std::ranges::stable_sort(slicing.slices, {}, &Slice::turn);
  slicing.contexts = std::ssize(contexts);
  slicing.overlap = overlap_of(std::move(stretches), work.windows);
  return slicing;
}

struct ProcessTurns {
  std::vector<Nanos> lengths;
  Nanos time{};
  std::int64_t count = 0;
};

// Where one process has long turns and another short ones, the median of all is that of neither, or of
// either.
bool have_alike_turns(const std::map<ProcessId, ProcessTurns>& processes) {
  std::set<double> medians;
  for (const auto& [process, turns] : processes) {
    if (const std::optional<Estimate> median = median_of(turns.lengths)) medians.insert(median->value);
  }
  return medians.empty() || *medians.rbegin() <= 1.25 * *medians.begin();
}

}  // namespace

std::optional<Slicing> find_slices(const TraceIndex& index, const DeviceWork& work) {
  std::set<ContextKey> contexts;
  for (const Op* op : work.ops) {
    if (shows_turns(index, *op)) contexts.insert(index.context_of(*op));
  }
  if (contexts.size() < 2) return recorded_slices(index, work);

  const std::map<ContextKey, TimeSet> activity = activity_of(index, work);
  std::vector<Interval> stretches;
  for (const auto& [context, active] : activity)
    stretches.insert(stretches.end(), active.begin(), active.end());
  const TimeSet anyone(stretches);

  Slicing slicing{.trial = work.trial, .device = work.device, .contexts = std::ssize(contexts)};
  for (const auto& [context, active] : activity) {
    bool first = true;
    for (const Interval& stretch : active) {
      if (!std::exchange(first, false)) {
        Interval& turn = slicing.slices.back().turn;
        const Interval silence{turn.end, stretch.start};
        if (silence.length() <= longest_silence && !anyone.overlaps(silence)) {
          turn.end = stretch.end;
          continue;
        }
      }
      slicing.slices.push_back({context.process, context.number, stretch});
    }
  }
  std::ranges::stable_sort(slicing.slices, {}, &Slice::turn);
  slicing.overlap = overlap_of(std::move(stretches), work.windows);
  return slicing;
}

void append_slice_rows(std::vector<SummaryRow>& rows, const TraceIndex& index, const DeviceWork& work,
                       const Slicing& slicing) {
  const TimeSet unseen = slicing.from_probes ? unseen_in(index, work) : TimeSet{};
  const TimeSet seen = work.windows.without(unseen);
  std::map<ProcessId, ProcessTurns> processes;
  std::vector<Nanos> lengths;
  Nanos total{};
  for (const Slice& slice : slicing.slices) {
    ProcessTurns& turns = processes[slice.process];
    const Nanos inside = work.windows.length_in(slice.turn);
    turns.time += inside;
    turns.count += inside > Nanos{} ? 1 : 0;
    total += inside;
    // An unseen kernel right beside a turn may be the rest of it.
    const Interval around{slice.turn.start - longest_silence, slice.turn.end + longest_silence};
    if (work.windows.covers(slice.turn) && !unseen.overlaps(around)) {
      turns.lengths.push_back(slice.turn.length());
      lengths.push_back(slice.turn.length());
    }
  }

  RowOwner owner{.trial = work.trial, .device = work.device};
  if (have_alike_turns(processes)) append_distribution(rows, owner, Metric::slice_length, std::move(lengths));
  append_distribution(rows, owner, Metric::switch_cost, switch_costs(index, work, slicing, seen));
  const bool shares_known = total > Nanos{} && unseen.within(work.windows).empty();
  for (auto& [process, turns] : processes) {
    owner.process = process;
    append_distribution(rows, owner, Metric::slice_length, std::move(turns.lengths));
    if (!shares_known) continue;
    const double share = static_cast<double>(turns.time.count()) / static_cast<double>(total.count());
    rows.push_back({owner, Metric::gpu_share, Stat::value, {share}, turns.count});
  }
}

}  // namespace gpuwait
