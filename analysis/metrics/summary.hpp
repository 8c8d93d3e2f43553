#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/device/interference.hpp"
#include "analysis/device/slices.hpp"
#include "analysis/metrics/answers.hpp"
#include "analysis/metrics/latency.hpp"
#include "analysis/metrics/overload.hpp"
#include "analysis/metrics/range_latency.hpp"
#include "analysis/metrics/summary_row.hpp"
#include "analysis/metrics/verdict.hpp"

namespace gpuwait {

// What warnings and explanations need to know of a trace. Its ids are those of that trace.
struct Outline {
  std::vector<Slicing> slicings;
  std::vector<Overload> overloads;
  std::vector<Interference> interference;
  std::vector<RangeLatency> ranges;  // those asked for that the trace has, or else the detected jobs

  bool operator==(const Outline&) const = default;
};

// That, and every figure that is reported about the trace.
struct Summary : Outline {
  std::vector<SummaryRow> rows;  // in the order of their trial; those of `kernels` are not among them
  std::vector<KernelGroup> kernels;
  std::vector<Verdict> verdicts;
  FigureReadings figures;
  std::vector<std::string> answers;

  bool operator==(const Summary&) const = default;
};

// Analysis keeps what these return. They take O(n log n) for n ops.
Outline outline_of(const Analysis& analysis);
Summary summarize(const Analysis& analysis);

// With no trial: the rows of a trace that has none.
std::span<const SummaryRow> rows_of(const Summary& summary, std::optional<TrialId> trial);

// The row of exactly this owner, or null.
const SummaryRow* find_row(std::span<const SummaryRow> rows, const RowOwner& owner, Metric metric, Stat stat);
inline const SummaryRow* find_row(const Summary& summary, const RowOwner& owner, Metric metric, Stat stat) {
  return find_row(rows_of(summary, owner.trial), owner, metric, stat);
}

// The kernels' rows too, which last only as long as the visit.
void for_each_row(const Analysis& analysis, const std::function<void(const SummaryRow&)>& visit);

}  // namespace gpuwait
