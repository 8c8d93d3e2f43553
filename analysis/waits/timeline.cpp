#include "analysis/waits/timeline.hpp"

#include <algorithm>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

constexpr std::ptrdiff_t few = 16;

constexpr auto start_of = [](const auto* item) { return item->ran.start; };
constexpr auto end_of = [](const auto* item) { return item->ran.end; };

template <class Item>
std::vector<Item> last_few(std::span<const Item> sorted, Time time, const auto& time_of) {
  const auto after = std::ranges::upper_bound(sorted, time, {}, time_of);
  return {std::make_reverse_iterator(after),
          std::make_reverse_iterator(after - std::min(few, after - sorted.begin()))};
}

struct Held {
  Stretch stretch;
  bool own = false;
};

// A silence next to another context's turn is a switch, and so is the last moment of a long one after it.
Stretches others_of(std::vector<Held> turns, std::vector<Stretch> owners) {
  std::ranges::stable_sort(turns, {}, [](const Held& turn) { return turn.stretch.when; });
  const Held* latest = nullptr;
  for (const Held& turn : turns) {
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

Timeline::Timeline(const TraceIndex& index)
    : index_(&index), ordering_(find_ordering(index)), processes_(trace().processes.size()) {
  list_ops();
  for (const Call& call : trace().calls) {
    OfProcess& process = processes_[index_of(call.process)];
    if (call.kind == CallKind::event_record) {
      process.event_records.push_back(call.ran.start);
    } else if (call.kind != CallKind::stream_wait) {
      process.calls_by_end.push_back(&call);
      process.calls_by_thread[call.thread].push_back(&call);
    }
  }
  for (OfProcess& process : processes_) {
    std::ranges::sort(process.event_records);
    std::ranges::stable_sort(process.calls_by_end, {}, [](const Call* call) {
      return std::tuple(call->ran.end, call->ran.start, call->kind);
    });
    for (auto& [thread, calls] : process.calls_by_thread) {
      std::ranges::stable_sort(calls, {}, [](const Call* call) { return std::pair(call->ran, call->kind); });
    }
  }
}

void Timeline::list_ops() {
  const auto home_of = [](const Stream& stream) { return std::pair(stream.process, stream.device); };
  const bool one_home =
      std::ranges::adjacent_find(trace().streams, std::not_equal_to{}, home_of) == trace().streams.end();
  for (const Op* op : index_->by_start()) {
    OnDevice& ops = processes_[index_of(stream_of(*op).process)].devices[stream_of(*op).device];
    if (one_home) break;
    ops.own_by_start.push_back(op);
  }
  for (OfProcess& process : processes_) {
    for (auto& [device, ops] : process.devices) {
      ops.by_end = ops.by_start = one_home ? index_->by_start() : ops.own_by_start;
      if (std::ranges::is_sorted(ops.by_end, {}, end_of)) continue;
      ops.own_by_end.assign(ops.by_start.begin(), ops.by_start.end());
      std::ranges::stable_sort(ops.own_by_end, {}, end_of);
      ops.by_end = ops.own_by_end;
    }
  }
}

std::vector<const Call*> Timeline::calls_in(const Op& op, Interval when) const {
  std::vector<const Call*> found;
  for (const std::optional<std::uint32_t> thread : {op.thread.optional(), std::optional<std::uint32_t>()}) {
    const auto calls = process_of(op).calls_by_thread.find(thread);
    if (calls == process_of(op).calls_by_thread.end()) continue;
    for (auto call = std::ranges::lower_bound(calls->second, when.start, {}, start_of);
         call != calls->second.end() && (*call)->ran.start < when.end; ++call) {
      found.push_back(*call);
    }
    if (!thread) break;
  }
  if (std::ssize(found) > few) {
    std::ranges::stable_sort(found, std::greater{}, [](const Call* call) { return call->ran.length(); });
    found.resize(few);
  }
  return found;
}

std::vector<const Call*> Timeline::calls_ended_by(const Op& op, Time time) const {
  return last_few(std::span(process_of(op).calls_by_end), time, end_of);
}
const Op* Timeline::last_ended_anywhere(const Op& op, Time time) const {
  const Op* last = nullptr;
  for (const auto& [device, ops] : process_of(op).devices) {
    const auto after = std::ranges::upper_bound(ops.by_end, time, {}, end_of);
    if (after != ops.by_end.begin() && (last == nullptr || after[-1]->ran.end > last->ran.end))
      last = after[-1];
  }
  return last;
}

const Op* Timeline::last_launched_work(const Op& op, Time time) const {
  const LastToEnd& steps = ordering_.last_to_end.at({stream_of(op).process, stream_of(op).device});
  const auto before = std::ranges::lower_bound(steps.from, time) - steps.from.begin();
  return before == 0 ? nullptr : &trace().ops[steps.ops[before - 1]];
}

const Op* Timeline::queue_front(const Op& op) const {
  const auto found = ordering_.queue_fronts.find(&op);
  return found == ordering_.queue_fronts.end() ? nullptr : found->second;
}

std::vector<const Op*> Timeline::ended_by(const Op& op, Time time) const {
  return last_few(process_of(op).devices.at(stream_of(op).device).by_end, time, end_of);
}
std::vector<const Op*> Timeline::started_by(const Op& op, Time time) const {
  return last_few(process_of(op).devices.at(stream_of(op).device).by_start, time, start_of);
}

std::optional<bool> Timeline::recorded_event_in(const Op& op, Interval when) const {
  const std::vector<Time>& records = process_of(op).event_records;
  if (records.empty()) return std::nullopt;
  const auto first = std::ranges::lower_bound(records, when.start);
  return first != records.end() && *first <= when.end;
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
  return residencies.try_emplace(owner, trace(), ordering_, std::move(kernels)).first->second;
}

bool Timeline::shows_turns(const Op& op) const { return op.probe || !trace().turns.empty(); }

const Stretches& Timeline::others_turns(const Op& op) {
  const SliceOwner owner = slice_owner_of(index_->context_of(op));
  const auto [found, is_new] = work_of(op).others_turns.try_emplace(owner);
  if (!is_new) return found->second;

  std::vector<Held> recorded;
  for (const Turn& turn : trace().turns) {
    if (turn.device == stream_of(op).device)
      recorded.push_back({{.when = turn.held}, slice_owner_of({turn.process, turn.context}) == owner});
  }
  // Under MPS the turns are the server's, and would all pass for another's.
  if (std::ranges::none_of(recorded, &Held::own)) recorded.clear();
  std::vector<Held> executed;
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
