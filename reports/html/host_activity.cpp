#include "reports/html/host_activity.hpp"

#include <algorithm>

#include "analysis/host/host_spans.hpp"
#include "reports/answer/place_wording.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t deepest_shown_stack = 200;
// A thread is taken to be where a sample found it until its next, if that comes this soon.
constexpr Nanos sample_reach = std::chrono::milliseconds(5);
// What one look counts for, against a sleep whose length is known.
constexpr Nanos sample_weight = std::chrono::milliseconds(1);

constexpr auto outer_first = [](const auto& each) { return std::pair(each.when.start, -each.when.length()); };

Nanos overlap_of(Interval one, Interval other) {
  return std::min(one.end, other.end) - std::max(one.start, other.start);
}

}  // namespace

HostActivity::HostActivity(const Analysis& analysis) : trace_(&analysis.trace()) {
  const Trace& trace = *trace_;
  std::map<HostRow, std::vector<HostBar>> rows;
  const auto add = [&](HostRow row, ThreadKey thread, Interval when, NameId name) {
    rows[row].push_back({.when = when, .thread = thread, .row = row, .name = trace.names[name]});
  };
  for (const Range& range : trace.ranges) {
    threads_[{range.process, range.thread}].spans.push_back({range.open, range.name});
    add(HostRow::ranges, {range.process, range.thread}, range.open, range.name);
  }
  for (const Frame& frame : trace.frames) {
    const ThreadKey thread{frame.process, frame.thread};
    threads_[thread].spans.push_back({frame.ran, frame.name});
    if (frame.kind != FrameKind::python) {
      add(HostRow::framework, thread, frame.ran, frame.name);
    } else if (author_of(trace.names[frame.name]) == Author::user) {
      add(HostRow::code, thread, frame.ran, frame.name);
    }
  }
  for (const Call& call : trace.calls) add(HostRow::cuda, {call.process, call.thread}, call.ran, call.name);
  for (const ThreadSample& sample : trace.samples)
    threads_[{sample.process, sample.thread}].samples.push_back(&sample);
  add_nested(std::move(rows[HostRow::ranges]), 4);
  add_innermost(std::move(rows[HostRow::code]));
  add_nested(std::move(rows[HostRow::framework]), 1);
  add_nested(std::move(rows[HostRow::cuda]), 1);

  for (auto& [key, thread] : threads_) {
    std::ranges::sort(thread.samples, {}, &ThreadSample::seen);
    std::ranges::stable_sort(thread.spans, {}, outer_first);
    Maybe<std::uint32_t> open;
    for (std::uint32_t at = 0; Span & span : thread.spans) {
      while (open && thread.spans[*open].when.end <= span.when.start) open = thread.spans[*open].parent;
      span.parent = std::exchange(open, at++);
    }
    for (const Mark& mark : analysis.host_spans().marks_in(key, {Time::min(), Time::max()}))
      bars_.push_back(
          {.when = mark.when, .thread = key, .row = HostRow::stalls, .name = name_of(mark.reason)});
  }
  add_samples();
}

void HostActivity::add_nested(std::vector<HostBar> bars, std::size_t most_depths) {
  std::ranges::stable_sort(bars, {}, outer_first);
  std::map<ThreadKey, std::vector<Time>> ends;  // by depth
  for (HostBar& bar : bars) {
    std::vector<Time>& own = ends.try_emplace(bar.thread, most_depths, Time::min()).first->second;
    while (bar.depth < most_depths && own[bar.depth] > bar.when.start) ++bar.depth;
    if (bar.depth == most_depths) continue;
    own[bar.depth] = bar.when.end;
    bars_.push_back(bar);
  }
}

// Each bar but for the time of those inside it.
void HostActivity::add_innermost(std::vector<HostBar> bars) {
  std::ranges::stable_sort(bars, {},
                           [](const HostBar& bar) { return std::pair(bar.thread, outer_first(bar)); });
  std::vector<HostBar> open;
  Time now = Time::min();
  const auto go_on_to = [&](Time until) {
    for (; !open.empty(); open.pop_back()) {
      HostBar piece = open.back();
      piece.when = {now, std::min(piece.when.end, until)};
      if (piece.when.end > now) bars_.push_back(piece);
      now = std::max(now, piece.when.end);
      if (open.back().when.end > until) break;
    }
    now = until;
  };
  for (const HostBar& bar : bars) {
    if (!open.empty() && open.back().thread != bar.thread) go_on_to(Time::max());
    go_on_to(bar.when.start);
    open.push_back(bar);
  }
  go_on_to(Time::max());
}

// Samples in a row at one place make one bar.
void HostActivity::add_samples() {
  const StackIndex stacks(*trace_);
  for (const auto& [key, thread] : threads_) {
    const std::size_t first = bars_.size();
    for (const ThreadSample* const& sample : thread.samples) {
      const auto [place, is_new] = sampled_places_.try_emplace(sample->stack);
      if (is_new) place->second = place_text(*trace_, stacks.place_of({&sample, 1}, Reason::host_code));
      HostBar* last = bars_.size() > first ? &bars_.back() : nullptr;
      if (place->second.empty()) continue;
      const bool follows = last != nullptr && sample->seen.start - last->when.end <= sample_reach;
      if (follows) last->when.end = sample->seen.start;
      if (follows && last->name == place->second) {
        last->when.end = sample->seen.end;
      } else {
        bars_.push_back({.when = sample->seen, .thread = key, .row = HostRow::code, .name = place->second});
      }
    }
  }
}

// The deepest that over half of the samples share.
Maybe<StackId> HostActivity::usual_stack(const Thread& thread, Interval when) const {
  std::map<StackId, Nanos> weights;
  Nanos all{};
  auto sample = std::ranges::lower_bound(thread.samples, when.start, {},
                                         [](const ThreadSample* each) { return each->seen.end; });
  for (; sample != thread.samples.end() && (*sample)->seen.start <= when.end; ++sample) {
    const Nanos weight = sample_weight + overlap_of((*sample)->seen, when);
    all += weight;
    if ((*sample)->stack) weights[*(*sample)->stack] += weight;
  }
  // A caller has a lower id than its callees, so it is reached after they have all added to it.
  for (; !weights.empty(); weights.erase(std::prev(weights.end()))) {
    const auto [stack, weight] = *weights.rbegin();
    if (weight > all / 2) return stack;
    if (const Maybe<StackId> caller = trace_->stacks[stack].caller) weights[*caller] += weight;
  }
  return {};
}

std::vector<std::string> HostActivity::stack_of(ThreadKey thread, Interval when) const {
  std::vector<std::string> lines;
  const auto found = threads_.find(thread);
  if (found == threads_.end()) return lines;
  for (Maybe<StackId> stack = usual_stack(found->second, when); stack && lines.size() < deepest_shown_stack;
       stack = trace_->stacks[*stack].caller)
    lines.push_back(place_text(*trace_, {.line = trace_->stacks[*stack].code}));

  const std::vector<Span>& spans = found->second.spans;
  const auto after = std::ranges::upper_bound(spans, when.start + when.length() / 2, {},
                                              [](const Span& span) { return span.when.start; });
  const Span* span = after == spans.begin() ? nullptr : &after[-1];
  for (std::size_t depth = 0; span != nullptr && depth < deepest_shown_stack; ++depth) {
    if (overlap_of(span->when, when) > when.length() / 2) lines.push_back(trace_->names[span->name]);
    span = span->parent ? &spans[*span->parent] : nullptr;
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace gpuwait
