#include "analysis/waits/timeline.hpp"

#include <algorithm>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

struct TakenTurn {
  Stretch stretch;
  bool own = false;
  ContextKey context;
};

// A silence next to another context's turn is a switch, and so is the last moment of a long one after it.
Stretches others_of(const std::vector<TakenTurn>& turns, std::vector<Stretch> owners) {
  const TakenTurn* latest = nullptr;
  for (const TakenTurn& turn : turns) {
    const Interval when = turn.stretch.when;
    if (!turn.own) owners.push_back(turn.stretch);
    if (latest != nullptr && !(turn.own && latest->own)) {
      owners.push_back(
          {.when = {std::max(latest->stretch.when.end, when.start - longest_switch), when.start}});
    }
    if (latest == nullptr || when.end > latest->stretch.when.end) latest = &turn;
  }
  return Stretches(std::move(owners));
}

std::vector<Time> changes_among_others(const std::vector<TakenTurn>& turns) {
  std::vector<Time> changes;
  const TakenTurn* latest = nullptr;
  for (const TakenTurn& turn : turns) {
    if (turn.own || (latest != nullptr && turn.stretch.when.end <= latest->stretch.when.end)) continue;
    if (latest != nullptr && latest->context != turn.context) {
      // The two share the switch between them.
      const Nanos silence = std::max(turn.stretch.when.start - latest->stretch.when.end, Nanos{});
      changes.push_back(latest->stretch.when.end + (silence <= longest_switch ? silence / 2 : Nanos{}));
    }
    latest = &turn;
  }
  return changes;
}

}  // namespace

Timeline::Timeline(const Analysis& analysis)
    : index_(&analysis.index()),
      processes_(&analysis.processes()),
      graph_(&analysis.graph()),
      throttling_(&analysis.throttling()),
      faults_(assign_page_faults(*index_)) {
  for (const Op* op : index_->by_start())
    most_urgent_ = std::min(most_urgent_, trace().priority_of(*op).value_or(INT_MAX));
}

const KernelFaults* Timeline::faults_of(const Op& op) const {
  const auto found = faults_.find(&op);
  return found == faults_.end() ? nullptr : &found->second;
}

Timeline::SliceOwner Timeline::slice_owner_of(ContextKey context) const {
  return index_->is_mps_client(context.process) ? std::nullopt : SliceOwner(context);
}

std::span<const Op* const> Timeline::ops_beside(const Op& op) const {
  const DeviceWork* work = index_->work_of(op);
  return work == nullptr ? std::span<const Op* const>() : work->ops;
}

Residency& Timeline::residency(const Op& kernel) {
  std::map<SliceOwner, Residency>& residencies = work_of(kernel).residencies;
  const SliceOwner owner = slice_owner_of(index_->context_of(kernel));
  if (const auto found = residencies.find(owner); found != residencies.end()) return found->second;
  std::vector<const Op*> kernels;
  kernels.reserve(ops_beside(kernel).size());
  std::ranges::copy_if(ops_beside(kernel), std::back_inserter(kernels), [&](const Op* op) {
    return op->kind == OpKind::kernel && slice_owner_of(index_->context_of(*op)) == owner;
  });
  return residencies.try_emplace(owner, *graph_, std::move(kernels)).first->second;
}

bool Timeline::shows_turns(const Op& op) const { return op.probe || !trace().turns.empty(); }

const Stretches& Timeline::others_turns(const Op& op) {
  const SliceOwner owner = slice_owner_of(index_->context_of(op));
  const auto [found, is_new] = work_of(op).others_turns.try_emplace(owner);
  if (!is_new) return found->second;

  std::vector<TakenTurn> recorded;
  for (const Turn& turn : trace().turns) {
    if (turn.device == stream_of(op).device)
      recorded.push_back({{.when = turn.held},
                          slice_owner_of({turn.process, turn.context}) == owner,
                          {turn.process, turn.context}});
  }
  // Under MPS the turns are the server's, and would all pass for another's.
  if (std::ranges::none_of(recorded, &TakenTurn::own)) recorded.clear();
  const auto is_own = [&](const Op* each) { return slice_owner_of(index_->context_of(*each)) == owner; };
  if (recorded.empty() && std::ranges::all_of(ops_beside(op), is_own)) return found->second;
  std::vector<TakenTurn> executed;
  std::vector<Stretch> owners;
  std::vector<Interval> parts;
  for (const Op* each : ops_beside(op)) {
    if (!runs_on_sms(*each) || !index_->executing(*each)) continue;
    parts.clear();
    index_->append_without_gaps(*each, each->ran, parts);
    const bool own = is_own(each);
    for (const Interval& part : parts) {
      executed.push_back({{part, each}, own, index_->context_of(*each)});
      if (!own && !recorded.empty()) owners.push_back({part, each});
    }
  }
  std::vector<TakenTurn>& turns = recorded.empty() ? executed : recorded;
  std::ranges::stable_sort(turns, {}, [](const TakenTurn& turn) { return turn.stretch.when; });
  work_of(op).changes_among_others[owner] = changes_among_others(turns);
  return found->second = others_of(turns, std::move(owners));
}

std::vector<Stretch> Timeline::by_context(const Op& op, Interval when) {
  constexpr std::size_t most_parts = 64;
  const Stretches& others = others_turns(op);
  const std::vector<Time>& changes = work_of(op).changes_among_others[slice_owner_of(index_->context_of(op))];
  std::vector<Stretch> parts;
  for (auto change = std::ranges::upper_bound(changes, when.start + jitter);
       change != changes.end() && *change < when.end - jitter && parts.size() < most_parts; ++change) {
    parts.push_back({{when.start, *change}, others.op_in({when.start, *change})});
    when.start = *change;
  }
  // The switch back is all that is left if the last of them changed to a context that comes after the op's
  // turn.
  const Op* last = others.op_in(when);
  if (last == nullptr && !parts.empty() && when.length() <= longest_switch) {
    parts.back().when.end = when.end;
  } else {
    parts.push_back({when, last});
  }
  return parts;
}

const Stretches& Timeline::copies_like(const Op& copy) {
  const auto [found, is_new] = work_of(copy).copies.try_emplace(copy.direction);
  if (!is_new) return found->second;
  std::vector<Stretch> copies;
  for (const Op* op : ops_beside(copy)) {
    if (op->kind == OpKind::copy && op->direction == copy.direction) copies.push_back({op->ran, op});
  }
  return found->second = Stretches(std::move(copies), ordinary_start);
}

}  // namespace gpuwait
