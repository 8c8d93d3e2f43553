#include "analysis/gate/blame.hpp"

#include <algorithm>
#include <map>

#include "analysis/gate/samples.hpp"

namespace gpuwait {
namespace {

struct Charge {
  double time = 0;
  const Analysis* analysis = nullptr;
  Instance longest;
};
// By cause, then by blocker.
using Charges = std::map<std::string_view, std::map<std::string, Charge>>;

// A job's ops wait at the same time, so each moment is charged once: to its work if any executes, else to the
// earliest op that waits. Behind earlier work of its stream, an op waits for whatever holds that work.
void charge_sample(Charges& charges, const Observation& run, const Sample& sample) {
  const Interval span{*sample.end - sample.value, *sample.end};
  std::vector<Interval> stretches;
  for (const Op* op : sample.ops) {
    stretches.push_back(op->ran);
    for (const Wait& wait : run.waits().of(*op)) {
      if (wait.phase != Phase::running) continue;
      stretches.back().end = wait.when.start;
      stretches.push_back({wait.when.end, op->ran.end});
    }
  }
  const TimeSet executing(std::move(stretches));
  Nanos charged = executing.length_in(span);
  charges[own_work][""].time += static_cast<double>(charged.count());

  Ledger ledger(span);
  for (const Op* op : sample.ops) {
    for (const Wait& wait : run.waits().of(*op)) {
      Nanos time{};
      for (const Interval& part : ledger.open_parts(wait.when))
        time += part.length() - executing.length_in(part);
      if (time == Nanos{}) continue;
      ledger.charge(wait);
      charged += time;
      Instance held{op, wait};
      if (wait.cause == Cause::stream_order && wait.root != wait.cause)
        held = chain_of(run.waits(), held).back();
      const Op* blocker = held.wait.blocker;
      Charge& charge =
          charges[name_of(held.wait.cause)][blocker == nullptr ? "" : label_of(run.trace(), *blocker)];
      charge.time += static_cast<double>(time.count());
      if (charge.analysis == nullptr || held.wait.when.length() > charge.longest.wait.when.length())
        charge = {charge.time, &run.analysis(), held};
    }
  }
  charges[uncovered][""].time += static_cast<double>((span.length() - charged).count());
}

Charges charges_of(const Criterion& criterion, RunSet run_set) {
  const Band band = band_of(samples_of(run_set, criterion), std::get<MetricMeasure>(criterion.measure).stat);
  Charges charges;
  double samples = 0;
  for (const Observation& run : run_set) {
    for_each_sample(run, criterion, [&](const Sample& sample) {
      if (!sample.end || sample.value < band.first || sample.value > band.second) return;
      ++samples;
      if (sample.value > Nanos{}) charge_sample(charges, run, sample);
    });
  }
  for (auto& [cause, blockers] : charges) {
    for (auto& [blocker, charge] : blockers) charge.time /= samples;
  }
  return charges;
}

}  // namespace

Band band_of(const Runs& runs, Stat stat) {
  std::vector<Nanos> all;
  for (const std::vector<Nanos>& run : runs) all.insert(all.end(), run.begin(), run.end());
  if (all.empty()) return {};
  std::ranges::sort(all);
  if (stat == Stat::mean) return {all.front(), all.back()};
  if (stat == Stat::min) return {all.front(), all.front()};
  const std::int64_t middle = thousandths_of(stat).value_or(1000);
  const std::int64_t reach = std::min<std::int64_t>((1000 - middle) / 2, 100);
  return {all[rank_of(std::ssize(all), middle - reach) - 1],
          all[rank_of(std::ssize(all), middle + reach) - 1]};
}

std::vector<CausePart> blame(const Criterion& criterion, RunSet checked, RunSet baseline) {
  if (!is_sampled(criterion)) return {};
  Charges before = charges_of(criterion.in_baseline(), baseline);
  Charges after = charges_of(criterion, checked);
  for (const auto& [cause, blockers] : before) after[cause];

  std::vector<CausePart> parts;
  for (const auto& [cause, blockers] : after) {
    CausePart part{.cause = cause};
    for (const auto& [blocker, charge] : before[cause]) part.before += charge.time;
    std::optional<double> most;
    for (const auto& [blocker, charge] : blockers) {
      part.after += charge.time;
      const double growth = charge.time - before[cause][blocker].time;
      if (most && growth <= *most) continue;
      most = growth;
      std::tie(part.blocker, part.analysis, part.example) =
          std::tie(blocker, charge.analysis, charge.longest);
    }
    if (part.before > 0 || part.after > 0) parts.push_back(part);
  }
  std::ranges::stable_sort(parts, std::greater{}, &CausePart::growth);
  return parts;
}

}  // namespace gpuwait
