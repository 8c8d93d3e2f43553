// What a change needs of a trace, and what a prediction takes for granted.

#include <algorithm>
#include <cmath>

#include "analysis/path/segment.hpp"
#include "analysis/ranks/collectives.hpp"
#include "analysis/replay/kernel_times.hpp"
#include "analysis/replay/what_if.hpp"

namespace gpuwait {
namespace {

using Kind = Change::Kind;

// Whether ops of which `holds` is true have over a tenth of the time of those of which `counts` is.
template <class Counts, class Holds>
bool is_notable(const Workload& workload, const Counts& counts, const Holds& holds) {
  Nanos all{};
  Nanos part{};
  for (const Workload::Work& work : workload.works) {
    if (work.is_fixed || !counts(work)) continue;
    all += work.op->ran.length();
    part += holds(*work.op) ? work.op->ran.length() : Nanos{};
  }
  return part > all / 10;
}

bool is_any(const Workload::Work& /*work*/) { return true; }
bool is_on_sms(const Workload::Work& work) { return work.engine == Workload::Engine::sms; }
bool is_host_copy(const Workload::Work& work) {
  return work.engine == Workload::Engine::upload || work.engine == Workload::Engine::download;
}

bool moves_blocks(std::span<const Change> changes) {
  return std::ranges::any_of(changes, [](const Change& each) {
    return each.kind == Kind::priority || each.kind == Kind::split || each.kind == Kind::sms ||
           each.kind == Kind::mps;
  });
}

bool has_unmatched_collectives(const Analysis& analysis, const Workload& workload) {
  return std::ranges::any_of(workload.works, [&](const Workload::Work& work) {
    if (work.engine != Workload::Engine::none || !runs_on_sms(*work.op) || work.is_fixed) return false;
    const CollectiveWait* wait = analysis.collectives().wait_of(*work.op);
    return wait == nullptr || !wait->is_whole;
  });
}

// Whether the trace could have shown time of that reason.
bool can_show(const Trace& trace, const Workload& workload, Reason reason) {
  if (std::ranges::count(workload.costs, reason, &Workload::Cost::reason) > 0) return true;
  if (reason == Reason::page_fault) return trace.provenance.evidence.contains(evidence::page_faults);
  if (reason == Reason::throttled) return !trace.sm_clocks.empty();
  if (reason == Reason::input) return !trace.samples.empty() || !trace.frames.empty();
  return !trace.samples.empty() || (reason != Reason::gc && reason != Reason::gil &&
                                    reason != Reason::cpu_wait && reason != Reason::blocked);
}

// A cooperative grid that does not fit at once cannot be launched.
bool loses_a_grid(const Analysis& analysis, const Workload& workload, const Model& model,
                  std::span<const Change> changes) {
  const Trace& trace = analysis.trace();
  const Setting setting(analysis, workload, model, changes);
  for (std::size_t work = 0; work < workload.works.size(); ++work) {
    const Op& op = *workload.works[work].op;
    const std::optional<Footprint>& footprint = workload.footprint_of(trace, op);
    if (footprint && trace.shapes[*op.shape].cooperative &&
        setting.grid_of(work, op.ran.length()).blocks >
            std::int64_t{footprint->block.per_sm} * setting.seat_of(work).sms)
      return true;
  }
  return false;
}

bool has_standing(const Model& model, Model::Standing standing) {
  return std::ranges::count(model.standings, standing) > 0;
}

// The replay gives each job's thread its own launches, so a queue for a worker would keep its length.
bool jobs_queue(const Workload::Party& party) {
  const auto queues = [](const TimedJob& job) {
    return job.service != nullptr && (job.service->ahead != nullptr || job.service->joins_a_batch);
  };
  return std::ranges::count_if(party.set->jobs, queues) * 20 > std::ssize(party.set->jobs);
}

}  // namespace

std::optional<Obstacle> obstacle_to(const Analysis& analysis, const Workload& workload, const Model& model,
                                    std::span<const Change> changes) {
  const Trace& trace = analysis.trace();
  if (workload.parties.empty()) return Obstacle::no_jobs;
  if (std::ranges::any_of(workload.parties, jobs_queue)) return Obstacle::jobs_queue;
  if (is_notable(workload, is_any, [](const Op& op) { return !op.launch; })) return Obstacle::no_launches;
  if (moves_blocks(changes) &&
      is_notable(workload, is_on_sms, [&](const Op& op) { return !workload.footprint_of(trace, op); }))
    return Obstacle::no_shapes;
  if (has_change(changes, Kind::pinned) && is_notable(workload, is_host_copy, [](const Op& op) {
        return !op.pageable || (*op.pageable && !op.bytes);
      }))
    return Obstacle::no_sizes;
  if (has_change(changes, Kind::sms) && has_standing(model, Model::Standing::own_sms))
    return Obstacle::unknown_partition;
  if ((is_without(changes, Reason::straggler) || is_without(changes, Reason::transfer)) &&
      analysis.collectives().all().empty() && has_unmatched_collectives(analysis, workload))
    return Obstacle::unmatched_ranks;
  double sms = 0;
  for (const Change& change : changes) {
    if (change.takes_name() && std::ranges::count(works_named(analysis, workload, change), true) == 0)
      return Obstacle::no_such_work;
    if (change.kind == Kind::without && !can_show(trace, workload, change.reason))
      return Obstacle::no_evidence;
    const int step = model.constants.partition_step.value;
    if (change.kind == Kind::sms) sms += std::ceil(change.amount / step) * step;
  }
  const std::optional<DeviceLimits>& limits = trace.devices[workload.parties.front().device].limits;
  if (limits && sms >= limits->sms) return Obstacle::no_sms_left;
  if ((sms > 0 || has_change(changes, Kind::split)) && loses_a_grid(analysis, workload, model, changes))
    return Obstacle::grid_too_large;
  return std::nullopt;
}

std::set<Premise> premises_of(const Analysis& analysis, const Workload& workload, const Model& model,
                              std::span<const Change> changes, bool was_shared) {
  const Trace& trace = analysis.trace();
  std::map<DeviceId, std::set<std::optional<ContextKey>>> contexts;
  bool lacks_priority = false;
  for (const Workload::Work& work : workload.works) {
    if (!is_on_sms(work)) continue;
    contexts[trace.streams[work.op->stream].device].insert(sliced_context_of(analysis.index(), *work.op));
    lacks_priority = lacks_priority || !trace.priority_of(*work.op);
  }
  const bool is_graph = has_change(changes, Kind::graph);
  const bool waits_midway = std::ranges::any_of(workload.links, [](const Workload::Link& link) {
    return link.can_be_graph && link.lifted_without == Reason::sync;
  });
  const bool has_others = workload.parties.size() > 1;
  std::set<Premise> premises;
  for (const auto& [premise, holds] : std::initializer_list<std::pair<Premise, bool>>{
           {Premise::slices,
            was_shared &&
                std::ranges::any_of(contexts, [](const auto& each) { return each.second.size() > 1; })},
           {Premise::spread, was_shared && moves_blocks(changes)},
           {Premise::bandwidth, has_change(changes, Kind::pinned)},
           {Premise::graph, is_graph},
           {Premise::several_graphs, is_graph && waits_midway && !is_without(changes, Reason::sync)},
           {Premise::partition, has_change(changes, Kind::sms)},
           {Premise::split_is_free, has_change(changes, Kind::split)},
           {Premise::equal_priorities, was_shared && lacks_priority && moves_blocks(changes)},
           {Premise::more_urgent, has_standing(model, Model::Standing::more_urgent)},
           {Premise::own_sms, has_standing(model, Model::Standing::own_sms)},
           {Premise::by_clock, has_others && trace.trials.empty() &&
                                   std::ranges::any_of(workload.parties, &Workload::Party::is_by_clock)},
           {Premise::after_pauses,
            has_others && std::ranges::any_of(workload.parties, &Workload::Party::pauses)},
           {Premise::fixed_collectives, has_unmatched_collectives(analysis, workload)}}) {
    if (holds) premises.insert(premise);
  }
  return premises;
}

}  // namespace gpuwait
