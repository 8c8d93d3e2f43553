#include "reports/answer/rank_wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "reports/answer/place_wording.hpp"
#include "reports/document/wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// "ranks 1, 4 and 7", or "ranks 1, 2, 3, 4 and 60 more" if there are `count` in all.
std::string ranks_text(std::vector<std::uint32_t> ranks, std::size_t count) {
  constexpr std::size_t most = 4;
  ranks.resize(std::min(ranks.size(), most));
  std::ranges::sort(ranks);
  std::vector<std::string> words;
  words.reserve(most + 1);
  for (const std::uint32_t rank : ranks) words.push_back(std::to_string(rank));
  if (count > ranks.size()) words.push_back(fmt::format("{} more", count - ranks.size()));
  const std::string last = words.back();
  words.pop_back();
  return words.empty() ? "rank " + last : fmt::format("ranks {} and {}", joined(words, ", "), last);
}

std::string rank_text(const Analysis& analysis, const Participant& participant) {
  const std::optional<RankOrigin>& origin = participant.process->origin;
  std::vector<std::string> where;
  if (const std::string host = origin ? origin->host : analysis.trace().provenance.host.value_or("");
      !host.empty())
    where.push_back(host);
  where.push_back(fmt::format("GPU {}", origin ? origin->gpu : participant.device->ordinal));
  if (!analysis.collectives().participants().has_stated_ranks)
    where.push_back("process " + participant.process->name);
  return fmt::format("rank {} ({})", participant.rank, joined(where, ", "));
}

// With their host, if they are all on one of several.
std::string culprits_text(const Analysis& analysis, std::span<const Participant* const> culprits) {
  const auto host_of = [](const Participant& each) {
    return each.process->origin.value_or(RankOrigin{}).host;
  };
  const std::string host = host_of(*culprits.front());
  std::vector<std::uint32_t> ranks;
  bool share_it = true;
  for (const Participant* each : culprits) {
    ranks.push_back(each->rank);
    share_it = share_it && host_of(*each) == host;
  }
  const std::vector<Participant>& all = analysis.collectives().participants().all;
  const bool tells = share_it && ranks.size() > 1 && std::ranges::count(all, host, host_of) < std::ssize(all);
  return ranks_text(ranks, ranks.size()) + (tells ? ", all on " + host + ',' : "");
}

std::string excess_phrase(const Trace& trace, const Excess& excess, std::string_view who) {
  const std::string place = place_text(trace, excess.place);
  const std::string time = format_time(excess.time);
  if (excess.is_before_job)
    return fmt::format("{} begins the step {} after the others{}", who, time,
                       place.empty() ? "" : ", being still in " + place);
  if (excess.reason == Reason::compute)
    return fmt::format("{} computes for {} longer than the others, most of all in {}", who, time, place);
  const bool is_plain = excess.reason == Reason::host_code || excess.reason == Reason::unknown;
  if (place.empty())
    return fmt::format("{} spends {} longer than the others on {}", who, time,
                       is_plain ? "other work" : name_of(excess.reason));
  return fmt::format("{} spends {} longer than the others in {}{}", who, time, place,
                     is_plain ? "" : fmt::format(", with the reason {}", name_of(excess.reason)));
}

std::string in_steps(const Straggling& straggling) {
  if (straggling.steps == 1) return "";
  if (straggling.late_steps == straggling.steps) return " in every step";
  return fmt::format(" in {} of {} steps", format_count(straggling.late_steps),
                     format_count(straggling.steps));
}

std::vector<std::uint32_t> first_missing_ranks(const Participants& participants) {
  std::vector<std::uint32_t> missing;
  for (std::uint32_t rank = 0; rank < participants.world_size && missing.size() < 4; ++rank) {
    if (!std::ranges::binary_search(participants.all, rank, {}, &Participant::rank)) missing.push_back(rank);
  }
  return missing;
}

}  // namespace

std::string straggler_phrase(const Analysis& analysis, const Straggling& straggling) {
  using enum Straggling::Pattern;
  if (straggling.pattern == noise) {
    return straggling.steps < Straggling::enough_steps
               ? "the ranks reach their collectives at different times, but in so few steps no rank stands "
                 "out"
               : "the ranks reach their collectives at slightly different times, and no rank stands out";
  }
  if (straggling.pattern == pipeline)
    return "ranks wait for each other in sends and receives, as the stages of a pipeline do, and no rank "
           "stands out";
  const std::span<const Participant* const> culprits = straggling.culprits.ranks;
  std::string late = format_time(straggling.lateness + straggling.hidden) + " late" + in_steps(straggling);
  if (straggling.hidden > straggling.lateness / 10)
    late += fmt::format(", which costs the others {}", format_time(straggling.lateness));
  if (straggling.pattern == slow_transfers) {
    return fmt::format("the others wait for {}, whose transfers take {} longer than theirs{}",
                       culprits_text(analysis, culprits), format_time(straggling.excess.value().time),
                       in_steps(straggling));
  }
  if (straggling.pattern == unmatched)
    return fmt::format(
        "the others wait for {}, held up in turn in a collective whose other parts are missing",
        culprits_text(analysis, culprits));

  const bool are_few = culprits.size() * 2 <= analysis.collectives().participants().all.size();
  std::string text = straggling.pattern == same_ranks
                         ? fmt::format("{} arrives {}", rank_text(analysis, *culprits.front()), late)
                         : fmt::format("{} take turns at being last, {}",
                                       are_few ? culprits_text(analysis, culprits) : "the ranks", late);
  if (straggling.excess)
    text += "; " + excess_phrase(analysis.trace(), *straggling.excess,
                                 straggling.pattern == same_ranks ? "it" : "the last");
  if (straggling.pattern == same_ranks && culprits.size() > 1)
    text += fmt::format(". The gain needs {} to be on time", culprits_text(analysis, culprits));
  if (straggling.culprits.is_passed_on) text += ". Ranks that wait for it then hold up others";
  return text;
}

std::string straggler_remedy(const Analysis& analysis, const Straggling& straggling) {
  using enum Straggling::Pattern;
  if (straggling.pattern == pipeline)
    return "more and smaller micro-batches, so that the stages work at once; some waiting will stay";
  if (straggling.pattern == slow_transfers)
    return "checking the links of those ranks (nvidia-smi topo -m, NCCL_DEBUG=INFO), unless they send more";
  if (!straggling.blames_ranks()) return "";
  const bool is_one = straggling.pattern == same_ranks;
  if (!straggling.excess || straggling.excess->is_before_job) {
    if (straggling.steps == 1)
      return "recording more steps first, since ranks also start their profilers at different times";
    return is_one ? "comparing what that rank does between its steps, such as logging or checkpoints, with "
                    "the others"
                  : "";
  }
  const Reason reason = straggling.excess->reason;
  if (reason == Reason::compute) {
    return is_one ? "sharing the work out evenly; if it is even, checking that GPU's clock and temperature, "
                    "and who else uses it"
                  : "batches of equal cost for all ranks, such as by grouping samples of one length";
  }
  if (reason == Reason::gc)
    return "collecting in the same step on all ranks: gc.disable(), and gc.collect() every so many steps";
  const std::string_view usual = remedy_in(framework_of(analysis.trace()), reason);
  if (reason == Reason::host_code || reason == Reason::blocked || reason == Reason::launch_bound ||
      usual.empty()) {
    return is_one ? "finding why that takes longer on this rank (its data, its storage, its cores, work that "
                    "only it does), or doing it ahead of the step"
                  : "doing that ahead of the step, or in the same step on all ranks";
  }
  return std::string(usual);
}

std::string transfer_phrase(const Analysis& analysis, const PathProfile& profile,
                            const Bottleneck& bottleneck) {
  const auto names_a_rank = [](const Bottleneck& each) {
    return each.straggling && each.straggling->pattern != Straggling::Pattern::noise;
  };
  return fmt::format(
      "its collectives take this long after the last rank has arrived, and no computing hides them; most of "
      "all {}{}",
      place_text(analysis.trace(), bottleneck.place),
      std::ranges::any_of(profile.bottlenecks, names_a_rank) ? "" : ". No rank is to blame");
}

std::string unmatched_phrase(const Analysis& analysis) {
  const Collectives& collectives = analysis.collectives();
  if (!collectives.has_several_ranks())
    return "Give the files of all ranks together, to tell a late rank from a slow transfer.";
  return collectives.participants().lacks_ranks()
             ? "They may be waiting for a rank whose file is missing."
             : "Those kernels could not be matched with the other ranks'.";
}

std::vector<std::string> rank_warnings(const Analysis& analysis) {
  const Collectives& collectives = analysis.collectives();
  if (!collectives.has_several_ranks()) return {};
  const Participants& participants = collectives.participants();
  std::vector<std::string> warnings;
  if (participants.lacks_ranks()) {
    const std::size_t missing = participants.world_size - participants.all.size();
    warnings.push_back(
        fmt::format("WARNING: {} of {} {} missing, so a wait for {} cannot be told from a transfer.",
                    ranks_text(first_missing_ranks(participants), missing), participants.world_size,
                    missing == 1 ? "is" : "are", missing == 1 ? "it" : "them"));
  }
  std::vector<std::uint32_t> apart;
  for (const Participant& each : participants.all) {
    if (each.process->origin.value_or(RankOrigin{}).has_own_clock) apart.push_back(each.rank);
  }
  if (!apart.empty()) {
    warnings.push_back(
        fmt::format("WARNING: no collectives of {} fit those of rank {}, so their clocks could not be "
                    "matched. Are the files of one run, and of the same steps?",
                    ranks_text(apart, apart.size()), participants.all.front().rank));
  }
  if (collectives.unmatched() > 0) {
    warnings.push_back(fmt::format(
        "NOTE: {} of {} could not be matched with another rank's; their time is unknown.",
        format_count(collectives.unmatched()), counted(std::ssize(participants.parts), "NCCL kernel")));
  }
  if (analysis.trace().other_ranks) {
    warnings.push_back(
        fmt::format("NOTE: The collectives of all {} ranks were matched. All other figures are of {} of "
                    "them: the latest, and some that are on time.",
                    participants.all.size(), analysis.trace().processes.size()));
  }
  return warnings;
}

std::string ranks_sentence(const Analysis& analysis) {
  const Participants& participants = analysis.collectives().participants();
  if (!analysis.collectives().has_several_ranks()) return "";
  std::vector<std::string> sentences;
  if (participants.clock_error > Nanos{})
    sentences.push_back(fmt::format("The ranks' clocks were matched by their collectives, to {}.",
                                    format_time(participants.clock_error)));
  if (!participants.has_stated_ranks)
    sentences.emplace_back("The trace states no ranks, so they are numbered by host, pid and GPU.");
  return joined(sentences, " ");
}

}  // namespace gpuwait
