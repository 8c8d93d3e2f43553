#include "analysis/device/stretches.hpp"

#include <algorithm>

#include "analysis/tolerances.hpp"

namespace gpuwait {

Stretches::Stretches(std::vector<Stretch> stretches, Nanos bridged) {
  if (!std::ranges::is_sorted(stretches, {}, &Stretch::when))
    std::ranges::stable_sort(stretches, {}, &Stretch::when);
  std::vector<Interval> joined;
  for (const Stretch& stretch : stretches) {
    if (stretch.when.length() <= Nanos{}) continue;
    if (joined.empty() || stretch.when.start - joined.back().end > bridged) joined.push_back(stretch.when);
    joined.back().end = std::max(joined.back().end, stretch.when.end);
    if (stretch.op == nullptr || (!ops_.empty() && stretch.when.end <= ops_.back().when.end)) continue;
    if (!ops_.empty() && ops_.back().op == stretch.op && ops_.back().when.end >= stretch.when.start) {
      ops_.back().when.end = stretch.when.end;
    } else {
      ops_.push_back(stretch);
    }
  }
  when_ = TimeSet(std::move(joined));
  for (const Interval& each : when_) before_.push_back(before_.back() + each.length());
}

Nanos Stretches::length_until(Time time) const {
  const auto next = std::ranges::upper_bound(when_, time, {}, &Interval::end);
  return before_[next - when_.begin()] +
         (next != when_.end() && next->start < time ? time - next->start : Nanos{});
}

const Op* Stretches::op_in(Interval when) const {
  const Time middle = when.start + when.length() / 2;
  const auto next =
      std::ranges::upper_bound(ops_, middle, {}, [](const Stretch& each) { return each.when.end; });
  if (next != ops_.end() && next->when.overlaps(when)) return next->op;
  return next != ops_.begin() && (next - 1)->when.overlaps(when) ? (next - 1)->op : nullptr;
}

std::vector<Stretch> Stretches::within(Interval window, std::size_t most) const {
  std::vector<Stretch> found;
  if (window.length() <= Nanos{}) return found;
  auto stretch = std::ranges::lower_bound(when_, window.end, {}, &Interval::start);
  for (; stretch != when_.begin() && (stretch - 1)->end > window.start && found.size() < most; --stretch) {
    const Interval part{std::max((stretch - 1)->start, window.start),
                        std::min((stretch - 1)->end, window.end)};
    found.push_back({part, op_in(part)});
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<Stretch> Stretches::by_blocker(Interval window, std::size_t most) const {
  constexpr std::ptrdiff_t most_parts = 4;
  const auto end_of_stretch = [](const Stretch& each) { return each.when.end; };
  std::vector<Stretch> found;
  for (const Stretch& whole : within(window, most)) {
    const auto first = std::ranges::upper_bound(ops_, whole.when.start + jitter, {}, end_of_stretch);
    const std::ptrdiff_t changes = std::max<std::ptrdiff_t>(
        std::ranges::lower_bound(ops_, whole.when.end - jitter, {}, end_of_stretch) - first, 0);
    const std::ptrdiff_t parts = std::min(changes + 1, most_parts);
    Time from = whole.when.start;
    for (std::ptrdiff_t part = 1; part <= parts; ++part) {
      const bool exact = changes < most_parts && part < parts;
      const Time to =
          exact ? first[part - 1].when.end : whole.when.start + whole.when.length() * part / parts;
      found.push_back({{from, to}, op_in({from, to})});
      from = to;
    }
  }
  return found;
}

std::optional<Interval> Stretches::around(Time time) const {
  const auto stretch = std::ranges::upper_bound(when_, time, {}, &Interval::end);
  return stretch != when_.end() && stretch->contains(time) ? std::optional(*stretch) : std::nullopt;
}

}  // namespace gpuwait
