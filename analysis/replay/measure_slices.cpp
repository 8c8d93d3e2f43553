#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "analysis/replay/kernel_times.hpp"
#include "analysis/stats/statistics.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t least_turns = 8;
constexpr std::size_t most_turns = 256;

void learn_from_turns(const Trace& trace, DeviceId device, Constants& constants) {
  std::vector<Turn> turns;
  std::ranges::copy_if(trace.turns, std::back_inserter(turns),
                       [&](const Turn& turn) { return turn.device == device; });
  std::ranges::sort(turns, {}, &Turn::held);
  std::vector<Nanos> lengths;
  std::vector<Nanos> switches;
  for (std::size_t i = 1; i < turns.size(); ++i) {
    const Nanos between = turns[i].held.start - turns[i - 1].held.end;
    if (between < Nanos{} || between > longest_switch || turns[i].process == turns[i - 1].process) continue;
    switches.push_back(between);
    if (turns[i - 1].held.length() > longest_switch) lengths.push_back(turns[i - 1].held.length());
  }
  if (lengths.size() < least_turns) return;
  // A turn can last several slices if nobody waits, and less than one if its work runs out.
  const Nanos slice = quantile_of(lengths, 500);
  if (quantile_of(lengths, 750) - quantile_of(lengths, 250) > slice / 10) return;
  constants.slice.learn(slice, Provided::by_trace);
  constants.switch_cost.learn(quantile_of(switches, 500), Provided::by_trace);
}

// What one GPU's kernels show of the turns of two contexts.
struct TurnEvidence {
  // From a context's last kernel to its next, which had to wait for the other's turn to end.
  std::vector<Nanos> away;
  // By name and shape, then by the number of other contexts' turns inside it: a kernel's time without theirs.
  std::map<std::pair<NameId, Maybe<ShapeId>>, std::map<int, std::vector<Nanos>>> lengths;
};

TurnEvidence evidence_of_turns(const TraceIndex& index, const std::vector<const Op*>& kernels) {
  TurnEvidence found;
  std::map<std::optional<ContextKey>, Time> last_ends;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Op& op = *kernels[i];
    const std::optional<ContextKey> context = sliced_context_of(index, op);
    Time& last_end = last_ends.try_emplace(context, Time::min()).first->second;
    const auto others = std::ranges::count_if(
        last_ends, [&](const auto& each) { return each.first != context && each.second > last_end; });
    if (others == 1 && last_end != Time::min() &&
        op.ran.start - std::max(last_end, arrival_of(op)) > longest_switch)
      found.away.push_back(op.ran.start - last_end);
    last_end = std::max(last_end, op.ran.end);

    int turns = 0;
    Nanos own = op.ran.length();
    Time theirs_end = op.ran.start - longest_switch;
    bool is_plain = true;
    for (std::size_t j = i + 1; j < kernels.size() && kernels[j]->ran.start < op.ran.end && is_plain; ++j) {
      const Interval theirs = kernels[j]->ran;
      is_plain = sliced_context_of(index, *kernels[j]) != context && theirs.length() < longest_switch &&
                 j < i + most_turns;
      const bool is_new_turn = theirs.start - theirs_end >= longest_switch;
      turns += is_new_turn ? 1 : 0;
      own -= theirs.end - (is_new_turn ? theirs.start : theirs_end);
      theirs_end = theirs.end;
    }
    if (is_plain) found.lengths[{op.name, op.shape}][turns].push_back(own);
  }
  return found;
}

// Each interruption makes a kernel longer by two switches.
void learn_switch_cost(TurnEvidence& evidence, Constants& constants) {
  std::vector<Nanos> costs;
  for (auto& [kernel, by_turns] : evidence.lengths) {
    for (auto& [turns, lengths] : by_turns) {
      const auto fewer = by_turns.find(turns - 1);
      if (fewer == by_turns.end()) continue;
      const Nanos without = quantile_of(fewer->second, 500);
      for (const Nanos length : lengths) costs.push_back((length - without) / 2);
    }
  }
  if (costs.size() < least_turns) return;
  if (const Nanos cost = quantile_of(costs, 500); cost > jitter && cost < longest_switch)
    constants.switch_cost.learn(cost, Provided::by_trace);
}

// A context is away for two switches and a whole number of slices. Any fraction of the slice fits that too,
// so the longest that fits is taken.
void learn_slice(std::vector<Nanos> away, Constants& constants) {
  if (away.size() < least_turns) return;
  away.resize(std::min(away.size(), most_turns));
  const Nanos switches = 2 * constants.switch_cost.value;
  const Nanos median = quantile_of(away, 500);
  if (quantile_of(away, 900) - quantile_of(away, 100) < median / 10) {
    if (median > switches + longest_switch && median < 2 * constants.slice.value)
      constants.slice.learn(median - switches, Provided::by_trace);
    return;
  }
  // Some turns are shorter than the rest, and a few samples fit any length by chance.
  const auto count = static_cast<double>(away.size());
  const double enough = std::clamp(3 * std::sqrt(count), 0.5 * count, 0.95 * count);
  std::complex<double> best;
  Nanos slice{};
  for (Nanos tried = 8ms; tried > longest_switch && std::abs(best) < enough; tried -= 1us) {
    for (bool rises = true; rises; tried -= 1us) {
      std::complex<double> sum;
      for (const Nanos each : away)
        sum +=
            std::polar(1.0, 2 * std::numbers::pi * (std::chrono::duration<double>(each - switches) / tried));
      rises = std::abs(sum) > std::abs(best) && tried > longest_switch;
      if (rises) std::tie(best, slice) = std::tie(sum, tried);
    }
  }
  const auto gain = std::chrono::duration_cast<Nanos>(slice * std::arg(best) / (2 * std::numbers::pi));
  if (std::abs(best) < enough || abs(gain) > slice / 4) return;
  if (constants.slice.source == Provided::assumed) constants.first_slice_gain = gain;
  constants.slice.learn(slice, Provided::by_trace);
}

// The end of the last kernel of another context than `first`'s that the workload leaves out.
std::optional<Time> last_switch_before(const TraceIndex& index, const Workload& workload, const Op& first) {
  const DeviceWork* work = index.work_of(first);
  const auto other = std::ranges::find_if(workload.works, [&](const Workload::Work& each) {
    return sliced_context_of(index, *each.op) != sliced_context_of(index, first);
  });
  std::optional<Time> last;
  for (const Op* op : work == nullptr ? std::span<const Op* const>() : work->ops) {
    if (op->ran.start >= other->op->ran.start) break;
    if (runs_on_sms(*op) && sliced_context_of(index, *op) != sliced_context_of(index, first))
      last = op->ran.end;
  }
  return last;
}

}  // namespace

void measure_slices(const Analysis& analysis, Workload& workload) {
  const Trace& trace = analysis.trace();
  const DeviceId device = workload.parties.front().device;
  std::vector<const Op*> kernels;
  bool takes_turns = false;
  for (const Workload::Work& work : workload.works) {
    if (work.engine != Workload::Engine::sms || trace.streams[work.op->stream].device != device) continue;
    kernels.push_back(work.op);
    takes_turns = takes_turns || sliced_context_of(analysis.index(), *work.op) !=
                                     sliced_context_of(analysis.index(), *kernels.front());
  }
  if (!takes_turns) return;
  learn_from_turns(trace, device, workload.constants);
  TurnEvidence evidence = evidence_of_turns(analysis.index(), kernels);
  learn_switch_cost(evidence, workload.constants);
  learn_slice(std::move(evidence.away), workload.constants);
  workload.earlier_switch = last_switch_before(analysis.index(), workload, *kernels.front());
}

}  // namespace gpuwait
