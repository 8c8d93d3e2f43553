#include "analysis/replay/forecasts.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/replay/kernel_times.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_ops_forecast = 50'000;
// Shorter blocks than this spend a notable part of their time on being placed.
constexpr Nanos shortest_block = std::chrono::microseconds(50);
constexpr double usual_split = 10;

// A task's name, or enough of the kernel's own to tell it from the trace's other names.
std::string pattern_for(const Trace& trace, const Op& op) {
  if (op.task) return trace.tasks[*op.task].name;
  constexpr std::size_t short_enough = 16;
  const std::string& name = trace.names[op.name];
  const std::size_t end = std::min(name.find_first_of("<(", 1), name.size());
  const std::size_t start = name.find_last_of(" :", end - 1) + 1;
  if (start >= end) return name;
  for (std::size_t cut = name.find('_', start + short_enough); cut < end; cut = name.find('_', cut + 1)) {
    std::string part = name.substr(start, cut - start);
    if (std::ranges::count_if(
            trace.names, [&](const std::string& each) { return each.find(part) != std::string::npos; }) == 1)
      return part;
  }
  return name.substr(start, end - start);
}

std::vector<std::vector<Change>> changes_for_contention(const Analysis& analysis, const JobSet& set,
                                                        const Segment& longest) {
  const Trace& trace = analysis.trace();
  const Change alone{.kind = Change::Kind::alone, .subject = set.name};
  if (longest.op == nullptr || longest.blocker == nullptr) return {{alone}};
  const Op& blocker = *longest.blocker;
  const auto owner_of = [&](const Op& op) {
    return std::pair(op.task, analysis.thread_groups().group_of(thread_of(trace, op)));
  };
  if (owner_of(blocker) == owner_of(*longest.op)) return {{{.reason = Reason::contention}}};
  if (!runs_on_sms(blocker) || !runs_on_sms(*longest.op)) return {{alone}};

  const Change priority{.kind = Change::Kind::priority, .subject = set.name, .amount = Change::high_priority};
  const Change sms{.kind = Change::Kind::sms, .subject = set.name, .amount = 8};
  const double block = std::chrono::duration<double>(blocker.ran.length()) / shortest_block /
                       footprint_of(trace, blocker).value_or(Footprint{}).waves;
  const Change split{.kind = Change::Kind::split,
                     .subject = pattern_for(trace, blocker),
                     .amount = std::min(std::floor(block), usual_split)};
  std::vector<std::vector<Change>> changes{{priority}};
  const bool is_sliced =
      sliced_context_of(analysis.index(), blocker) != sliced_context_of(analysis.index(), *longest.op);
  if (is_sliced) changes.insert(changes.end(), {{}, {priority}});
  if (split.amount >= 2) changes.insert(changes.end(), {{split}, {priority, split}});
  changes.push_back({sms});
  for (std::size_t i = 1; is_sliced && i < changes.size(); ++i)
    changes[i].insert(changes[i].begin(), {.kind = Change::Kind::mps});
  changes.push_back({alone});
  return changes;
}

}  // namespace

std::vector<std::vector<Change>> changes_for(const Analysis& analysis, const PathProfile& profile,
                                             const Bottleneck& bottleneck) {
  switch (bottleneck.reason) {
    case Reason::contention:
      return changes_for_contention(analysis, *profile.set, bottleneck.longest);
    case Reason::launch_bound:
      if (std::ranges::count(profile.bottlenecks, Reason::sync, &Bottleneck::reason) == 0)
        return {{{.kind = Change::Kind::graph}}};
      return {{{.kind = Change::Kind::graph}}, {{.kind = Change::Kind::graph}, {.reason = Reason::sync}}};
    case Reason::pageable:
      return {{{.kind = Change::Kind::pinned}}};
    case Reason::profiler:
    case Reason::unknown:
      return {};
    default:
      return {{{.reason = bottleneck.reason}}};
  }
}

const Forecasts::Forecast& Forecasts::of(const PathProfile& profile, const Bottleneck& bottleneck) {
  const JobSet& set = *profile.set;
  const auto [entry, is_new] = forecasts_.try_emplace({&set, bottleneck.reason});
  Forecast& forecast = entry->second;
  if (!is_new) return forecast;
  for (std::vector<Change>& changes : changes_for(analysis_, profile, bottleneck)) {
    if (changes.front().kind == Change::Kind::without || changes.front().kind == Change::Kind::alone)
      continue;
    WhatIf& what_if =
        trials_.try_emplace(set.trial, analysis_, set.trial, SurveyFacts{}, most_ops_forecast).first->second;
    if (Prediction prediction = what_if.predict(std::move(changes)); prediction.of(set) != nullptr)
      forecast.tried.push_back(std::move(prediction));
  }
  const auto gain = [&](const Prediction& each) { return each.of(set)->mean().gain(); };
  if (forecast.tried.empty()) return forecast;
  const double most = gain(std::ranges::max(forecast.tried, {}, gain));
  const auto best = std::ranges::find_if(forecast.tried, [&](const Prediction& each) {
    return gain(each) >= std::max(0.75 * most, least_predicted_gain);
  });
  if (best != forecast.tried.end()) forecast.best = &*best;
  return forecast;
}

}  // namespace gpuwait
