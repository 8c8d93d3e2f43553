#include "analysis/replay/op_links.hpp"

#include <algorithm>
#include <set>

#include "analysis/ranks/collectives.hpp"
#include "analysis/stats/statistics.hpp"
#include "analysis/tolerances.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {
namespace {

using LinkKind = Workload::Link::Kind;

// Fewer samples say too little of a constant.
constexpr std::size_t least_samples = 5;

Workload::Engine engine_of(const Trace& trace, const Op& op) {
  if (runs_on_sms(op))
    return is_collective(trace.names[op.name]) ? Workload::Engine::none : Workload::Engine::sms;
  if (op.direction == CopyDirection::to_device) return Workload::Engine::upload;
  return op.direction == CopyDirection::to_host ? Workload::Engine::download : Workload::Engine::none;
}

bool is_modelled(Cause cause) {
  return cause == Cause::sm_full || cause == Cause::dispatch_order || cause == Cause::outranked ||
         cause == Cause::carveout || cause == Cause::kernel_limit || cause == Cause::copy_engine ||
         cause == Cause::time_slice;
}

// The latest ends so far on one engine: of all its ops, and of those of another owner than that one's.
struct LatestEnds {
  Time of_all = Time::min();
  std::uint32_t owner = 0;
  Time of_others = Time::min();
  const Op* last = nullptr;

  void add(std::uint32_t by, const Op& op) {
    if (by != owner) of_others = std::max(of_others, std::min(op.ran.end, of_all));
    if (op.ran.end > of_all) std::tie(of_all, owner, last) = std::tuple(op.ran.end, by, &op);
  }
  [[nodiscard]] Time not_of(std::uint32_t own) const { return own == owner ? of_others : of_all; }
};

// `free`, moved on by the waits that would have been there without contention too.
Time after_stated_waits(Time free, std::span<const Segment> waits) {
  for (const Segment& wait : waits) {
    if (wait.reason != Reason::contention && wait.reason != Reason::launch_bound &&
        wait.reason != Reason::unknown && !wait.stays)
      free += std::max(wait.when.end - std::max(wait.when.start, free), Nanos{});
  }
  return free;
}

}  // namespace

bool take_turns(const Trace& trace, StreamId one, StreamId other) {
  const Stream& a = trace.streams[one];
  const Stream& b = trace.streams[other];
  const auto blocks = [](const Stream& stream) {
    return stream.kind && stream.kind != StreamKind::non_blocking;
  };
  return one == other ||
         (std::tie(a.process, a.device, a.context) == std::tie(b.process, b.device, b.context) && blocks(a) &&
          blocks(b) && (a.kind == StreamKind::legacy_default || b.kind == StreamKind::legacy_default));
}

bool CostedLinks::reaches(Reason reason) const {
  if (reach_ >= Reach::job || reason == Reason::pageable) return reason != Reason::compute;
  return reach_ == Reach::between_jobs && (reason == Reason::input || reason == Reason::sync);
}

void CostedLinks::add(Workload::Link link, std::span<const Segment> segments, Interval within) const {
  std::vector<Workload::Cost>& costs = workload_->costs;
  link.first_cost = static_cast<std::uint32_t>(costs.size());
  if (link.lifted_without && !reaches(*link.lifted_without)) link.lifted_without.reset();
  for (const Segment& segment : segments) {
    const Nanos length = std::min(segment.when.end, within.end) - std::max(segment.when.start, within.start);
    if (segment.stays || length <= Nanos{} || !reaches(segment.reason)) continue;
    const bool is_launching = segment.reason == Reason::launch_bound || segment.goes_with_launch;
    auto cost = std::find_if(costs.begin() + link.first_cost, costs.end(), [&](const Workload::Cost& each) {
      return each.reason == segment.reason && each.is_launching == is_launching;
    });
    if (cost == costs.end()) cost = costs.insert(cost, {{}, segment.reason, is_launching});
    cost->length += length;
  }
  link.costs = static_cast<std::uint8_t>(costs.size() - link.first_cost);
  if (has_waited_ && link.kind == LinkKind::launch) link.kind = LinkKind::plain;
  link.can_be_graph = reach_ == Reach::job_to_graph;
  workload_->links.push_back(link);
}

OpLinks::OpLinks(const Analysis& analysis, const Ownership& ownership, Workload& workload)
    : analysis_(analysis),
      trace_(analysis.trace()),
      ownership_(ownership),
      workload_(workload),
      starts_(workload.works.size()),
      is_shared_(trace_.streams.size()),
      after_return_(trace_.streams.size()) {
  for (Workload::Work& work : workload.works) work.engine = engine_of(trace_, *work.op);
  find_shared_streams();
  find_starts();
  measure_latencies();
  measure_copies();
}

void OpLinks::find_shared_streams() {
  std::map<std::pair<StreamId, std::uint32_t>, std::uint32_t> latest;
  for (std::uint32_t i = 0; i < workload_.works.size(); ++i) {
    const Workload::Work& work = workload_.works[i];
    if (!work.op->launch) continue;
    const auto [entry, is_new] = latest.try_emplace({work.op->stream, work.owner}, i);
    if (!is_new) starts_[i].before_in_stream = std::exchange(entry->second, i);
  }
  std::vector<std::pair<StreamId, std::uint32_t>> on_default;
  for (const auto& [use, work] : latest) {
    if (trace_.streams[use.first].kind == StreamKind::legacy_default) on_default.push_back(use);
    const auto next = latest.upper_bound(use);
    if (next != latest.end() && next->first.first == use.first) is_shared_[index_of(use.first)] = true;
  }
  for (const auto& [use, work] : latest) {
    for (const auto& [stream, owner] : on_default) {
      if (owner != use.second && take_turns(trace_, stream, use.first))
        is_shared_[index_of(stream)] = is_shared_[index_of(use.first)] = true;
    }
  }
}

// What the wait rules infer from times, where the trace lacks the call.
void OpLinks::add_inferred_dependencies(std::size_t work) {
  const Op& op = *workload_.works[work].op;
  for (const Wait& wait : analysis_.waits().of(op)) {
    if (wait.phase != Phase::queued || wait.blocker == nullptr || wait.confidence != Confidence::inferred ||
        is_modelled(wait.cause) || !started_upon(op, wait.blocker->ran.end, ordinary_call))
      continue;
    const Maybe<std::uint32_t> blocker = ownership_.work_of(trace_, *wait.blocker);
    const bool is_own = blocker && workload_.works[*blocker].owner == workload_.works[work].owner;
    if (is_own || wait.cause == Cause::event_wait) dependencies_.push_back({wait.blocker});
  }
}

// The order among owners that share a stream is left to the replay.
void OpLinks::find_dependencies(std::size_t work) {
  const Op& op = *workload_.works[work].op;
  dependencies_.clear();
  Time released = arrival_of(op);
  for (const Edge edge : analysis_.graph().edges_into(node_of(trace_, op))) {
    const Op* before = op_at(trace_, edge.from);
    if (before == nullptr || edge.kind == EdgeKind::collective || edge.kind == EdgeKind::channel) continue;
    const Maybe<std::uint32_t> other = ownership_.work_of(trace_, *before);
    const bool is_by_stream = edge.kind == EdgeKind::stream_order || edge.kind == EdgeKind::default_stream;
    if (is_by_stream && other && before->launch && op.launch &&
        workload_.works[*other].owner != workload_.works[work].owner) {
      if (const Maybe<std::uint32_t> own = starts_[work].before_in_stream)
        dependencies_.push_back({workload_.works[*own].op});
    } else {
      dependencies_.push_back(
          {before, edge.kind == EdgeKind::default_stream ? LinkKind::hardware : LinkKind::dependency});
    }
    released = std::max(released, before->ran.end);
  }
  if (op.launch && op.ran.start - released > ordinary_start) add_inferred_dependencies(work);
}

bool OpLinks::lacked_room(const Op& op) const {
  return std::ranges::any_of(analysis_.waits().of(op), [](const Wait& wait) {
    return wait.phase == Phase::queued && is_modelled(wait.cause);
  });
}

void OpLinks::find_starts() {
  std::map<std::pair<DeviceId, Workload::Engine>, LatestEnds> engines;
  std::map<StreamId, std::pair<std::vector<std::size_t>, std::size_t>> beside_long_blocks;
  for (std::size_t i = 0; i < workload_.works.size(); ++i) {
    const Workload::Work& work = workload_.works[i];
    const Op& op = *work.op;
    Start& start = starts_[i];
    find_dependencies(i);
    for (const Dependency& each : dependencies_) start.released = std::max(start.released, each.op->ran.end);
    const Time free = std::max(start.released, outstanding_from(op));
    const Op* in_stream =
        is_shared_[index_of(op.stream)] ? analysis_.graph().last_before(op, EdgeKind::stream_order) : nullptr;
    const Op* on_default = is_shared_[index_of(op.stream)]
                               ? analysis_.graph().last_before(op, EdgeKind::default_stream)
                               : nullptr;
    for (const Op* other : {in_stream, on_default})
      start.is_contended = start.is_contended || (other != nullptr && other->ran.end > free);
    if (work.engine == Workload::Engine::none) continue;
    LatestEnds& ends = engines[{trace_.streams[op.stream].device, work.engine}];
    // A switch of contexts outlasts the other's kernel.
    const bool is_beside_others =
        ends.not_of(work.owner) > free - (op.ran.start - free > ordinary_call ? longest_switch / 2 : Nanos{});
    start.is_contended = start.is_contended || (op.launch && is_beside_others) ||
                         (ends.of_all > free && op.ran.start - free > jitter && lacked_room(op));
    if (is_beside_others && op.launch && ends.owner != work.owner && has_long_blocks(*ends.last)) {
      auto& [prompt, all] = beside_long_blocks[op.stream];
      if (op.ran.start - std::max(start.released, op.launch->end) <= ordinary_start) prompt.push_back(i);
      ++all;
    }
    ends.add(work.owner, op);
  }
  // A stream that starts promptly beside long blocks does not wait for them, so its latencies are its own.
  for (const auto& [stream, starts] : beside_long_blocks) {
    if (starts.second < least_samples || starts.first.size() * 10 < starts.second * 9) continue;
    for (const std::size_t work : starts.first) starts_[work].is_contended = false;
  }
}

bool OpLinks::has_long_blocks(const Op& op) const {
  return op.ran.length() / workload_.footprint_of(trace_, op).value_or(Footprint{}).waves >
         3 * ordinary_start;
}

Interval OpLinks::running(std::size_t work) const {
  const Interval ran = workload_.works[work].op->ran;
  const Time start = std::max(ran.start, starts_[work].released);
  return {start, std::max(start, ran.end)};
}

void OpLinks::measure_latencies() {
  struct OfStream {
    std::vector<Nanos> idle;
    std::vector<Nanos> contended;
  };
  std::map<StreamId, OfStream> after_return;
  std::vector<Nanos> gaps;
  std::vector<Nanos> launches;
  for (std::size_t i = 0; i < workload_.works.size(); ++i) {
    const Op& op = *workload_.works[i].op;
    const Start& start = starts_[i];
    if (!op.launch || op.kind != OpKind::kernel) continue;
    if (start.released > op.launch->end + ordinary_start) {
      if (!start.is_contended) gaps.push_back(std::max(op.ran.start - start.released, Nanos{}));
    } else if (start.released < op.launch->start && !op.in_graph) {
      OfStream& own = after_return[op.stream];
      (start.is_contended ? own.contended : own.idle).push_back(op.ran.start - op.launch->end);
      if (!start.is_contended) launches.push_back(op.ran.start - op.launch->start);
    }
  }
  for (auto& [stream, own] : after_return) {
    // Beside other work, the quickest starts are those that found room at once.
    const bool is_idle = own.idle.size() >= least_samples;
    after_return_[index_of(stream)] =
        std::clamp(is_idle ? quantile_of(own.idle, 500)
                           : quantile_of(own.contended.empty() ? own.idle : own.contended, 20),
                   -jitter, is_idle ? ordinary_start : jitter / 2);
  }
  Constants& constants = workload_.constants;
  // Longer ones are waits for something else.
  if (gaps.size() >= least_samples && quantile_of(gaps, 500) <= 2 * jitter)
    constants.queued_gap.learn(quantile_of(gaps, 500), Provided::by_trace);
  if (launches.size() >= least_samples)
    constants.launch_latency.learn(std::clamp(quantile_of(launches, 500), Nanos{}, ordinary_call),
                                   Provided::by_trace);
}

void OpLinks::measure_copies() {
  constexpr std::int64_t large = 1 << 20;
  std::map<std::pair<DeviceId, Workload::Engine>, std::multiset<Time>> running;
  for (const Workload::Work& work : workload_.works) {
    if (work.engine != Workload::Engine::upload && work.engine != Workload::Engine::download) continue;
    const std::pair engine(trace_.streams[work.op->stream].device, work.engine);
    std::multiset<Time>& ends = running[engine];
    ends.erase(ends.begin(), ends.upper_bound(work.op->ran.start + jitter));
    ends.insert(work.op->ran.end);
    workload_.copy_engines[engine] = std::max(workload_.copy_engines[engine], ends.size());
  }
  std::vector<Nanos> times;  // for that many bytes
  for (const Op& op : trace_.ops) {
    if (op.pageable == false && op.bytes.value_or(0) >= large &&
        engine_of(trace_, op) != Workload::Engine::none)
      times.push_back(std::max(op.ran.length() / (*op.bytes / (large / 16)) * 16, Nanos(1)));
  }
  if (!times.empty())
    workload_.constants.pinned_bandwidth.learn(
        large / std::chrono::duration<double>(quantile_of(times, 500)).count(), Provided::by_trace);
}

void OpLinks::add(const JobGraph& graph, const JobGraph::OpMoments& moments, Workload::Moment launch,
                  Time launched, const CostedLinks& links) {
  const Op& op = *moments.op;
  const std::size_t work = ownership_.work_of(trace_, op).value();
  const Start& start = starts_[work];
  const Nanos gap = workload_.constants.queued_gap.value;
  const std::span<const Segment> waits = graph.segments_of(moments.end - 1);
  const bool follows =
      start.released >= (op.launch ? std::min(arrival_of(op), op.ran.start - 2 * gap) : launched);
  const Time decided = follows ? start.released : launched;
  Time ready = running(work).start;
  if (start.is_contended && op.launch) {
    const Time free =
        follows ? decided + gap
                : (is_blocking_copy(op) ? op.launch->start + workload_.constants.launch_latency.value
                                        : op.launch->end + after_return_[index_of(op.stream)]);
    ready = std::min(ready, after_stated_waits(free, waits));
  }
  // What the model decides is no part of a link.
  std::vector<Segment> own(waits.begin(), waits.end());
  if (start.is_contended)
    std::erase_if(own, [](const Segment& wait) { return wait.reason == Reason::contention; });

  const Workload::Moment to = Workload::ready_of(work);
  const Nanos latency =
      std::min(op.launch ? workload_.constants.launch_latency.value : Nanos{}, ready - launched);
  links.add({launch, to, follows ? latency : ready - launched, LinkKind::launch},
            follows ? std::span<const Segment>() : own, {decided, ready});
  find_dependencies(work);
  for (const auto& [before, kind] : dependencies_) {
    const Maybe<std::uint32_t> other = ownership_.work_of(trace_, *before);
    const bool decides = follows && before->ran.end == start.released;
    const Nanos lag = decides ? ready - decided : std::min(gap, ready - before->ran.end);
    links.add({other ? Workload::ended_of(*other) : Workload::zero, to,
               other ? lag : before->ran.end.time_since_epoch() + lag, kind},
              decides ? own : std::span<const Segment>(), {decided, ready});
  }
  workload_.works[work].launch = launch;
  if (is_shared_[index_of(op.stream)] && op.launch)
    workload_.turns.push_back({launch, to, gap, op.stream, workload_.works[work].owner});
  add_run(work, graph.segments_of(moments.end), links);
}

// A collective transfers once its last rank has arrived. With a rank missing, it keeps its measured time.
void OpLinks::add_run(std::size_t work, std::span<const Segment> segments, const CostedLinks& links) {
  const Interval ran = running(work);
  Workload::Link run{Workload::ready_of(work), Workload::ended_of(work), ran.length(), LinkKind::run};
  const CollectiveWait* wait = analysis_.collectives().wait_of(*workload_.works[work].op);
  const auto is_here = [&](const CollectivePart* part) {
    return analysis_.collectives().wait_of(*part->op) != nullptr && ownership_.work_of(trace_, *part->op);
  };
  if (wait == nullptr || !wait->is_whole || wait->collective->last().op->ran.start > ran.end ||
      (!all_arrived_.contains(wait->collective) && !std::ranges::all_of(wait->collective->parts, is_here))) {
    std::vector<Segment> own(segments.begin(), segments.end());
    std::erase_if(own, [](const Segment& each) { return each.reason == Reason::contention; });
    links.add(run, own, ran);
    return;
  }
  const auto [arrived, is_new] = all_arrived_.try_emplace(wait->collective);
  if (is_new) {
    arrived->second = workload_.add_moment();
    for (const CollectivePart* part : wait->collective->parts)
      links.add({Workload::ready_of(*ownership_.work_of(trace_, *part->op)), arrived->second});
  }
  const Interval transfer{std::clamp(wait->last, ran.start, ran.end), ran.end};
  workload_.works[work].usual_wait = std::clamp(wait->usual, ran.start, transfer.start) - ran.start;
  run.lag = transfer.length();
  links.add(run, segments, transfer);
  std::tie(run.from, run.lifted_without) = std::pair(arrived->second, Reason::straggler);
  links.add(run, segments, transfer);
}

}  // namespace gpuwait
