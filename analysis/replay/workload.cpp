#include "analysis/replay/workload.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/host/host_spans.hpp"
#include "analysis/replay/kernel_times.hpp"
#include "analysis/replay/op_links.hpp"
#include "analysis/replay/releases.hpp"

namespace gpuwait {
namespace {

// Copies the host's side of each job's graph, and hands its ops to OpLinks.
class HostLinks {
 public:
  HostLinks(const Analysis& analysis, const Ownership& ownership, OpLinks& ops, Workload& workload)
      : trace_(analysis.trace()), ownership_(ownership), ops_(ops), workload_(workload), links_(workload) {}

  StretchMoments add(const JobGraph& graph, std::uint32_t owner, CostedLinks::Reach reach) {
    links_.set_reach(reach);
    own_.assign(graph.last() + 1, Workload::zero);
    own_[JobGraph::host_start] = workload_.add_moment();
    auto op = graph.ops().begin();
    auto outside = graph.outside_waits().begin();
    for (JobGraph::MomentId moment = JobGraph::host_start + 1; moment <= graph.last(); ++moment) {
      if (op != graph.ops().end() && moment + 1 == op->end) {
        const JobGraph::MomentId launch = op->launch.value_or(JobGraph::host_start);
        ops_.add(graph, *op, own_[launch], graph.time_of(launch), links_);
        own_[++moment] = Workload::ended_of(ownership_.work_of(trace_, *op++->op).value());
        continue;
      }
      own_[moment] = workload_.add_moment();
      if (outside != graph.outside_waits().end() && moment == outside->begins + 1) {
        add_outside_wait(graph, *outside++, owner);
      } else {
        add_bounds(graph, moment);
      }
    }
    return {own_[JobGraph::host_start], graph.time_of(JobGraph::host_start), own_[graph.close()],
            graph.time_of(graph.close()), own_[graph.last()]};
  }

 private:
  void add_bounds(const JobGraph& graph, JobGraph::MomentId moment) {
    std::span<const Segment> segments = graph.segments_of(moment);
    for (const JobGraph::Bound& bound : graph.bounds_of(moment)) {
      links_.add(
          {own_[bound.from], own_[moment], bound.lag, Workload::Link::Kind::plain, bound.lifted_without},
          std::exchange(segments, {}));
    }
  }

  void add_outside_wait(const JobGraph& graph, const JobGraph::OutsideWait& wait, std::uint32_t owner) {
    const Workload::Moment from = own_[wait.begins];
    const Workload::Moment to = own_[wait.begins + 1];
    const Time until = graph.time_of(wait.begins + 1);
    const Maybe<std::uint32_t> work = ownership_.work_of(trace_, *wait.op);
    const Nanos lag = until - wait.op->ran.end;
    links_.add({from, to, work ? Nanos{} : until - graph.time_of(wait.begins)});
    if (!work) return;
    if (workload_.works[*work].owner == owner || !wait.op->launch) {
      links_.add({Workload::ended_of(*work), to, lag, Workload::Link::Kind::plain, wait.lifted_without});
    } else {
      workload_.turns.push_back({from, to, lag, wait.op->stream, owner, !ops_.is_shared(wait.op->stream)});
    }
  }

  const Trace& trace_;
  const Ownership& ownership_;
  OpLinks& ops_;
  Workload& workload_;
  CostedLinks links_;
  std::vector<Workload::Moment> own_;  // by the moments of the job's graph
};

CostedLinks::Reach reach_of(const Chain::Stretch& stretch, const Workload& workload) {
  if (!stretch.party) return CostedLinks::Reach::between_jobs;
  if (workload.parties[*stretch.party].is_other_work) return CostedLinks::Reach::copies;
  const std::span<const Op* const> ops = stretch.job->ops;
  const bool is_one_launch =
      std::ranges::all_of(ops, [&](const Op* op) { return op->launch == ops.front()->launch; });
  return is_one_launch ? CostedLinks::Reach::job : CostedLinks::Reach::job_to_graph;
}

void sort_links(Workload& workload) {
  std::vector<std::uint32_t>& firsts = workload.first_links;
  firsts.assign(workload.moments + 2, 0);
  for (const Workload::Link& link : workload.links) ++firsts[link.from + 2];
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  std::vector<Workload::Link> sorted(workload.links.size());
  for (const Workload::Link& link : workload.links) sorted[firsts[link.from + 1]++] = link;
  workload.links = std::move(sorted);
  firsts.pop_back();
}

std::size_t footprint_index(const Trace& trace, const Op& op) {
  return (index_of(trace.streams[op.stream].device) * trace.shapes.size()) + index_of(*op.shape);
}

}  // namespace

const std::optional<Footprint>& Workload::footprint_of(const Trace& trace, const Op& op) const {
  static const std::optional<Footprint> unknown;
  return op.shape ? footprints.at(footprint_index(trace, op)) : unknown;
}

Workload workload_of(const Analysis& analysis, std::optional<TrialId> trial, const SurveyFacts& survey,
                     std::size_t most_ops) {
  const Trace& trace = analysis.trace();
  Workload workload;
  const Ownership ownership = assign_owners(analysis, trial, most_ops, workload);
  if (workload.parties.empty()) return workload;
  workload.moments = Workload::ready_of(workload.works.size());
  for (const Workload::Work& work : workload.works) {
    if (!work.op->shape) continue;
    const auto [entry, is_new] = workload.footprints.try_emplace(footprint_index(trace, *work.op));
    if (is_new) entry->second = gpuwait::footprint_of(trace, *work.op);
  }

  OpLinks ops(analysis, ownership, workload);
  measure_slices(analysis, workload);
  complete(workload.constants, trace.devices[workload.parties.front().device], survey);
  estimate_kernel_times(analysis, workload);

  std::map<const TimedJob*, std::pair<std::uint32_t, CostedLinks::Reach>> stretches;
  for (std::uint32_t owner = 0; owner < ownership.chains.size(); ++owner) {
    for (const Chain::Stretch& each : ownership.chains[owner].stretches)
      stretches[each.job] = {owner, reach_of(each, workload)};
  }
  std::map<const TimedJob*, StretchMoments> moments;
  HostLinks host(analysis, ownership, ops, workload);
  for (const JobSet* set : ownership.sets) {
    for_each_job_graph(analysis, *set, [&](const TimedJob& job, const JobGraph& graph) {
      const auto [owner, reach] = stretches.at(&job);
      moments[&job] = host.add(graph, owner, reach);
    });
  }
  add_releases(analysis, ownership, moments, workload);
  sort_links(workload);
  return workload;
}

}  // namespace gpuwait
