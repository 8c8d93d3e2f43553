#include "analysis/path/job_graph.hpp"

#include <algorithm>

namespace gpuwait {

void JobGraph::reset(Time origin_time, Time host_start_time) {
  moments_ = {{origin_time}, {host_start_time}};
  segments_.clear();
  bounds_.clear();
  ops_.clear();
  outside_waits_.clear();
  waited_before_ = {};
}

JobGraph::MomentId JobGraph::add(Time at, Bound critical, std::span<const Segment> segments) {
  critical.lag = at - time_of(critical.from);
  bounds_.push_back(critical);
  segments_.insert(segments_.end(), segments.begin(), segments.end());
  moments_.push_back(
      {at, static_cast<std::uint32_t>(segments_.size()), static_cast<std::uint32_t>(bounds_.size())});
  return last();
}

void JobGraph::add_bound(Bound bound) {
  bound.lag = std::min(bound.lag, moments_.back().at - time_of(bound.from));
  bounds_.push_back(bound);
  ++moments_.back().bounds_end;
}

std::span<const Segment> JobGraph::segments_of(MomentId moment) const {
  return std::span(segments_).first(moments_[moment].segments_end).subspan(moments_[moment - 1].segments_end);
}

std::span<const JobGraph::Bound> JobGraph::bounds_of(MomentId moment) const {
  return std::span(bounds_).first(moments_[moment].bounds_end).subspan(moments_[moment - 1].bounds_end);
}

// Walks back from the end. Times can overlap a little along an edge, so each segment is cut to what is left.
std::vector<Segment> JobGraph::critical_path(Interval within) const {
  std::vector<Segment> path;
  Time left = within.end;
  const auto take = [&](Segment segment) {
    segment.when = {std::max(segment.when.start, within.start), std::min(segment.when.end, left)};
    if (segment.when.length() <= Nanos{}) return;
    if (segment.when.end < left) path.push_back({{segment.when.end, left}});
    path.push_back(segment);
    left = segment.when.start;
  };
  for (MomentId moment = last(); moment > host_start && left > within.start;
       moment = bounds_of(moment).front().from) {
    const std::span<const Segment> segments = segments_of(moment);
    for (std::size_t i = segments.size(); i > 0; --i) take(segments[i - 1]);
  }
  take({within});
  std::ranges::reverse(path);
  return path;
}

JobGraph::Advance JobGraph::replay(Reason reason, const std::function<bool(const Segment&)>& is_gone,
                                   Nanos head_start) const {
  std::vector<Time> times{time_of(origin), time_of(host_start) - head_start};
  times.reserve(moments_.size());
  for (MomentId moment = host_start + 1; moment < moments_.size(); ++moment) {
    Nanos gone{};
    for (const Segment& segment : segments_of(moment)) {
      if (!segment.stays && is_gone(segment)) gone += segment.when.length();
    }
    Time time = Time::min();
    for (const Bound& bound : bounds_of(moment)) {
      if (bound.lifted_without != reason) time = std::max(time, times[bound.from] + bound.lag - gone);
      gone = {};
    }
    times.push_back(time);
  }
  return {time_of(close_) - times[close_], moments_.back().at - times.back()};
}

std::vector<Segment> path_of(const TimedJob& job, const JobGraph& graph) {
  std::vector<Segment> path = graph.critical_path(job.time);
  std::vector<Segment> input;
  input.reserve(job.input.size());
  for (const Interval& wait : job.input)
    input.push_back({.when = wait, .reason = Reason::input, .thread = job.thread.number});
  path.insert(path.begin(), input.begin(), input.end());
  return path;
}

}  // namespace gpuwait
