#include "reports/answer/forecast_wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "analysis/replay/forecasts.hpp"
#include "reports/document/wording.hpp"
#include "reports/whatif/prediction_wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string advice_for(const Change& change, Framework framework) {
  if (change.kind == Change::Kind::mps) return "MPS for all the processes";
  if (change.kind == Change::Kind::split)
    return fmt::format("blocks {} times shorter in the other work", change.amount);
  if (change.kind == Change::Kind::sms)
    return fmt::format("{} SMs of its own, in a green context", change.amount);
  if (change.amount == Change::low_priority) return "a lower one for the other work";
  return fmt::format("a stream of higher priority for this work: {}", priority_in(framework));
}

// The waits that the replay's model of the SMs and of time slices decides.
bool is_judged(const Bottleneck& bottleneck) {
  const std::optional<Cause> cause = bottleneck.longest.cause;
  return cause == Cause::sm_full || cause == Cause::dispatch_order || cause == Cause::outranked ||
         cause == Cause::time_slice;
}

const Forecasts::Forecast* forecast_of(const Analysis& analysis, const PathProfile& profile,
                                       const Bottleneck& bottleneck) {
  if (bottleneck.reason == Reason::contention && !is_judged(bottleneck)) return nullptr;
  const Forecasts::Forecast& forecast = analysis.forecasts().of(profile, bottleneck);
  return forecast.tried.empty() ? nullptr : &forecast;
}

}  // namespace

std::optional<std::string> predicted_remedy(const Analysis& analysis, const PathProfile& profile,
                                            const Bottleneck& bottleneck) {
  const Forecasts::Forecast* forecast =
      bottleneck.reason == Reason::contention ? forecast_of(analysis, profile, bottleneck) : nullptr;
  if (forecast == nullptr) return std::nullopt;
  if (forecast->best == nullptr) return "";
  std::vector<std::string> parts;
  parts.reserve(forecast->best->changes.size());
  for (const Change& change : forecast->best->changes)
    parts.push_back(advice_for(change, framework_of(analysis.trace())));
  std::string advice = joined(parts, ", and ");
  if (has_change(forecast->best->changes, Change::Kind::mps)) return advice + " (gpuwait run mps)";
  if (has_change(forecast->best->changes, Change::Kind::sms))
    return advice + " (gpuwait run green-partition)";
  if (!has_change(forecast->best->changes, Change::Kind::split)) return advice;
  // Not every kernel can be split. One of a single wave can leave SMs free by a smaller grid.
  const bool own_sms_help = std::ranges::any_of(forecast->tried, [&](const Prediction& each) {
    return has_change(each.changes, Change::Kind::sms) &&
           each.of(*profile.set)->mean().gain() >= forecast->best->of(*profile.set)->mean().gain();
  });
  if (!own_sms_help) return advice + " (gpuwait run grid-stride)";
  const bool is_one_wave =
      footprint_of(analysis.trace(), *bottleneck.longest.blocker).value_or(Footprint{}).waves == 1;
  return advice + (is_one_wave
                       ? " (gpuwait run grid-stride); or leave a few SMs free (gpuwait run full-gpu)"
                       : " (gpuwait run grid-stride); or SMs of its own (gpuwait run green-partition)");
}

bool is_predicted_useless(const Analysis& analysis, const PathProfile& profile,
                          const Bottleneck& bottleneck) {
  const Forecasts::Forecast* forecast = forecast_of(analysis, profile, bottleneck);
  return forecast != nullptr && forecast->best == nullptr;
}

bool needs_syncs_gone(const Analysis& analysis, const PathProfile& profile, const Bottleneck& bottleneck) {
  const Forecasts::Forecast* forecast = forecast_of(analysis, profile, bottleneck);
  return forecast != nullptr && forecast->best != nullptr &&
         is_without(forecast->best->changes, Reason::sync);
}

std::string outlook_sentences(const Analysis& analysis, const PathProfile& profile,
                              const Bottleneck& bottleneck) {
  const Nanos bound = profile.job_time - bottleneck.gain;
  std::string at_best = fmt::format("At best, it would take {}.", format_time(bound));
  const Forecasts::Forecast* forecast = forecast_of(analysis, profile, bottleneck);
  if (forecast == nullptr) return at_best;
  if (forecast->best == nullptr) {
    if (bottleneck.reason == Reason::contention)
      return at_best + " No change of priority, blocks or SMs is predicted to help.";
    return fmt::format("{} {} is predicted to gain nothing.", at_best,
                       bottleneck.reason == Reason::pageable ? "Pinning" : "A graph");
  }
  // A large trace is predicted from its first jobs.
  Outlook::Figure figure = forecast->best->of(*profile.set)->mean();
  const double scale = std::chrono::duration<double>(profile.job_time) / std::max(figure.measured, Nanos(1));
  for (Nanos* time : {&figure.predicted, &figure.low, &figure.high})
    *time = std::chrono::duration_cast<Nanos>(*time * scale);
  std::string with;
  if (bottleneck.reason != Reason::contention)
    with = bottleneck.reason == Reason::pageable ? " when pinned" : " with a graph";
  if (is_without(forecast->best->changes, Reason::sync)) with += " and no syncs";
  std::string others;
  if (const Outlook* other = forecast->best->worst_off(*profile.set);
      other != nullptr && (with.empty() || other->mean().gain() < -least_predicted_gain))
    others = fmt::format(
        ", while {} takes {}",
        other->party->is_other_work ? "the other work" : party_title(analysis.trace(), *other->party),
        gain_text(other->mean()));
  // A remedy can also shorten other waits, and so do better than this bottleneck's own gain.
  return fmt::format("{}Predicted{}: {}{}.", figure.predicted < bound ? "" : at_best + ' ', with,
                     predicted_text(figure), others);
}

}  // namespace gpuwait
