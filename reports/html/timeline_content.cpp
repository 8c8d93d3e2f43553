#include "reports/html/timeline_content.hpp"

#include <algorithm>

#include "analysis/path/job_graph.hpp"
#include "analysis/process_index.hpp"

namespace gpuwait {
namespace {

// For each op, how many bars of one kind the page may hold. And for how many ops it holds one long bar in the
// time that is left out.
constexpr std::size_t bars_per_op = 4;
constexpr std::size_t ops_per_long_bar = 16;

// The places in `by_start`, by how many ops start between each and the nearest of the moments.
std::vector<std::size_t> nearest_first(std::span<const Op* const> by_start, std::span<const Time> moments,
                                       std::size_t most) {
  std::vector<std::size_t> centres;
  for (const Time moment : moments)
    centres.push_back(static_cast<std::size_t>(std::ranges::lower_bound(by_start, moment, {}, start_of) -
                                               by_start.begin()));
  std::vector<bool> is_taken(by_start.size());
  std::vector<std::size_t> places;
  for (std::size_t distance = 0; places.size() < std::min(most, by_start.size()); ++distance) {
    for (const std::size_t centre : centres) {
      // One before the first wraps around, and so is out of range too.
      for (const std::size_t place : {centre + distance, centre - distance - 1}) {
        if (place >= by_start.size() || is_taken[place]) continue;
        is_taken[place] = true;
        places.push_back(place);
      }
    }
  }
  return places;
}

// Returns the length of the longest that it drops.
template <class Bar>
Nanos keep_longest(std::vector<const Bar*>& bars, std::size_t most) {
  if (bars.size() <= most) return {};
  const auto first_dropped = bars.begin() + static_cast<std::ptrdiff_t>(most);
  std::ranges::nth_element(bars, first_dropped, std::greater{},
                           [](const Bar* bar) { return bar->when.length(); });
  const Nanos length = (*first_dropped)->when.length();
  bars.resize(most);
  return length;
}

template <class Bar>
std::vector<const Bar*> choose_bars(const std::vector<Bar>& all, std::size_t most_ops, TimelinePart& part) {
  std::vector<const Bar*> held;
  std::vector<const Bar*> elsewhere;
  for (const Bar& bar : all) (part.left_out.covers(bar.when) ? elsewhere : held).push_back(&bar);
  part.longest_dropped = std::max(part.longest_dropped, keep_longest(held, most_ops * bars_per_op));
  keep_longest(elsewhere, most_ops / ops_per_long_bar);
  held.insert(held.end(), elsewhere.begin(), elsewhere.end());
  std::ranges::sort(held, {}, [](const Bar* bar) { return std::pair(bar->when.start, bar); });
  return held;
}

}  // namespace

TimelineContent::TimelineContent(const PageTrace& page, std::size_t most_ops)
    : analysis_(&page.explanation().analysis()), host_(*analysis_), jobs_(jobs_of_ops(page.report())) {
  choose_ops(page, most_ops);
  TimelinePart largest{.left_out = left_out(most_ops)};
  const std::vector<IdleGap> gaps = idle_gaps(*analysis_);
  for (const IdleGap* gap : choose_bars(gaps, most_ops, largest)) gaps_.push_back(*gap);

  IdleReasons reasons(page.report(), gaps_);
  for (const SetShares& shares : page.sets()) {
    const JobSet& set = *shares.profile->set;
    for_each_job_graph(*analysis_, set, [&](const TimedJob& job, const JobGraph& graph) {
      const std::vector<Segment> path = path_of(job, graph);
      reasons.add(set, job, path);
      for (const Segment& segment : path) {
        if (!largest.left_out.covers(segment.when) || segment.when.length() > shares.profile->job_time / 4)
          path_.push_back({segment.when, &job, segment});
      }
    });
  }
}

void TimelineContent::choose_ops(const PageTrace& page, std::size_t most_ops) {
  const Trace& trace = analysis_->trace();
  const std::span<const Op* const> by_start = analysis_->index().by_start();
  std::vector<bool> is_chosen(trace.ops.size());
  const auto add = [&](const Op* op) {
    // The ops that no stream orders have no row.
    if (op == nullptr || op->is_migration || op->direction == CopyDirection::on_host) return;
    auto chosen = is_chosen[index_of(trace.ops.id_of(*op))];
    if (!chosen) ops_.push_back(op);
    chosen = true;
  };
  const auto add_with_blockers = [&](const Op* op) {
    add(op);
    for (const Wait& wait : analysis_->waits().of(*op)) add(wait.blocker);
  };

  std::vector<const View*> views;
  std::vector<Time> moments;
  std::vector<Time> in_jobs;
  for (const auto& [heading, group] : page.menu()) {
    for (const View& view : group) {
      std::ranges::for_each(view.ops, add);
      views.push_back(&view);
      moments.push_back(view.focus);
      if (view.job != nullptr) in_jobs.push_back(view.focus);
    }
  }
  // Half goes to showing the first few views whole.
  for (const View* view : views) {
    const auto inside = std::span(std::ranges::lower_bound(by_start, view->when.start, {}, start_of),
                                  std::ranges::upper_bound(by_start, view->when.end, {}, start_of));
    if (ops_.size() + inside.size() <= most_ops / 2) std::ranges::for_each(inside, add_with_blockers);
  }
  if (moments.empty()) moments.push_back(Time::min());
  // Single waits often lie in start-up, so most of the rest goes to the jobs.
  for (const std::size_t place : nearest_first(by_start, moments, most_ops / 8))
    add_with_blockers(by_start[place]);
  for (const std::size_t place : nearest_first(by_start, in_jobs.empty() ? moments : in_jobs, most_ops))
    add_with_blockers(by_start[place]);
}

// Two stretches are joined if only a few kept ops lie between them.
TimeSet TimelineContent::left_out(std::size_t most_ops) const {
  constexpr std::size_t shortest_kept_run = 50;
  const Trace& trace = analysis_->trace();
  std::vector<bool> is_kept(trace.ops.size());
  for (const Op* op : std::span(ops_).first(std::min(most_ops, ops_.size())))
    is_kept[index_of(trace.ops.id_of(*op))] = true;
  std::vector<Interval> stretches;
  std::size_t run = shortest_kept_run;
  for (const Op* op : analysis_->index().by_start()) {
    if (is_kept[index_of(trace.ops.id_of(*op))]) {
      ++run;
      continue;
    }
    if (std::exchange(run, 0) >= shortest_kept_run) stretches.push_back(op->ran);
    stretches.back().end = std::max(stretches.back().end, op->ran.end);
  }
  return TimeSet(std::move(stretches));
}

std::vector<BusyBar> TimelineContent::busy_bars(const TimeSet& left_out, std::size_t coarse_bars) const {
  const Nanos longest = left_out.length() / static_cast<Nanos::rep>(std::max<std::size_t>(coarse_bars, 1));
  std::vector<BusyBar> bars;
  for (const DeviceWork& work : analysis_->index().device_work()) {
    bool may_join = false;
    for (const Interval& busy : busy_time(work)) {
      if (may_join && busy.end - bars.back().when.start <= longest &&
          left_out.covers({bars.back().when.start, busy.end})) {
        bars.back().when.end = busy.end;
        bars.back().busy += busy.length();
      } else {
        bars.push_back({busy, work.device, busy.length()});
      }
      may_join = true;
    }
  }
  std::ranges::stable_sort(bars, {}, [](const BusyBar& bar) { return bar.when.start; });
  return bars;
}

TimelinePart TimelineContent::part(std::size_t most_ops) const {
  TimelinePart part{.ops = ops_, .left_out = left_out(most_ops)};
  part.ops.resize(std::min(most_ops, ops_.size()));
  std::ranges::sort(part.ops, {}, [](const Op* op) { return std::pair(op->ran.start, op); });
  part.host = choose_bars(host_.bars(), most_ops, part);
  part.path = choose_bars(path_, most_ops, part);
  part.gaps = choose_bars(gaps_, most_ops, part);
  part.busy =
      busy_bars(part.left_out, most_ops / 8 / std::max<std::size_t>(analysis_->trace().devices.size(), 1));
  return part;
}

}  // namespace gpuwait
