#include "analysis/waits/ledger.hpp"

#include <algorithm>
#include <tuple>

namespace gpuwait {

std::vector<Interval> Ledger::open_parts(Interval within) const {
  std::vector<Interval> parts;
  within = {std::max(within.start, span_.start), std::min(within.end, span_.end)};
  auto hold =
      std::ranges::upper_bound(holds_, within.start, {}, [](const Hold& each) { return each.when.end; });
  for (; hold != holds_.end() && hold->when.start < within.end; ++hold) {
    if (within.start < hold->when.start) parts.push_back({within.start, hold->when.start});
    within.start = hold->when.end;
  }
  if (within.start < within.end) parts.push_back(within);
  return parts;
}

void Ledger::charge(const Hold& hold) {
  for (const Interval& part : open_parts(hold.when)) {
    const auto place =
        std::ranges::lower_bound(holds_, part.start, {}, [](const Hold& each) { return each.when.start; });
    const auto goes_on = [&](const Hold& before) {
      return before.when.end == part.start &&
             std::tie(before.cause, before.blocker, before.confidence, before.detail) ==
                 std::tie(hold.cause, hold.blocker, hold.confidence, hold.detail);
    };
    if (place != holds_.begin() && goes_on(*(place - 1))) {
      (place - 1)->when.end = part.end;
    } else {
      holds_.insert(place, hold)->when = part;
    }
  }
}

}  // namespace gpuwait
