#include "analysis/waits/stretches.hpp"

#include <algorithm>

namespace gpuwait {

Stretches::Stretches(std::vector<Stretch> stretches, Nanos bridged) {
  std::ranges::stable_sort(stretches, {}, &Stretch::when);
  std::vector<Interval> joined;
  for (const Stretch& stretch : stretches) {
    if (stretch.when.length() <= Nanos{}) continue;
    if (joined.empty() || stretch.when.start - joined.back().end > bridged) joined.push_back(stretch.when);
    joined.back().end = std::max(joined.back().end, stretch.when.end);
    if (stretch.op != nullptr && (ops_.empty() || stretch.when.end > ops_.back().when.end))
      ops_.push_back(stretch);
  }
  when_ = TimeSet(std::move(joined));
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

std::optional<Interval> Stretches::around(Time time) const {
  const auto stretch = std::ranges::upper_bound(when_, time, {}, &Interval::end);
  return stretch != when_.end() && stretch->contains(time) ? std::optional(*stretch) : std::nullopt;
}

}  // namespace gpuwait
