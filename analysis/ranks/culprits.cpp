#include "analysis/ranks/culprits.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

bool has_outlier(const Collective& collective) {
  const Time next_to_last = collective.parts.end()[-2]->ran().start;
  return collective.last().ran().start - next_to_last >
         2 * (collective.usual - collective.parts.front()->ran().start) + (next_to_last - collective.usual);
}

// The participants with a third as much as the worst; of two, a fifth.
std::vector<bool> worst_of(std::vector<Nanos> lateness, bool in_pairs) {
  // Each stage of a pipeline keeps the next waiting for its ordinary work.
  if (in_pairs) {
    std::vector<Nanos> sorted = lateness;
    std::ranges::sort(sorted);
    for (Nanos& each : lateness) each -= sorted[(sorted.size() - 1) / 2];
  }
  const Nanos most = std::ranges::max(lateness);
  std::vector<bool> is_worst;
  is_worst.reserve(lateness.size());
  for (const Nanos each : lateness) is_worst.push_back(each > most / (lateness.size() == 2 ? 5 : 3));
  return is_worst;
}

}  // namespace

Culprits find_culprits(const Collectives& collectives, Interval within, bool in_pairs) {
  const std::vector<Participant>& all = collectives.participants().all;
  std::vector<const Collective*> chosen;
  std::vector<Nanos> lateness(all.size());
  for (const Collective& each : collectives.all()) {
    if (each.is_pair() != in_pairs || !within.contains(each.last().ran().end - Nanos(1))) continue;
    chosen.push_back(&each);
    for (std::size_t i = 0; i < each.parts.size(); ++i)
      lateness[each.parts[i]->participant] += each.own_lateness[i];
  }
  const std::vector<bool> is_culprit = worst_of(lateness, in_pairs);
  Culprits found;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (is_culprit[i]) found.ranks.push_back(&all[i]);
  }
  std::ranges::stable_sort(found.ranks, std::greater{}, [&](const Participant* each) {
    return lateness[static_cast<std::size_t>(each - all.data())];
  });

  Nanos by_outliers{};
  Nanos passed_on{};
  std::size_t times_last = 0;
  for (const Collective* each : chosen) {
    Nanos most{};
    for (std::size_t i = 0; i < each->parts.size(); ++i)
      most = std::max(most, is_culprit[each->parts[i]->participant] ? each->own_lateness[i] : Nanos{});
    times_last += !found.ranks.empty() && &all[each->last().participant] == found.ranks[0] ? 1 : 0;
    found.caused += most;
    by_outliers += has_outlier(*each) ? most : Nanos{};
    passed_on +=
        is_culprit[each->culprit] && !is_culprit[each->last().participant] ? each->lateness : Nanos{};
  }
  found.is_mostly_last = all.size() >= 4 && times_last >= 5 && times_last * 5 >= chosen.size() * 3;
  found.stand_apart = by_outliers > found.caused / 2;
  found.is_passed_on = passed_on > found.caused / 3;
  return found;
}

}  // namespace gpuwait
