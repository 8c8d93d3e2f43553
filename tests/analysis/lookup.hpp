#pragma once

#include <optional>
#include <string>

#include "analysis/metrics/summary.hpp"
#include "tests/support/summary_of.hpp"

namespace gpuwait::test {

inline constexpr auto absent = std::nullopt;

// Picks rows as a reader of summary.csv would. With nothing set: the device's row in the last trial.
struct Whose {
  std::optional<std::string> task;
  std::optional<std::string> step;
  std::optional<std::uint32_t> copy;
  std::optional<std::string> process;
  std::optional<std::string> kernel;
};

inline std::optional<SummaryRow> row_of(const Trace& trace, Metric metric, Stat stat,
                                        const Whose& whose = {}) {
  std::optional<SummaryRow> found;
  for (const SummaryRow& row : summary_of(trace).rows) {
    const RowOwner& owner = row.owner;
    std::optional<std::string> process;
    if (owner.process && !owner.task) process = trace.processes[*owner.process].name;
    const bool last_trial = !owner.trial || index_of(*owner.trial) + 1 == trace.trials.size();
    if (last_trial && row.metric == metric && row.stat == stat && owner.task == whose.task &&
        owner.step == whose.step && owner.copy == whose.copy && process == whose.process &&
        owner.kernel == whose.kernel) {
      found = row;
    }
  }
  return found;
}

inline std::optional<double> value_of(const Trace& trace, Metric metric, const Whose& whose = {}) {
  const std::optional<SummaryRow> row = row_of(trace, metric, Stat::value, whose);
  return row ? std::optional(row->estimate.value) : std::nullopt;
}

// In microseconds.
inline std::optional<double> micros_of(const Trace& trace, Metric metric, Stat stat,
                                       const Whose& whose = {}) {
  const std::optional<SummaryRow> row = row_of(trace, metric, stat, whose);
  return row ? std::optional(row->estimate.value / 1000) : std::nullopt;
}

}  // namespace gpuwait::test
