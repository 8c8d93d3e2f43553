#include "analysis/host/host_spans.hpp"

#include <algorithm>
#include <set>

#include "analysis/frameworks.hpp"
#include "analysis/host/cudnn_search.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "analysis/stats/time_set.hpp"

namespace gpuwait {
namespace {

// No real stack is deeper, but ranges that overlap without nesting can look so.
constexpr int deepest_stack = 512;

}  // namespace

HostSpans::HostSpans(const Trace& trace)
    : stacks_(trace), waits_on_a_lock_(waits_on_a_lock(framework_of(trace))) {
  std::vector<std::optional<Reason>> reasons;
  std::vector<Kind> frame_kinds;
  for (const std::string& name : trace.names) {
    reasons.push_back(reason_of_span(name));
    frame_kinds.push_back(
        std::array{Kind::runtime_frame, Kind::library_frame, Kind::user_frame}.at(index_of(author_of(name))));
  }
  const auto add = [&](ThreadKey key, Interval when, NameId name, Kind kind) {
    Thread& thread = threads_[key];
    thread.spans.push_back({when, name, kind, reasons[index_of(name)]});
    if (reasons[index_of(name)]) thread.marks.push_back({when, *reasons[index_of(name)]});
  };
  for (const Range& range : trace.ranges)
    add({range.process, range.thread}, range.open, range.name, Kind::range);
  std::map<std::string, std::vector<NameId>> families;
  std::set<NameId> seen;
  for (const Range& range : trace.ranges) {
    if (seen.insert(range.name).second) families[family_of(trace.names[range.name])].push_back(range.name);
  }
  for (const auto& [family, names] : families) {
    for (const NameId name : names.size() > 1 ? std::span(names) : std::span<const NameId>())
      numbered_[name] = names.front();
  }
  for (const Frame& frame : trace.frames) {
    Kind kind = frame.kind == FrameKind::system_call ? Kind::system_call : Kind::framework_op;
    if (frame.kind == FrameKind::python) kind = frame_kinds[index_of(frame.name)];
    add({frame.process, frame.thread}, frame.ran, frame.name, kind);
  }
  for (const Call& call : trace.calls) {
    if (call.kind == CallKind::module_load || call.kind == CallKind::profiler)
      threads_[{call.process, call.thread}].marks.push_back(
          {call.ran, call.kind == CallKind::profiler ? Reason::profiler : Reason::compile});
  }
  add_samples(trace);
  add_tuning(trace);
  for (auto& [key, thread] : threads_) arrange(thread);
}

void HostSpans::add_samples(const Trace& trace) {
  struct Seen {
    std::vector<const ThreadSample*> samples;
    std::vector<SampledThread::Event> events;
  };
  std::map<ThreadKey, Seen> sampled;
  for (const ThreadSample& sample : trace.samples)
    sampled[{sample.process, sample.thread}].samples.push_back(&sample);
  for (const CoreWait& wait : trace.core_waits) sampled[{wait.process, wait.thread}];
  if (sampled.empty()) return;
  const auto add = [&](ThreadKey key, Interval when, NameId name) {
    if (const auto found = sampled.find(key); found != sampled.end())
      found->second.events.push_back({when, name});
  };
  for (const Op& op : trace.ops) {
    if (op.launch) add(thread_of(trace, op), *op.launch, op.name);
  }
  for (const Call& call : trace.calls) add({call.process, call.thread}, call.ran, call.name);
  for (const Range& range : trace.ranges) {
    const auto family = numbered_.find(range.name);
    for (const Time edge : {range.open.start, range.open.end})
      add({range.process, range.thread}, {edge, edge},
          family == numbered_.end() ? range.name : family->second);
  }

  for (auto& [key, seen] : sampled) {
    Thread& thread = threads_[key];
    thread.sampled.emplace(stacks_, std::move(seen.samples), std::move(seen.events)).add_marks(thread.marks);
  }
  for (const CoreWait& wait : trace.core_waits) {
    Thread& thread = threads_[{wait.process, wait.thread}];
    thread.sampled->add_marks(wait, thread.marks);
  }
}

void HostSpans::add_tuning(const Trace& trace) {
  std::map<ThreadKey, std::vector<Interval>> searches;
  for (const CudnnSearch& search : find_cudnn_searches(trace)) {
    Thread& thread = threads_[search.thread];
    const std::optional<Interval> whole =
        thread.sampled ? thread.sampled->one_call_around(search.trials, search.earliest) : search.trials;
    if (!whole) continue;
    searches[search.thread].push_back(*whole);
    thread.marks.push_back({*whole, Reason::compile});
  }
  for (auto& [key, thread] : threads_) {
    std::vector<Interval> tuning = searches[key];
    thread.cudnn_searches = TimeSet(tuning);
    if (thread.sampled) thread.sampled->add_tuning(tuning);
    thread.tuning = TimeSet(std::move(tuning));
  }
}

void HostSpans::arrange(Thread& thread) {
  std::ranges::sort(thread.spans, [](const Span& a, const Span& b) {
    return std::tie(a.when.start, b.when.end, b.kind, a.name) <
           std::tie(b.when.start, a.when.end, a.kind, b.name);
  });
  std::vector<std::uint32_t> open;
  for (std::uint32_t number = 0; Span & span : thread.spans) {
    while (!open.empty() && thread.spans[open.back()].when.end <= span.when.start) open.pop_back();
    if (!open.empty()) span.parent = open.back();
    open.push_back(number++);
  }

  std::vector<Mark> marks;
  std::vector<Interval> taken;
  // Where two are stated, the earlier in this list holds.
  for (const Reason reason : {Reason::profiler, Reason::compile, Reason::cpu_wait, Reason::gc, Reason::input,
                              Reason::gil, Reason::blocked}) {
    std::vector<Interval> own;
    for (const Mark& mark : thread.marks) {
      if (mark.reason == reason) own.push_back(mark.when);
    }
    for (const Interval& part : TimeSet(own).without(TimeSet(taken))) marks.push_back({part, reason});
    taken.insert(taken.end(), own.begin(), own.end());
  }
  std::ranges::sort(marks, {}, &Mark::when);
  thread.marks = std::move(marks);
}

std::span<const Mark> HostSpans::marks_in(ThreadKey thread, Interval when) const {
  const auto found = threads_.find(thread);
  if (found == threads_.end() || when.end <= when.start) return {};
  const std::vector<Mark>& marks = found->second.marks;
  const auto first =
      std::ranges::partition_point(marks, [&](const Mark& mark) { return mark.when.end <= when.start; });
  return {first, std::partition_point(first, marks.end(),
                                      [&](const Mark& mark) { return mark.when.start < when.end; })};
}

Place HostSpans::place_of(ThreadKey thread, Interval when, Reason reason, Maybe<NameId> call) const {
  const auto found = threads_.find(thread);
  if (found == threads_.end()) return {call};
  Place spanned = place_in_spans(found->second, when, reason, call);
  spanned.in_cudnn_search = reason == Reason::compile && found->second.cudnn_searches.contains(when.start);
  if (!found->second.sampled) return spanned;
  Place place = stacks_.place_of(found->second.sampled->samples_for(when, reason), reason);
  place.in_cudnn_search = spanned.in_cudnn_search;
  if (!place.what && !place.callee) place.what = spanned.what;
  // A range is where the waiting thread was, and says nothing of the GIL's holder.
  if (!place.line && reason != Reason::gil)
    std::tie(place.site, place.site_is_numbered) = std::tie(spanned.site, spanned.site_is_numbered);
  return place;
}

std::vector<Time> HostSpans::changes_in(ThreadKey thread, Interval when) const {
  std::vector<Time> changes;
  stacks_.add_changes(samples_in(thread, when), changes);
  return changes;
}

bool HostSpans::is_sampled(ThreadKey thread) const {
  const auto found = threads_.find(thread);
  return found != threads_.end() && found->second.sampled;
}

StackIndex::Samples HostSpans::samples_in(ThreadKey thread, Interval when) const {
  return is_sampled(thread) ? threads_.at(thread).sampled->samples_in(when) : StackIndex::Samples();
}

bool HostSpans::is_seen_outside_input(ThreadKey thread, Interval when) const {
  return std::ranges::any_of(samples_in(thread, when), [&](const ThreadSample* each) {
    return stacks_.reason_of(*each) != Reason::input;
  });
}

bool HostSpans::is_tuning(ThreadKey thread, Time time) const {
  const auto found = threads_.find(thread);
  return found != threads_.end() && found->second.tuning.contains(time);
}

bool HostSpans::may_wait_for_gpu(ThreadKey thread, const Mark& mark) const {
  return waits_on_a_lock_ && mark.reason == Reason::blocked &&
         place_of(thread, mark.when, mark.reason, {}).sleep == ThreadState::on_lock;
}

Place HostSpans::place_in_spans(const Thread& thread, Interval when, Reason reason,
                                Maybe<NameId> call) const {
  const std::vector<Span>& spans = thread.spans;
  const Time middle = when.start + when.length() / 2;
  const auto after =
      std::ranges::partition_point(spans, [&](const Span& span) { return span.when.start <= middle; });

  const Span* site = nullptr;
  const Span* under_site = nullptr;
  const Span* inner = nullptr;  // the last one seen, on the way out
  const Span* telling = nullptr;
  const Span* span = after == spans.begin() ? nullptr : &after[-1];
  for (int depth = 0; span != nullptr && depth < deepest_stack;
       span = span->parent ? &spans[*span->parent] : nullptr, ++depth) {
    if (std::min(span->when.end, when.end) - std::max(span->when.start, when.start) < when.length() / 2)
      continue;
    // What states the reason says most. Next comes the op that the user called, which is the outermost.
    const bool stated = telling != nullptr && telling->reason == reason;
    if (span->reason == reason ? !stated || span->kind == Kind::range
                               : !stated && span->kind <= Kind::framework_op && site == nullptr) {
      telling = span;
      site = under_site = nullptr;  // the site lies around it
    } else if (span->kind >= Kind::range && (site == nullptr || span->kind > site->kind)) {
      std::tie(site, under_site) = std::pair(span, inner);
    }
    inner = span;
  }
  if (telling == nullptr && !call && site != nullptr && site->kind != Kind::range) telling = under_site;
  Place place{telling != nullptr ? telling->name : call, site != nullptr ? site->name : Maybe<NameId>()};
  if (const auto family = numbered_.find(place.site.value_or(NameId{}));
      place.site && family != numbered_.end())
    place = {place.what, family->second, true};
  return place;
}

}  // namespace gpuwait
