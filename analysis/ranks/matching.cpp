#include "analysis/ranks/matching.hpp"

#include <algorithm>
#include <map>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

using Parts = std::vector<const CollectivePart*>;

// The kernels of one collective end within this of each other, or within half of the transfer.
constexpr Nanos usual_end_spread = std::chrono::microseconds(50);

Time end_of_part(const CollectivePart* part) { return part->ran().end; }

// Matches the kernels of one group, or all those whose group is unknown.
class GroupMatcher {
 public:
  GroupMatcher(const Participants& participants, const Parts& parts, std::vector<Match>& matches)
      : participants_(participants),
        slack_(slack_between_ranks(participants)),
        has_group_(parts.front()->group != nullptr),
        matches_(matches) {
    for (const CollectivePart* part : parts) lanes_[part->participant].push_back(part);
    for (const auto& [participant, lane] : lanes_) {
      all_recorded_.start = std::max(all_recorded_.start, lane.front()->ran().start);
      all_recorded_.end = std::min(all_recorded_.end, lane.back()->ran().end);
    }
  }

  // The order is trusted only if the times bear it out nearly everywhere. What is left goes by times alone.
  void match() {
    std::vector<Parts> fitting;
    std::map<std::string_view, Parts> left;
    std::size_t doubtful = 0;
    const auto leave = [&](const Parts& parts) {
      for (const CollectivePart* part : parts) left[*part->symbol].push_back(part);
    };
    for (auto& [number, parts] : numbered()) {
      if (parts.size() > 1 && fit_together(parts)) {
        fitting.push_back(std::move(parts));
        continue;
      }
      doubtful += parts.size() > 1 ? 1 : 0;
      leave(parts);
    }
    const bool is_trusted = doubtful * 9 <= fitting.size();
    for (Parts& parts : fitting) is_trusted ? add(std::move(parts), false) : leave(parts);
    for (auto& [symbol, parts] : left) match_by_ends(std::move(parts));
  }

 private:
  // How many kernels of `reference` came before the lane's first: what most of its ends say.
  static std::int64_t shift_of(const Parts& lane, const Parts& reference) {
    std::map<std::int64_t, int> votes;
    for (std::size_t i = 0; i < lane.size(); i += 1 + (lane.size() / 256)) {
      const Time end = end_of_part(lane[i]);
      auto nearest =
          std::ranges::partition_point(reference, [&](const auto* each) { return end_of_part(each) < end; });
      if (nearest == reference.end() ||
          (nearest != reference.begin() && end - end_of_part(nearest[-1]) < end_of_part(*nearest) - end))
        --nearest;
      if (*(*nearest)->symbol == *lane[i]->symbol)
        ++votes[nearest - reference.begin() - static_cast<std::int64_t>(i)];
    }
    return votes.empty()
               ? 0
               : std::ranges::max_element(votes, {}, [](const auto& each) { return each.second; })->first;
  }

  // By their sequence if all have one, or else by their order.
  [[nodiscard]] std::map<std::int64_t, Parts> numbered() const {
    const auto has_sequences = [](const auto& lane) {
      return std::ranges::all_of(lane.second, [](const auto* part) {
        return !part->messages.empty() && part->messages[0].sequence;
      });
    };
    const bool by_sequence = std::ranges::all_of(lanes_, has_sequences);
    const Parts& longest =
        std::ranges::max_element(lanes_, {}, [](const auto& each) { return each.second.size(); })->second;
    std::map<std::int64_t, Parts> sets;
    for (const auto& [participant, lane] : lanes_) {
      std::int64_t number = by_sequence ? 0 : shift_of(lane, longest);
      for (const CollectivePart* part : lane)
        sets[by_sequence ? *part->messages[0].sequence : number++].push_back(part);
    }
    return sets;
  }

  [[nodiscard]] Nanos end_spread(Nanos shortest) const {
    return slack_ + std::max(usual_end_spread, shortest / 2);
  }

  [[nodiscard]] bool fit_together(const Parts& parts) const {
    const auto differs = [](const CollectivePart* a, const CollectivePart* b) {
      return *a->symbol != *b->symbol || a->participant == b->participant;
    };
    if (std::ranges::adjacent_find(parts, differs) != parts.end()) return false;
    if (parts[0]->exchange == Exchange::rooted) return true;
    const auto [first, last] = std::ranges::minmax(parts, {}, end_of_part);
    Nanos shortest = Nanos::max();
    for (const CollectivePart* part : parts) {
      if (part->ran().start > first->ran().end + slack_) return false;
      shortest = std::min(shortest, part->ran().length());
    }
    // Kernels of different groups overlap too.
    return has_group_ || last->ran().end - first->ran().end <= end_spread(shortest);
  }

  // Kernels of one name belong together if they overlap and end together.
  void match_by_ends(Parts parts) {
    std::ranges::stable_sort(parts, {}, end_of_part);
    std::vector<const CollectivePart*> joined(
        participants_.all.size());  // the last set that each is in, by its first
    for (auto first = parts.begin(); first != parts.end(); ++first) {
      if (*first == nullptr) continue;
      Parts set{*first};
      const Time end = end_of_part(*first);
      Nanos shortest = (*first)->ran().length();
      joined[(*first)->participant] = *first;
      for (auto other = first + 1; other != parts.end() && set.size() < lanes_.size(); ++other) {
        if (*other == nullptr) continue;
        const Interval ran = (*other)->ran();
        if (ran.end - end > end_spread(shortest)) break;
        if (ran.start > end + slack_ || std::exchange(joined[(*other)->participant], *first) == *first)
          continue;
        shortest = std::min(shortest, ran.length());
        set.push_back(std::exchange(*other, nullptr));
      }
      if (set.size() > 1) add(std::move(set), true);
    }
  }

  [[nodiscard]] bool is_whole(const Parts& parts, bool by_ends) const {
    const CollectivePart& first = *parts.front();
    if (has_group_ && first.messages[0].group_size) return parts.size() == *first.messages[0].group_size;
    if (participants_.lacks_ranks()) return false;
    if (parts.size() == (has_group_ ? lanes_.size() : participants_.all.size())) return true;
    // Some of the ranks are a group of their own, unless the others were not being recorded.
    return !has_group_ && by_ends && first.exchange != Exchange::rooted &&
           first.ran().overlaps(all_recorded_);
  }

  void add(Parts parts, bool by_ends) {
    const bool whole = is_whole(parts, by_ends);
    matches_.push_back({std::move(parts), whole});
  }

  const Participants& participants_;
  Nanos slack_;
  bool has_group_;
  std::vector<Match>& matches_;
  std::map<std::uint32_t, Parts> lanes_;  // by participant, each in order
  Interval all_recorded_{Time::min(), Time::max()};
};

}  // namespace

Nanos slack_between_ranks(const Participants& participants) { return jitter + 2 * participants.clock_error; }

std::vector<Match> match_parts(const Participants& participants) {
  Parts parts;
  for (const CollectivePart& part : participants.parts) {
    const std::optional<RankOrigin>& origin = participants.all[part.participant].process->origin;
    if (!origin || !origin->has_own_clock) parts.push_back(&part);
  }
  std::vector<Match> matches;
  match_pairs(participants, parts, matches);
  // Sends and receives are counted apart from their group's collectives.
  std::map<std::pair<std::optional<std::string_view>, bool>, Parts> groups;
  for (const CollectivePart* part : parts) {
    if (part->group == nullptr) {
      groups[{}].push_back(part);
    } else {
      groups[{*part->group, part->messages[0].kind == MessageKind::collective}].push_back(part);
    }
  }
  for (const auto& [name, of_group] : groups) GroupMatcher(participants, of_group, matches).match();
  return matches;
}

}  // namespace gpuwait
