#include "analysis/waits/timeline.hpp"

#include <algorithm>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

struct TakenTurn {
  Stretch stretch;
  bool own = false;
};

// A silence next to another context's turn is a switch, and so is the last moment of a long one after it.
Stretches others_of(std::vector<TakenTurn> turns, std::vector<Stretch> owners) {
  std::ranges::stable_sort(turns, {}, [](const TakenTurn& turn) { return turn.stretch.when; });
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

}  // namespace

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
      recorded.push_back({{.when = turn.held}, slice_owner_of({turn.process, turn.context}) == owner});
  }
  // Under MPS the turns are the server's, and would all pass for another's.
  if (std::ranges::none_of(recorded, &TakenTurn::own)) recorded.clear();
  std::vector<TakenTurn> executed;
  std::vector<Stretch> owners;
  std::vector<Interval> parts;
  for (const Op* each : ops_beside(op)) {
    if (!runs_on_sms(*each) || !index_->executing(*each)) continue;
    parts.clear();
    index_->append_without_gaps(*each, each->ran, parts);
    const bool own = slice_owner_of(index_->context_of(*each)) == owner;
    for (const Interval& part : parts) {
      executed.push_back({{part, each}, own});
      if (!own && !recorded.empty()) owners.push_back({part, each});
    }
  }
  return found->second =
             others_of(recorded.empty() ? std::move(executed) : std::move(recorded), std::move(owners));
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
