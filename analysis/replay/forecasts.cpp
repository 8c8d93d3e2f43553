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

// Shorter blocks in the blocker. A grid that leaves SMs free would also get faster by them, which is another
// remedy, and so would the set's own kernels if they have its name.
std::optional<Change> split_for(const Trace& trace, const Op& waiting, const Op& blocker, const JobSet& set) {
  const std::optional<Footprint> footprint = footprint_of(trace, blocker);
  if (!footprint ||
      footprint->resident < footprint->block.per_sm * sms_of(trace, trace.streams[blocker.stream]))
    return std::nullopt;
  const double most = std::chrono::duration<double>(blocker.ran.length()) / shortest_block / footprint->waves;
  Change split{.kind = Change::Kind::split,
               .subject = pattern_for(trace, blocker),
               .amount = std::min(std::floor(most), usual_split)};
  const auto has_that_name = [&](const Op* op) {
    return !op->task && trace.names[op->name].find(split.subject) != std::string::npos;
  };
  if (split.amount < 2 || has_that_name(&waiting) || std::ranges::any_of(set.jobs.back().ops, has_that_name))
    return std::nullopt;
  return split;
}

std::vector<std::vector<Change>> changes_for_contention(const Analysis& analysis, const JobSet& set,
                                                        const Segment& longest) {
  const Trace& trace = analysis.trace();
  const Change alone{.kind = Change::Kind::alone, .subject = set.name};
  const Change mps{.kind = Change::Kind::mps};
  const Change gone{.reason = Reason::contention};
  if (longest.op == nullptr || longest.blocker == nullptr) return {{gone}};
  const Op& blocker = *longest.blocker;
  const bool is_sliced =
      sliced_context_of(analysis.index(), blocker) != sliced_context_of(analysis.index(), *longest.op);
  // What waits behind its own kind gains nothing by a privilege that all of it gets.
  const auto owner_of = [&](const Op& op) {
    return std::pair(op.task, analysis.thread_groups().group_of(thread_of(trace, op)));
  };
  const bool is_own = owner_of(blocker) == owner_of(*longest.op) ||
                      (blocker.task && trace.tasks[*blocker.task].name == set.name) ||
                      std::ranges::any_of(set.jobs, [&](const TimedJob& job) {
                        return std::ranges::count(job.ops, &blocker) > 0;
                      });
  if (is_own && is_sliced) return {{mps}, {gone}};
  if (is_own) return {{gone}};
  if (!runs_on_sms(blocker) || !runs_on_sms(*longest.op)) return {{alone}};

  const Change priority{.kind = Change::Kind::priority, .subject = set.name, .amount = Change::high_priority};
  std::vector<std::vector<Change>> changes{{priority}};
  if (is_sliced) changes.insert(changes.end(), {{}, {priority}});
  if (blocker.task && trace.priority_of(blocker) <= Change::high_priority)
    changes.push_back(
        {priority, {Change::Kind::priority, trace.tasks[*blocker.task].name, Change::low_priority}});
  if (const std::optional<Change> split = split_for(trace, *longest.op, blocker, set))
    changes.insert(changes.end(), {{*split}, {priority, *split}});
  changes.push_back({{.kind = Change::Kind::sms, .subject = set.name, .amount = 8}});
  for (std::size_t i = 1; is_sliced && i < changes.size(); ++i) changes[i].insert(changes[i].begin(), mps);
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
