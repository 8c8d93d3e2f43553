#include "analysis/device/residency.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/tolerances.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {
namespace {

// The count of resident kernels dips by a few while ended ones are replaced.
constexpr std::size_t turnover = 4;

}  // namespace

std::optional<Footprint> footprint_of(const Trace& trace, const Op& op) {
  const std::optional<DeviceLimits>& limits = trace.devices[trace.streams[op.stream].device].limits;
  if (!op.shape || !limits) return std::nullopt;
  const Shape& shape = trace.shapes[*op.shape];
  const std::optional<BlockCost> block = cost_of(shape, *limits);
  if (!block) return std::nullopt;
  const double blocks = blocks_of(shape);
  const double wave = static_cast<double>(block->per_sm) * limits->sms;
  return Footprint{*block, static_cast<std::int64_t>(std::min(blocks, wave)),
                   std::max(std::ceil(blocks / wave), 1.0)};
}

Residency::Residency(const Graph& graph, std::vector<const Op*> kernels)
    : trace_(&graph.trace()), graph_(&graph), kernels_(std::move(kernels)) {
  const Trace& trace = graph.trace();
  for (const Op* op : kernels_) {
    if (!footprints_.contains(op->shape)) footprints_[op->shape] = footprint_of(trace, *op);
    knows_priorities_ = knows_priorities_ && trace_->priority_of(*op);
    limits_ = trace.devices[trace.streams[op->stream].device].limits.value_or(DeviceLimits{});
  }
  // Kernels that are let go at once start in any order, but were served in the order of their arrival.
  std::vector<const Op*> served = kernels_;
  for (auto first = served.begin(); first != served.end();) {
    const auto last = std::find_if(
        first, served.end(), [&](const Op* op) { return op->ran.start > (*first)->ran.start + jitter / 2; });
    if (last - first > 1)
      std::stable_sort(first, last, [](const Op* a, const Op* b) { return arrival_of(*a) < arrival_of(*b); });
    first = last;
  }
  std::map<std::optional<int>, const Op*> last_to_place;
  for (const Op* op : served) {
    const Op*& last = last_to_place[knows_priorities_ ? trace_->priority_of(*op) : std::nullopt];
    if (last != nullptr && last_placed(*last) > arrival_of(*op) && last->stream != op->stream)
      ahead_[op] = last;
    if (last == nullptr || last_placed(*op) > last_placed(*last)) last = op;
  }
  sweep();
}

const std::optional<Footprint>& Residency::footprint(const Op& op) const { return footprints_.at(op.shape); }

Nanos Residency::wave_time(const Op& op) const {
  const double waves = footprint(op).value_or(Footprint{}).waves;
  return Nanos(static_cast<Nanos::rep>(static_cast<double>(op.ran.length().count()) / waves));
}

Time Residency::last_placed(const Op& op) const {
  return std::clamp(op.probe ? op.probe->last_placed : op.ran.end - wave_time(op), op.ran.start, op.ran.end);
}

void Residency::sweep() {
  std::vector<const Op*> running;  // the last to end comes first
  std::vector<Stretch> at_limit;
  Time now = Time::min();
  const auto advance = [&](Time until) {
    if (now < until && !running.empty()) {
      note_busy({now, until}, running);
      if (running.size() + turnover >= resident_kernels) at_limit.push_back({{now, until}, running.back()});
    }
    now = std::max(now, until);
  };
  const auto retire = [&](Time until) {
    for (; !running.empty() && running.back()->ran.end <= until; running.pop_back())
      advance(running.back()->ran.end);
  };
  for (const Op* op : kernels_) {
    retire(op->ran.start);
    advance(op->ran.start);
    running.insert(std::ranges::upper_bound(running, op->ran.end, std::greater{},
                                            [](const Op* each) { return each->ran.end; }),
                   op);
    // No GPU runs more, so a trace that shows more must not cost more.
    if (running.size() > 2 * resident_kernels) running.pop_back();
  }
  retire(Time::max());
  at_limit_ = Stretches(std::move(at_limit), ordinary_start);
}

std::vector<SmLoad> Residency::spread(std::span<const Op* const> running) const {
  std::vector<SmLoad> sms(limits_.sms);
  std::size_t next = 0;
  for (const Op* op : running) {
    const Footprint taken = footprint(*op).value_or(Footprint{});
    for (SmLoad& sm : sms) sm.add(taken.block, taken.resident / limits_.sms);
    for (auto left = taken.resident % limits_.sms; left > 0; --left)
      sms[next++ % sms.size()].add(taken.block, 1);
  }
  return sms;
}

void Residency::note_busy(Interval when, const std::vector<const Op*>& running) {
  Busy busy{.stretch = {.when = when}};
  std::int64_t odd_blocks = 0;
  double most = 0;
  for (const Op* op : running) {
    const std::optional<Footprint>& taken = footprint(*op);
    if (!taken) continue;
    busy.least.add(taken->block, taken->resident / limits_.sms);
    odd_blocks += taken->resident % limits_.sms;
    const double share = static_cast<double>(taken->resident) / taken->block.per_sm;
    if (share >= most) std::tie(most, busy.stretch.op) = std::tie(share, op);
  }
  if (busy.stretch.op != nullptr && odd_blocks >= limits_.sms) {
    busy.least = std::ranges::min(spread(running), {}, [&](const SmLoad& load) {
      const auto share = [](std::int64_t used, int all) { return static_cast<double>(used) / all; };
      return std::max({share(load.threads, limits_.threads_per_sm),
                       share(load.registers, limits_.registers_per_sm),
                       share(load.shared, limits_.shared_per_sm)});
    });
  }
  if (busy.least.blocks > 0) busy_.push_back(busy);
}

bool Residency::suits(const Op& op, const Op& resident) const {
  const auto split = [&](const Op& kernel) {
    return split_of(footprint(kernel).value_or(Footprint{}).block,
                    trace_->shapes[kernel.shape.value_or(ShapeId{})].carveout);
  };
  return split(op).needs <= split(resident).sets;
}

const Residency::Room& Residency::room_for(const Op& op) {
  static const Room unknown;
  const std::optional<Footprint>& own = footprint(op);
  if (!own || !op.shape) return unknown;
  if (lone_op_ == &op) return lone_room_;
  const Shape& shape = trace_->shapes[*op.shape];
  const bool is_group = shape.cooperative || shape.cluster > 1;
  KnownRoom& known = rooms_[{own->block, trace_->shapes[*op.shape].carveout}];
  if (known.always && !is_group) return *known.always;

  // A rare shape costs only its own ops' waits. Once that has cost as much as the whole trace would, it is
  // kept.
  const auto when = [](const Busy& busy) { return busy.stretch.when; };
  std::span<const Busy> wanted(
      std::ranges::lower_bound(busy_,
                               std::min(outstanding_from(op), op.ran.start - ordinary_start) - ordinary_start,
                               {}, [&](const Busy& busy) { return when(busy).end; }),
      std::ranges::upper_bound(busy_, op.ran.start + ordinary_start, {},
                               [&](const Busy& busy) { return when(busy).start; }));
  known.looked_at += wanted.size();
  const bool keep = known.looked_at > busy_.size() && !is_group;
  if (keep) wanted = busy_;
  std::vector<Stretch> lacking = is_group ? without_room_for_group(op) : std::vector<Stretch>();
  std::vector<Stretch> wrong_split;
  for (const Busy& busy : wanted) {
    if (room_beside(busy.least, own->block, limits_) == 0) {
      lacking.push_back(busy.stretch);
    } else if (!suits(op, *busy.stretch.op)) {
      wrong_split.push_back(busy.stretch);
    }
  }
  Room room{Stretches(std::move(lacking), jitter), Stretches(std::move(wrong_split), jitter)};
  if (keep) return known.always.emplace(std::move(room));
  lone_op_ = &op;
  return lone_room_ = std::move(room);
}

Interval Residency::placing(const Op& op) {
  const Time ready = std::max(arrival_of(op), graph_->released(op));
  Time from = op.ran.start;
  // Unless it lacked room, something that the trace does not show may have kept it out of the queue.
  if (from - ready > jitter) {
    for (const Stretches* obstacle : {&without_room(op), &with_wrong_split(op)}) {
      for (const Stretch& before :
           obstacle->within({op.ran.start - ordinary_start, op.ran.start - jitter}, 1)) {
        from = std::min(from, std::max(ready, obstacle->around(before.when.start).value_or(op.ran).start));
      }
    }
  }
  return {from, last_placed(op)};
}

const Stretches& Residency::placing_above(int priority) {
  const auto [found, is_new] = placing_above_.try_emplace(priority);
  if (!is_new) return found->second;
  std::vector<Stretch> stretches;
  for (const Op* op : kernels_) {
    if (trace_->priority_of(*op).value_or(priority) >= priority) continue;
    if (const Interval when = placing(*op); when.length() > Nanos{}) stretches.push_back({when, op});
  }
  return found->second = Stretches(std::move(stretches));
}

const Op* Residency::ahead_of(const Op& op) const {
  const auto found = ahead_.find(&op);
  return found == ahead_.end() ? nullptr : found->second;
}

}  // namespace gpuwait
