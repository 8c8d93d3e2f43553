#include "analysis/ranks/collectives.hpp"

#include <algorithm>
#include <map>

namespace gpuwait {
namespace {

Time start_of_part(const CollectivePart* part) { return part->ran().start; }

Collective collective_of(Match match) {
  Collective collective{std::move(match.parts), match.is_whole};
  std::ranges::sort(collective.parts, {},
                    [](const auto* part) { return std::pair(start_of_part(part), part->participant); });
  const std::span others(collective.parts.begin(), collective.parts.end() - 1);
  collective.usual = start_of_part(others[(others.size() - 1) / 2]);
  Time left = Time::min();
  for (const CollectivePart* part : others) left = std::max(left, part->ran().end);
  // Nobody waited for a receive that began after its send had ended.
  if (const Time last = collective.last().ran().start;
      collective.last().exchange == Exchange::among_all || last <= left)
    collective.lateness = std::max(std::min(last, left) - collective.usual, Nanos{});
  return collective;
}

// A link in the chain of delays that a participant has had.
struct Delay {
  std::size_t before = 0;
  std::uint32_t participant = 0;
  Nanos own{};
  Nanos total{};
};

}  // namespace

Collectives::Collectives(const Trace& trace) : participants_(trace) {
  for (const Participant& each : participants_.all) ranks_.try_emplace(each.process, each.rank);
  for (Match& match : match_parts(participants_)) all_.push_back(collective_of(std::move(match)));
  std::ranges::sort(all_, {}, [](const Collective& each) {
    return std::tuple(each.last().ran().start, &each.last(), each.parts.front());
  });
  trace_delays();
  add_waits(trace);
}

// A rank that waited in one group arrives late in the next, by no fault of its own. All leave a collective
// with the same delay, so what the last has more of than the others, it has from elsewhere.
void Collectives::trace_delays() {
  constexpr int most_links = 32;
  std::vector<Delay> delays(1);
  std::vector<std::size_t> latest(participants_.all.size());
  for (Collective& each : all_) {
    const std::uint32_t last = each.culprit = each.last().participant;
    each.own_lateness.resize(each.parts.size());
    if (each.lateness == Nanos{}) continue;
    const Nanos usual = delays[latest[each.parts[(each.parts.size() - 2) / 2]->participant]].total;
    for (std::size_t i = 0; i < each.parts.size(); ++i) {
      const Nanos late = std::min(start_of_part(each.parts[i]) - each.usual, each.lateness);
      if (late * 2 >= each.lateness)
        each.own_lateness[i] =
            late - std::clamp(delays[latest[each.parts[i]->participant]].total - usual, Nanos{}, late);
    }
    std::map<std::uint32_t, Nanos> shares{{last, each.own_lateness.back()}};
    std::size_t link = latest[last];
    for (int links = 0; links < most_links && delays[link].total > usual; ++links, link = delays[link].before)
      shares[delays[link].participant] += std::min(delays[link].own, delays[link].total - usual);
    each.culprit =
        std::ranges::max_element(shares, {}, [](const auto& share) { return share.second; })->first;
    delays.push_back({latest[last], last, each.own_lateness.back(), usual + each.lateness});
    for (const CollectivePart* part : each.parts) {
      if (part->ran().end >= each.usual + each.lateness) latest[part->participant] = delays.size() - 1;
    }
  }
}

void Collectives::add_waits(const Trace& trace) {
  std::vector<bool> is_matched(participants_.parts.size());
  const Nanos slack = slack_between_ranks(participants_);
  for (const Collective& each : all_) {
    for (std::size_t i = 0; i < each.parts.size(); ++i) {
      const CollectivePart* part = each.parts[i];
      is_matched[static_cast<std::size_t>(part - participants_.parts.data())] = true;
      if (trace.ops.empty() || std::less{}(part->op, &*trace.ops.begin()) ||
          std::less{}(&trace.ops.end()[-1], part->op))
        continue;
      // A rank can leave a broadcast before the last has arrived.
      const auto later = std::ranges::upper_bound(each.parts, part->ran().end + slack, {}, start_of_part);
      const Time last = std::min(start_of_part(later[-1]), part->ran().end);
      CollectiveWait& wait =
          waits_.try_emplace(part->op, CollectiveWait{.last = Time::min(), .is_whole = true}).first->second;
      wait.is_whole = wait.is_whole && each.is_whole;
      wait.own_lateness = std::max(wait.own_lateness, each.own_lateness[i]);
      if (last > wait.last)
        std::tie(wait.collective, wait.usual, wait.last) =
            std::tuple(&each, std::clamp(each.usual, part->ran().start, last), last);
    }
  }
  unmatched_ = std::ranges::count(is_matched, false);
}

std::optional<std::uint32_t> Collectives::rank_of(const Process& process) const {
  if (const auto found = ranks_.find(&process); found != ranks_.end() && has_several_ranks())
    return found->second;
  return process.rank ? std::optional(process.rank->number) : std::nullopt;
}

const CollectiveWait* Collectives::wait_of(const Op& op) const {
  const auto found = waits_.find(&op);
  return found == waits_.end() ? nullptr : &found->second;
}

}  // namespace gpuwait
