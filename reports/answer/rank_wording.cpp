#include "reports/answer/rank_wording.hpp"

#include <fmt/core.h>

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

std::string excess_phrase(const Trace& trace, const Excess& excess) {
  const std::string place = place_text(trace, excess.place);
  const std::string time = format_time(excess.time);
  if (excess.is_before_job)
    return fmt::format("it begins the step {} after the others{}", time,
                       place.empty() ? "" : ", being still in " + place);
  if (excess.reason == Reason::compute)
    return fmt::format("it computes for {} longer than the others, most of all in {}", time, place);
  const bool needs_reason =
      place.empty() || (excess.reason != Reason::host_code && excess.reason != Reason::unknown);
  return fmt::format("it spends {} longer than the others{}{}", time,
                     needs_reason ? fmt::format(" for {}", name_of(excess.reason)) : "",
                     place.empty() ? "" : " in " + place);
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
  if (straggling.pattern == Straggling::Pattern::noise)
    return "the ranks reach their collectives at slightly different times, and no rank stands out";
  std::string text;
  const std::string late =
      straggling.late_steps == 0 ? "late" : format_time(straggling.lateness) + " late" + in_steps(straggling);
  if (const Participant* rank = straggling.rank()) {
    text = fmt::format("{} arrives {}", rank_text(analysis, *rank), late);
  } else {
    std::vector<std::uint32_t> ranks;
    ranks.reserve(straggling.culprits.size());
    for (const Participant* each : straggling.culprits) ranks.push_back(each->rank);
    const bool are_few = ranks.size() * 2 <= analysis.collectives().participants().all.size();
    text = fmt::format("{} take turns at being last, and that one arrives {}",
                       are_few ? ranks_text(ranks, ranks.size()) : "the ranks", late);
  }
  if (straggling.excess) text += "; " + excess_phrase(analysis.trace(), *straggling.excess);
  if (straggling.is_passed_on) text += ". Ranks that wait for it then hold up others";
  return text;
}

std::string straggler_remedy(const Analysis& analysis, const Straggling& straggling) {
  if (straggling.pattern == Straggling::Pattern::noise) return "";
  const bool is_one = straggling.rank() != nullptr;
  if (!straggling.excess || straggling.excess->is_before_job) {
    if (straggling.in_pairs)
      return "more and smaller micro-batches, if this is a pipeline, so that its stages work at once";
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
