#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "analysis/replay/forecasts.hpp"
#include "reports/answer/answer.hpp"
#include "reports/whatif/whatif_report.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"

namespace gpuwait {
namespace {

// So many bottlenecks of a set get changes of their own.
constexpr std::size_t most_bottlenecks_tried = 4;
constexpr std::size_t most_sets_tried = 3;

std::vector<std::optional<TrialId>> shared_trials(const Trace& trace) {
  std::vector<std::optional<TrialId>> trials;
  for (const Trial& trial : trace.trials) {
    if (!trial.alone) trials.emplace_back(trace.trials.id_of(trial));
  }
  if (trials.empty()) trials.emplace_back();
  return trials;
}

void try_what_fits(TrialPredictions& trial, const PathProfile& profile) {
  trial.focus = profile.set;
  std::set<std::string> tried;
  for (const Bottleneck& each :
       std::span(profile.bottlenecks).first(std::min(profile.bottlenecks.size(), most_bottlenecks_tried))) {
    for (std::vector<Change>& changes : changes_for(*trial.numbers.report->analysis, profile, each)) {
      if (tried.insert(text_of(changes)).second)
        trial.predictions.push_back(trial.what_if->predict(std::move(changes)));
    }
  }
  std::ranges::stable_sort(trial.predictions, std::greater{}, [&](const Prediction& each) {
    const Outlook* own = each.of(*trial.focus);
    // In whole percent, so that the simpler of two that do the same comes first.
    return own == nullptr ? LONG_MIN : std::lround(100 * own->mean().gain());
  });
  if (trial.predictions.empty()) trial.predictions.push_back(trial.what_if->predict({}));
}

void append_what_fits(const TrialPredictions& trial, std::vector<TrialPredictions>& all) {
  const std::size_t before = all.size();
  for (const PathProfile* profile : profiles_of(*trial.numbers.report)) {
    const bool is_party =
        std::ranges::count(trial.what_if->workload().parties, profile->set, &Workload::Party::set) > 0;
    if (is_party &&
        (all.size() == before || (!is_healthy(*profile) && all.size() < before + most_sets_tried)))
      try_what_fits(all.emplace_back(trial), *profile);
  }
  if (all.size() == before) all.emplace_back(trial).predictions.push_back(trial.what_if->predict({}));
}

// The party that a change names, or else the one that explain is about.
const JobSet* focus_of(const TrialPredictions& trial, std::span<const Change> changes) {
  const std::vector<Workload::Party>& parties = trial.what_if->workload().parties;
  for (const Change& change : changes) {
    for (const Workload::Party& party : parties) {
      if (change.takes_name() && party.set->name == change.subject) return party.set;
    }
  }
  if (parties.size() > 1 && !parties[1].is_other_work) {
    for (const PathProfile* profile : profiles_of(*trial.numbers.report)) {
      if (std::ranges::count(parties, profile->set, &Workload::Party::set) > 0) return profile->set;
    }
  }
  return parties.empty() ? nullptr : parties.front().set;
}

void require_subject(const Change& change, std::span<const TrialPredictions> trials) {
  std::set<std::string> names;
  for (const TrialPredictions& trial : trials) {
    const Analysis& analysis = *trial.numbers.report->analysis;
    const Workload& workload = trial.what_if->workload();
    if (workload.parties.empty() || std::ranges::count(works_named(analysis, workload, change), true) > 0)
      return;
    for (const Workload::Party& party : workload.parties) names.insert(party.set->name);
  }
  if (change.takes_pattern())
    throw InputError(fmt::format(
        "--change {}: no kernel of the jobs has such a name; `gpuwait summary` lists them", change.text));
  names.erase("");
  throw InputError(fmt::format("--change {}: no task, range or process of that name has GPU work; {}",
                               change.text, suggest(change.subject, {names.begin(), names.end()})));
}

}  // namespace

std::vector<TrialPredictions> predict_trials(std::span<const Report> reports,
                                             const std::vector<Change>& changes, const SurveyFacts& survey) {
  std::vector<TrialPredictions> trials;
  for (const Numbering& numbers : number_reports(reports)) {
    for (const std::optional<TrialId> trial : shared_trials(numbers.report->trace()))
      trials.push_back({numbers, std::make_shared<WhatIf>(*numbers.report->analysis, trial, survey), nullptr,
                        changes.empty()});
  }
  for (const Change& change : changes) {
    if (change.takes_name() || change.takes_pattern()) require_subject(change, trials);
  }
  std::vector<TrialPredictions> all;
  for (TrialPredictions& trial : trials) {
    if (changes.empty()) {
      append_what_fits(trial, all);
    } else {
      trial.focus = focus_of(trial, changes);
      all.emplace_back(trial).predictions.push_back(trial.what_if->predict(changes));
    }
  }
  return all;
}

}  // namespace gpuwait
