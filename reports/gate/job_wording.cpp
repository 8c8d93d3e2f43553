#include "reports/gate/job_wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/path/bottlenecks.hpp"
#include "reports/answer/bottleneck_wording.hpp"
#include "reports/answer/place_wording.hpp"
#include "reports/answer/rank_wording.hpp"
#include "reports/document/wording.hpp"
#include "reports/gate/gate_report.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// The few that moved most, and then the sum of the others, if there are any.
struct Largest {
  std::vector<const ReasonPart*> parts;
  std::optional<ReasonPart> rest;
};

Largest largest_parts(const Check& check, std::size_t most) {
  const auto size = [](const ReasonPart* part) { return std::abs(part->growth()); };
  Largest found;
  for (const ReasonPart& part : check.reasons) found.parts.push_back(&part);
  std::ranges::stable_sort(found.parts, std::greater{}, size);
  while (found.parts.size() > most ||
         (found.parts.size() > 1 && size(found.parts.back()) < size(found.parts[0]) / 50)) {
    if (!found.rest) found.rest.emplace();
    found.rest->before += found.parts.back()->before;
    found.rest->after += found.parts.back()->after;
    found.parts.pop_back();
  }
  return found;
}

std::string subject_of(const Criterion& criterion) {
  const std::string name = jobs_name(criterion.selector.value());
  if (criterion.compares_periods()) return name + ", with the time until the next,";
  return stat_of(criterion) == Stat::p50 ? name + ", at the median," : name;
}

// Null if it gains too little to be one.
const PathProfile* profile_behind(const ReasonPart& part) {
  const auto found = std::ranges::find(part.analysis->paths(), part.set, &PathProfile::set);
  return found == part.analysis->paths().end() ? nullptr : &*found;
}

const Bottleneck* bottleneck_behind(const ReasonPart& part) {
  const PathProfile* profile = profile_behind(part);
  if (profile == nullptr) return nullptr;
  const auto found = std::ranges::find_if(profile->bottlenecks, [&](const Bottleneck& each) {
    return each.reason == part.reason &&
           (each.reason != Reason::blocked || each.place.sleep == part.place.sleep);
  });
  return found == profile->bottlenecks.end() ? nullptr : &*found;
}

std::string pause_sentence(const Check& check) {
  if (!check.pause)
    return "The time lies between the jobs. A range around the whole body of the loop would let gpuwait "
           "explain it.";
  const std::string where = where_of(*check.pause);
  return fmt::format("Most of the time between jobs is {}{}{}.", name_of(check.pause->reason),
                     where.empty() ? "" : " in ", where);
}

std::string figure_word(Stat stat) {
  if (stat == Stat::max) return "stalls";
  return std::string(stat == Stat::p50 ? "median" : name_of(stat));
}

}  // namespace

std::vector<const Check*> job_leads(const Judgement& judgement) {
  std::vector<const Check*> leads;
  for (const Check& check : judgement.checks) {
    if (check.criterion.compares_jobs() && stat_of(check.criterion) == Stat::mean && check.change)
      leads.push_back(&check);
  }
  return leads;
}

std::string job_change_phrase(const Check& lead) {
  const double before = lead.baseline.value().estimate.value;
  const double rise = lead.change.value().difference.value;
  const std::string name = subject_of(lead.criterion);
  if (std::abs(rise) <= lead.change->tolerance) {
    return fmt::format("{} takes {}, against {} ({:+.1f}%)", name, time_text(before + rise),
                       time_text(before), 100 * rise / std::max(before, 1.0));
  }
  return fmt::format("{} {} by {} ({:.0f}%), from {} to {}", name, rise > 0 ? "grew" : "shrank",
                     time_text(std::abs(rise)), 100 * std::abs(rise) / std::max(before, 1.0),
                     time_text(before), time_text(before + rise));
}

std::string stalls_phrase(const Check& check) {
  const Stalls& stalls = check.stalls.value();
  if (stalls.count == 1 && stalls.jobs > 1) {
    return fmt::format("{} takes up to {} in {} in a row of {}, and the baseline has no such stretch",
                       subject_of(check.criterion), format_time(stalls.shortest), counted(stalls.jobs, "job"),
                       format_count(check.measured.value().samples));
  }
  return fmt::format("{} has {} of {} or more{} in {}, where the baseline has {} in {}",
                     subject_of(check.criterion), counted(stalls.count, "stall"),
                     format_time(stalls.shortest),
                     stalls.jobs > stalls.count ? fmt::format(" ({} jobs in all)", stalls.jobs) : "",
                     counted(check.measured.value().samples, "job"),
                     stalls.in_baseline == 0 ? "none" : format_count(stalls.in_baseline),
                     format_count(check.baseline.value().samples));
}

std::string straggler_sentence(const ReasonPart& part) {
  const Bottleneck* found = part.reason == Reason::straggler ? bottleneck_behind(part) : nullptr;
  if (found == nullptr || !found->straggling) return "";
  return fmt::format("In the {} trace, {}.", part.growth() >= 0 ? "new" : "old",
                     straggler_phrase(*part.analysis, *found->straggling));
}

std::string where_of(const ReasonPart& part, bool whole) {
  if (const Bottleneck* found = part.reason == Reason::straggler ? bottleneck_behind(part) : nullptr) {
    const std::optional<std::uint32_t> rank = found->late_rank();
    return joined(std::vector{rank ? fmt::format("rank {}", *rank) : "",
                              place_text(part.analysis->trace(), found->place, whole)},
                  ": ");
  }
  return place_text(part.analysis->trace(), part.place, whole);
}

std::string reasons_sentence(const Check& check) {
  const bool is_budget = check.criterion.is_budget();
  const auto amount = [&](const ReasonPart& part) {
    return is_budget ? time_text(part.after) : signed_time(part.growth());
  };
  const Largest largest = largest_parts(check, 4);
  std::vector<std::string> words;
  words.reserve(largest.parts.size() + 1);
  for (const ReasonPart* part : largest.parts)
    words.push_back(fmt::format("{} {}", name_of(part->reason), amount(*part)));
  if (largest.rest) words.push_back("the rest " + amount(*largest.rest));
  const char* lead = stat_of(check.criterion) == Stat::mean ? "By reason" : "In such jobs";
  return fmt::format("{}: {}.", check.stalls ? "In a stall, against a typical job" : lead,
                     joined(words, ", "));
}

std::vector<std::string> reason_sentences(const Check& check) {
  if (check.criterion.compares_periods() && check.outcome == Outcome::fail) return {pause_sentence(check)};
  const auto has_grown = [](const ReasonPart& part) { return part.growth() >= 1; };
  if (std::ranges::none_of(check.reasons, has_grown)) return {};
  std::vector<std::string> sentences{reasons_sentence(check)};
  const std::optional<Reason> bounded = std::get<MetricMeasure>(check.criterion.measure).reason;
  std::vector<const ReasonPart*> named;
  for (const ReasonPart& part : check.reasons) {
    // A budget is of waits, and the work itself would always come first.
    if (bounded ? part.reason != bounded : check.criterion.is_budget() && part.reason == Reason::compute)
      continue;
    if (part.growth() > (named.empty() ? 0 : named[0]->growth() / 3) && named.size() < 2)
      named.push_back(&part);
  }
  for (const ReasonPart* part : named) {
    if (const std::string ranks = straggler_sentence(*part); !ranks.empty()) {
      sentences.push_back(ranks);
    } else if (const std::string where = where_of(*part); !where.empty()) {
      sentences.push_back(fmt::format("{} {} in {}.", name_of(part->reason),
                                      check.criterion.is_budget() ? "is largest" : "grew most", where));
    }
  }
  const Bottleneck* first = named.empty() ? nullptr : bottleneck_behind(*named[0]);
  if (const std::string remedy =
          first == nullptr ? "" : remedy_of(*named[0]->analysis, *profile_behind(*named[0]), *first);
      !remedy.empty())
    sentences.push_back("Try: " + remedy + '.');
  return sentences;
}

TextTable reason_table(const Check& lead, std::size_t most_rows) {
  TextTable table{.header = {"reason", "old", "new", "change", "most of all in"}};
  const auto add = [&](std::string_view name, const ReasonPart& part, const std::string& where) {
    table.rows.push_back({std::string(name), time_text(part.before), time_text(part.after),
                          signed_time(part.growth()), where});
  };
  const Largest largest = largest_parts(lead, most_rows - 1);
  for (const ReasonPart* part : largest.parts) add(name_of(part->reason), *part, where_of(*part));
  if (largest.rest) add("the rest", *largest.rest, "");
  return table;
}

std::vector<std::string> coverage_sentences(const Judgement& judgement, const Check& lead) {
  if (!lead.change.value().difference.interval)
    return {
        fmt::format("A trace is a single job, so there is no interval: the change is only held against the "
                    "tolerance of {}.",
                    time_text(lead.change->tolerance))};
  std::vector<std::string> covered;
  std::vector<std::string> open;
  bool has_said_why = false;
  for (const Check& check : judgement.checks) {
    const bool is_period = check.criterion.compares_periods() && stat_of(check.criterion) == Stat::mean;
    if ((!check.criterion.compares_jobs() && !is_period) ||
        check.criterion.selector.value().text != lead.criterion.selector.value().text)
      continue;
    std::string word =
        is_period ? "the time from one job to the next" : figure_word(stat_of(check.criterion));
    if (check.outcome == Outcome::skipped && !check.samples_needed && check.change &&
        check.change->difference.value > check.change->tolerance)
      word += ", which rose by " + time_text(check.change->difference.value);
    if (check.outcome == Outcome::skipped) {
      open.push_back(check.samples_needed
                         ? fmt::format("{} (it takes {} jobs)", word, format_count(*check.samples_needed))
                         : fmt::format("{} ({})", word,
                                       std::exchange(has_said_why, true) && check.change ? "too vague as well"
                                                                                         : check.reason));
    } else if (check.outcome == Outcome::pass && check.change) {
      const double most = std::max(check.change->difference.interval.value().high.value(), 0.0) /
                          std::max(check.baseline.value().estimate.value, 1.0);
      covered.push_back(most == 0 ? word + " did not rise"
                                  : fmt::format("{} rose by {:.0f}% at most", word, std::ceil(100 * most)));
    } else if (check.outcome == Outcome::pass) {
      covered.emplace_back("there are no more stalls than chance allows");
    }
  }
  std::vector<std::string> sentences;
  if (!covered.empty())
    sentences.push_back(fmt::format("Over {} against {}, with 95% confidence: {}.",
                                    counted(lead.measured.value().samples, "job"),
                                    format_count(lead.baseline.value().samples), joined(covered, ", ")));
  if (!open.empty()) sentences.push_back("Not judged: " + joined(open, ", ") + '.');
  return sentences;
}

}  // namespace gpuwait
