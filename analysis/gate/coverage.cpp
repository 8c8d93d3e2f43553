#include "analysis/gate/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuwait {
namespace {

constexpr double most_skipped = 0.2;

Nanos time_of(RunSet run_set, const std::string& name) {
  Nanos time{};
  for (const Observation& run : run_set) {
    const Observation::OpsByName& all = run.ops_by_name(std::nullopt);
    if (const auto found = all.find(name); found != all.end()) {
      for (const Op* op : found->second) time += op->ran.length();
    }
  }
  return time;
}

}  // namespace

void require_coverage(std::vector<Check>& checks, RunSet run_set) {
  std::vector<std::pair<Nanos, Check*>> skipped;
  std::chrono::duration<double> all{};
  std::chrono::duration<double> left{};
  for (Check& check : checks) {
    const std::optional<Selector>& selector = check.criterion.selector;
    if (!selector || selector->kind != Selector::Kind::name) continue;
    const auto& measure = std::get<MetricMeasure>(check.criterion.measure);
    if (measure.metric != Metric::duration || measure.stat != Stat::p50) continue;
    const Nanos time = time_of(run_set, selector->text);
    all += time;
    if (check.outcome == Outcome::skipped) left += skipped.emplace_back(time, &check).first;
  }
  std::ranges::stable_sort(skipped, std::greater{}, &std::pair<Nanos, Check*>::first);
  for (const auto& [time, check] : skipped) {
    if (left <= most_skipped * all || time == Nanos{}) break;
    left -= time;
    check->outcome = Outcome::undecided;
    check->reason += fmt::format(
        "; with {:.0f}% of the kernels' time it cannot be skipped, unless --kernel chooses others",
        100 * (time / all));
  }
}

}  // namespace gpuwait
