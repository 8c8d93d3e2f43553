#include "analysis/replay/setting.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/path/segment.hpp"
#include "analysis/replay/kernel_times.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "text/pattern.hpp"

namespace gpuwait {
namespace {

Nanos scaled(Nanos time, double factor) {
  return Nanos(std::llround(static_cast<double>(time.count()) * factor));
}

std::vector<bool> works_matching(const Trace& trace, const Workload& workload, const std::string& text) {
  std::map<std::tuple<NameId, Maybe<TaskId>, Maybe<NameId>>, bool> known;
  const bool is_task = std::ranges::count(trace.tasks, text, &Task::name) > 0;
  const Pattern pattern(text, "--change");
  const auto matches = [&](const Op& op) {
    if (is_task) return op.task && trace.tasks[*op.task].name == text;
    return pattern(trace.names[op.name]) || (op.task && pattern(label_of(trace, op)));
  };
  std::vector<bool> found;
  for (const Workload::Work& work : workload.works) {
    const Op& op = *work.op;
    const auto [entry, is_new] = known.try_emplace({op.name, op.task, op.step});
    if (is_new) entry->second = runs_on_sms(op) && matches(op);
    found.push_back(entry->second);
  }
  return found;
}

}  // namespace

std::vector<bool> works_named(const Analysis& analysis, const Workload& workload, const Change& change) {
  const Trace& trace = analysis.trace();
  if (change.takes_pattern()) return works_matching(trace, workload, change.subject);
  std::vector<bool> in_jobs(trace.ops.size());
  const auto mark = [&](const auto& jobs) {
    for (const auto& job : jobs) {
      for (const Op* op : job.ops) in_jobs[index_of(trace.ops.id_of(*op))] = true;
    }
  };
  if (trace.trials.empty()) mark(analysis.jobs_of(change.subject).jobs);
  for (const Workload::Party& party : workload.parties) {
    if (party.set->name == change.subject) mark(party.set->jobs);
  }
  const bool is_task = std::ranges::count(trace.tasks, change.subject, &Task::name) > 0;
  std::vector<bool> found;
  for (const Workload::Work& work : workload.works) {
    const Op& op = *work.op;
    found.push_back(in_jobs[index_of(trace.ops.id_of(op))] ||
                    (op.task && (trace.tasks[*op.task].name == change.subject ||
                                 (op.step && label_of(trace, op) == change.subject))) ||
                    (!is_task && trace.processes[trace.streams[op.stream].process].name == change.subject));
  }
  return found;
}

Setting::Setting(const Analysis& analysis, const Workload& workload, const Model& model,
                 std::span<const Change> changes)
    : index_(analysis.index()),
      workload_(workload),
      model_(model),
      graph_(has_change(changes, Change::Kind::graph)),
      mps_(has_change(changes, Change::Kind::mps)),
      gpus_(workload.owners),
      has_own_streams_(workload.owners) {
  for (const Change& change : changes) {
    if (change.kind == Change::Kind::without) without_.at(index_of(change.reason)) = true;
    if (change.kind == Change::Kind::pinned)
      pinned_ = change.amount > 0 ? Constant<double>{change.amount, Provided::by_user}
                                  : model.constants.pinned_bandwidth;
    if (change.takes_name() || change.takes_pattern())
      apply(named_.emplace_back(&change, works_named(analysis, workload, change)));
  }
  if (without_[index_of(Reason::contention)]) std::iota(gpus_.begin(), gpus_.end(), 1);
}

int Setting::granted(const Named& partition) const {
  const int step = model_.constants.partition_step.value;
  return (static_cast<int>(partition.change->amount) + step - 1) / step * step;
}

// Priorities and partitions belong to streams, so the work that gets one has streams of its own.
void Setting::apply(const Named& named) {
  if (named.change->takes_pattern()) return;
  std::set<std::pair<DeviceId, std::optional<ContextKey>>> contexts;
  for (std::size_t i = 0; i < named.works.size(); ++i) {
    if (!named.works[i]) continue;
    const Workload::Work& work = workload_.works[i];
    has_own_streams_[work.owner] = true;
    if (named.change->kind == Change::Kind::alone)
      gpus_[work.owner] = static_cast<std::uint32_t>(named_.size());
    if (named.change->kind == Change::Kind::sms)
      contexts.emplace(trace().streams[work.op->stream].device,
                       mps_ ? std::nullopt : sliced_context_of(index_, *work.op));
  }
  for (const auto& context : contexts) partitioned_[context] += granted(named);
}

const Setting::Named* Setting::last_naming(Change::Kind kind, std::size_t work) const {
  const Named* last = nullptr;
  for (const Named& each : named_) last = each.change->kind == kind && each.works[work] ? &each : last;
  return last;
}

double Setting::factor_of(Change::Kind kind, std::size_t work) const {
  const Named* named = workload_.works[work].is_fixed ? nullptr : last_naming(kind, work);
  return named == nullptr ? 1 : named->change->amount;
}

bool Setting::lifts(const Workload::Link& link) const {
  if (link.kind == Workload::Link::Kind::hardware) return without_[index_of(Reason::contention)];
  return link.lifted_without && (without_.at(index_of(*link.lifted_without)) ||
                                 (pinned_ && link.lifted_without == Reason::pageable));
}

bool Setting::waits_for(const Workload::Turn& turn, std::uint32_t other) const {
  return other != turn.owner && gpus_[other] == gpus_[turn.owner] &&
         (turn.is_device_sync || (!has_own_streams_[other] && !has_own_streams_[turn.owner]));
}

Nanos Setting::run_time(const Workload::Link& link, Nanos lag) const {
  const std::size_t number = Workload::work_at(link.to);
  const Workload::Work& work = workload_.works[number];
  if (pinned_ && !work.is_fixed && work.op->bytes && is_pageable_transfer(*work.op) &&
      !without_[index_of(Reason::pageable)]) {
    const std::chrono::duration<double> pinned(static_cast<double>(*work.op->bytes) / pinned_->value);
    // Pinning makes no copy slower, unless the user says so.
    const Nanos longest = pinned_->source == Provided::by_user ? std::chrono::hours(1) : link.lag;
    return pinned < longest ? std::chrono::duration_cast<Nanos>(pinned) : longest;
  }
  float share = gpus_[work.owner] == 0 ? work.own_share : work.solo_share;
  if (model_.shares_bandwidth) share = work.shared_share;
  if (share != 1 || !named_.empty()) lag = scaled(lag, share / factor_of(Change::Kind::speed, number));
  return without_[index_of(Reason::straggler)] ? lag + work.usual_wait : lag;
}

Nanos Setting::lag_of(const Workload::Link& link) const {
  const bool in_graph = graph_ && link.can_be_graph;
  const bool is_apart =
      workload_.is_of_op(link.to) && gpus_[workload_.works[Workload::work_at(link.to)].owner] != 0;
  Nanos lag = link.lag;
  if (in_graph && link.kind == Workload::Link::Kind::launch &&
      !is_pageable_transfer(*workload_.works[Workload::work_at(link.to)].op))
    return model_.constants.graph_latency.value;
  for (const Workload::Cost& cost : std::span(workload_.costs).subspan(link.first_cost, link.costs)) {
    if ((in_graph && cost.is_launching) || (is_apart && cost.reason == Reason::contention) ||
        (pinned_ && cost.reason == Reason::pageable)) {
      lag -= cost.length;
    } else if (without_.at(index_of(cost.reason)) ||
               (cost.is_launching && without_[index_of(Reason::launch_bound)])) {
      lag -= scaled(cost.length, 1 - model_.left_over);
    }
  }
  return link.kind == Workload::Link::Kind::run ? run_time(link, std::max(lag, Nanos{})) : lag;
}

Setting::Seat Setting::seat_of(std::size_t work) const {
  enum Pool : std::uint8_t { rest, recorded, given, own, unknown };
  const Op& op = *workload_.works[work].op;
  const std::uint32_t owner = workload_.works[work].owner;
  const Stream& stream = trace().streams[op.stream];
  Seat seat{{stream.device, gpus_[owner]}, mps_ ? std::nullopt : sliced_context_of(index_, op)};
  if (!workload_.footprint_of(trace(), op)) return {seat.gpu, seat.context, {unknown, {}, 0}};
  const int all = trace().devices[stream.device].limits.value().sms;
  const auto taken = partitioned_.find({stream.device, seat.context});
  if (const Named* partition = last_naming(Change::Kind::sms, work))
    return {seat.gpu,
            seat.context,
            {given, {}, static_cast<std::uint32_t>(partition - named_.data())},
            std::min(granted(*partition), all)};
  if (taken != partitioned_.end())
    return {seat.gpu, seat.context, {rest, {}, 0}, std::max(all - taken->second, 1)};
  if (stream.partition) seat.pool = {recorded, stream.process, *stream.partition};
  if (model_.standings[owner] == Model::Standing::own_sms) seat.pool = {own, {}, owner};
  seat.sms = sms_of(trace(), stream);
  return seat;
}

Grid Setting::grid_of(std::size_t work, Nanos length) const {
  const Op& op = *workload_.works[work].op;
  Grid grid{.id = static_cast<std::uint32_t>(work),
            .priority = trace().priority_of(op).value_or(0),
            .block_time = length};
  if (model_.standings[workload_.works[work].owner] == Model::Standing::more_urgent)
    grid.priority = Change::high_priority;
  if (const Named* named = last_naming(Change::Kind::priority, work))
    grid.priority = static_cast<int>(named->change->amount);
  const std::optional<Footprint>& footprint = workload_.footprint_of(trace(), op);
  if (!footprint) {
    grid.block.per_sm = INT_MAX;
    return grid;
  }
  const Shape& shape = trace().shapes[*op.shape];
  const double wave =
      static_cast<double>(footprint->block.per_sm) * sms_of(trace(), trace().streams[op.stream]);
  const double split = factor_of(Change::Kind::split, work);
  // No block takes less than a nanosecond.
  const double most_waves = std::max(static_cast<double>(length.count()), 1.0);
  const double waves = std::clamp(std::ceil(blocks_of(shape) / wave) * split, 1.0, most_waves);
  grid.block = footprint->block;
  grid.split = split_of(footprint->block, shape.carveout);
  grid.cooperative = shape.cooperative;
  grid.blocks = std::llround(std::clamp(blocks_of(shape) * split, 1.0, std::ceil(waves) * wave));
  grid.block_time = std::max(Nanos(static_cast<Nanos::rep>(most_waves / waves)), Nanos(1));
  grid.first_wave_extra = std::max(length - scaled(grid.block_time, waves), Nanos{});
  return grid;
}

}  // namespace gpuwait
