#include "analysis/host/sampled_thread.hpp"

#include <algorithm>
#include <bit>

#include "analysis/tolerances.hpp"
#include "trace/invariants.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// A sample speaks for so long before and after it. A longer stretch without one borrows none.
constexpr Nanos reach = 2ms;
// Between two samples that agree, the sampler may have been held up for so long.
constexpr Nanos longest_bridge = 100ms;
// Fewer samples of one reason can be chance.
constexpr std::size_t least_to_lend = 3;
// From so many samples on, stretches that are alike are each divided in the shares of their reasons.
constexpr std::size_t least_to_share = 8;

StackIndex::Samples nearest_to(StackIndex::Samples samples, Time time) {
  auto found = std::ranges::partition_point(
      samples, [&](const ThreadSample* each) { return each->seen.start < time; });
  if (found != samples.begin() &&
      (found == samples.end() || time - found[-1]->seen.end < (*found)->seen.start - time))
    --found;
  return {found, found == samples.end() ? 0U : 1U};
}

int digits_of(Nanos length) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length.count())));
}

Time middle_of(Interval when) { return when.start + when.length() / 2; }

}  // namespace

SampledThread::SampledThread(const StackIndex& stacks, std::vector<const ThreadSample*> samples,
                             std::vector<Event> events)
    : stacks_(&stacks), samples_(std::move(samples)) {
  std::ranges::stable_sort(samples_, {}, &ThreadSample::seen);
  std::ranges::sort(events, [](const Event& a, const Event& b) {
    return std::tie(a.when.start, b.when.end, a.name) < std::tie(b.when.start, a.when.end, b.name);
  });
  cuts_.push_back({Time{-time_limit} - Nanos(1)});
  for (const Event& event : events) {
    if (event.when.start < cuts_.back().at) continue;  // inside a call, or a second op of one launch
    if (event.when.length() > Nanos{}) cuts_.push_back({event.when.start, event.name, true});
    cuts_.push_back({event.when.end, event.name});
  }
  cuts_.push_back({Time{time_limit} + Nanos(1)});
  for (const ThreadSample* sample : samples_) {
    const std::size_t number = stretch_at(sample->seen.start);
    if (stretch(number).length() > 2 * reach) continue;
    Alike& others = alike_[likeness_of(number)];
    others.samples.push_back(sample);
    others.by_reason[stacks.reason_of(*sample)].push_back(sample);
  }
}

std::size_t SampledThread::stretch_at(Time time) const {
  const auto after = std::ranges::upper_bound(cuts_.begin() + 1, cuts_.end() - 1, time, {}, &Cut::at);
  return static_cast<std::size_t>(after - cuts_.begin()) - 1;
}

SampledThread::Likeness SampledThread::likeness_of(std::size_t number) const {
  // The call before the last too, since one sync or copy looks like another.
  return {cuts_[number - std::min<std::size_t>(number, 2)].name, cuts_[number].name, cuts_[number + 1].name,
          cuts_[number].begins_call, digits_of(stretch(number).length())};
}

const SampledThread::Alike* SampledThread::alike(std::size_t number) const {
  const auto found = alike_.find(likeness_of(number));
  return found == alike_.end() || stretch(number).length() > reach ? nullptr : &found->second;
}

const SampledThread::Alike* SampledThread::shared(std::size_t number) const {
  const Alike* others = stretch(number).length() < reach / 2 ? alike(number) : nullptr;
  return others != nullptr && others->samples.size() >= least_to_share ? others : nullptr;
}

StackIndex::Samples SampledThread::samples_in(Interval when) const {
  const auto first = std::ranges::partition_point(
      samples_, [&](const ThreadSample* each) { return each->seen.end < when.start; });
  return {first, std::partition_point(first, samples_.end(),
                                      [&](const ThreadSample* each) { return each->seen.start < when.end; })};
}

std::vector<Interval> SampledThread::outside_long_calls(Interval when) const {
  std::vector<Interval> parts;
  for (std::size_t number = stretch_at(when.start); cuts_[number].at < when.end; ++number) {
    const Interval call = stretch(number);
    if (!cuts_[number].begins_call || call.length() <= ordinary_call) continue;
    if (call.start > when.start) parts.push_back({when.start, call.start});
    when.start = call.end;
  }
  if (when.start < when.end) parts.push_back(when);
  return parts;
}

StackIndex::Samples SampledThread::samples_for(Interval when, Reason reason) const {
  const Time middle = middle_of(when);
  const std::size_t number = stretch_at(middle);
  if (const Alike* others = when.length() < reach / 2 ? shared(number) : nullptr) {
    for (const std::optional<Reason> wanted : {std::optional(reason), std::optional<Reason>()}) {
      if (const auto found = others->by_reason.find(wanted); found != others->by_reason.end())
        return nearest_to(found->second, middle_of(stretch(number)));
    }
  }
  if (const StackIndex::Samples own = samples_in(when); !own.empty()) return own;
  const Interval around{std::max(stretch(number).start, middle - longest_bridge),
                        std::min(stretch(number).end, middle + longest_bridge)};
  if (const StackIndex::Samples near = samples_in(around); !near.empty()) return nearest_to(near, middle);
  if (const Alike* others = alike(number)) return nearest_to(others->samples, middle_of(stretch(number)));
  // Taking a native stack lengthens a call of a few microseconds, so those with a sample are the longer ones.
  Likeness longer = likeness_of(number);
  while (cuts_[number].begins_call && ++std::get<int>(longer) <= digits_of(ordinary_call)) {
    if (const auto found = alike_.find(longer); found != alike_.end())
      return nearest_to(found->second.samples, middle);
  }
  return {};
}

std::optional<Interval> SampledThread::one_call_around(Interval when, Time earliest) const {
  const StackIndex::Samples before = samples_in({std::min(earliest, when.start), when.end});
  auto sample = before.rbegin();
  for (; sample != before.rend() &&
         stacks_->site_of((*sample)->stack) == stacks_->site_of(before.back()->stack);
       ++sample) {
  }
  if (sample != before.rend() && (*sample)->seen.end > when.start) return std::nullopt;
  if (sample != before.rbegin())
    when.start = std::min(when.start, std::max(earliest, sample[-1]->seen.start - reach / 4));
  return when;
}

void SampledThread::mark_stretch(std::size_t number, std::vector<Mark>& marks) const {
  const Interval whole = stretch(number);
  const auto mark = [&](Interval when, std::optional<Reason> reason) {
    // To sleep in a call is a part of that call.
    if (reason && (!cuts_[number].begins_call || reason == Reason::input || reason == Reason::compile))
      marks.push_back({when, *reason});
  };
  if (const Alike* others = shared(number)) {
    Time start = whole.start;
    for (const auto& [reason, samples] : others->by_reason) {
      if (!reason || samples.size() < least_to_lend) continue;
      const Nanos part = whole.length() * std::ssize(samples) / std::ssize(others->samples);
      mark({start, start + part}, reason);
      start += part;
    }
    return;
  }
  const StackIndex::Samples own = samples_in(whole);
  if (const Alike* others = own.empty() ? alike(number) : nullptr) {
    const std::optional<Reason> reason =
        stacks_->reason_of(*nearest_to(others->samples, middle_of(whole)).front());
    if (others->by_reason.at(reason).size() >= least_to_lend) mark(whole, reason);
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    const std::optional<Reason> reason = stacks_->reason_of(*own[i]);
    Interval when{std::max(whole.start, own[i]->seen.start - reach),
                  std::min(whole.end, own[i]->seen.end + reach)};
    if (i > 0) when.start = std::max(when.start, middle_of({own[i - 1]->seen.end, own[i]->seen.start}));
    if (i + 1 < own.size()) {
      const Interval between{own[i]->seen.end, own[i + 1]->seen.start};
      const bool agree = stacks_->reason_of(*own[i + 1]) == reason && between.length() <= longest_bridge;
      when.end = agree ? between.end : std::min(when.end, middle_of(between));
    }
    if (when.length() > Nanos{}) mark(when, reason);
  }
}

void SampledThread::add_marks(std::vector<Mark>& marks) const {
  for (std::size_t number = 0; number + 1 < cuts_.size(); ++number) mark_stretch(number, marks);
  // A compiler makes calls of its own, with stretches between them that are like no others.
  const auto compiles = [&](const ThreadSample* sample) {
    return stacks_->reason_of(*sample) == Reason::compile;
  };
  for (std::size_t i = 1; i < samples_.size(); ++i) {
    const Interval between{samples_[i - 1]->seen.end, samples_[i]->seen.start};
    if (compiles(samples_[i - 1]) && compiles(samples_[i]) && Nanos{} < between.length() &&
        between.length() <= reach)
      marks.push_back({between, Reason::compile});
  }
}

// A thread that has no core makes no call, so the wait lies in the shortest stretch that has room for it. If
// none has, it was several waits.
void SampledThread::add_marks(const CoreWait& wait, std::vector<Mark>& marks) const {
  const Interval window{std::max(wait.ended_in.start - wait.length, Time{-time_limit}), wait.ended_in.end};
  std::vector<Interval> parts;
  for (std::size_t number = stretch_at(window.start); cuts_[number].at < window.end; ++number)
    parts.push_back({std::max(window.start, cuts_[number].at), std::min(window.end, cuts_[number + 1].at)});
  std::ranges::stable_sort(parts, {}, &Interval::length);
  const auto fitting = std::ranges::lower_bound(parts, wait.length, {}, &Interval::length);
  if (fitting != parts.end()) parts.erase(fitting + 1, parts.end());
  for (Nanos left = wait.length; left > Nanos{} && !parts.empty(); parts.pop_back()) {
    const Nanos taken = std::min(left, parts.back().length());
    marks.push_back({{parts.back().end - taken, parts.back().end}, Reason::cpu_wait});
    left -= taken;
  }
}

void SampledThread::add_tuning(std::vector<Interval>& tuning) const {
  for (std::size_t i = 1; i < samples_.size(); ++i) {
    const Interval between{samples_[i - 1]->seen.start, samples_[i]->seen.end};
    if (stacks_->tunes(samples_[i - 1]->stack) && stacks_->tunes(samples_[i]->stack) &&
        between.length() > Nanos{})
      tuning.push_back(between);
  }
}

}  // namespace gpuwait
