#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/answers.hpp"
#include "analysis/interference.hpp"
#include "analysis/overload.hpp"
#include "analysis/range_latency.hpp"
#include "analysis/slices.hpp"
#include "analysis/summary_row.hpp"
#include "analysis/verdict.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// Everything that is reported about a trace. Its ids are those of that trace.
struct Summary {
  std::vector<SummaryRow> rows;  // in the order of their trial
  std::vector<Slicing> slicings;
  std::vector<Overload> overloads;
  std::vector<Interference> interference;
  std::vector<Verdict> verdicts;
  std::vector<RangeLatency> ranges;  // those asked for that the trace has
  FigureReadings figures;
  std::vector<std::string> answers;

  bool operator==(const Summary&) const = default;
};

// A pure function, in O(n log n) for n ops. Each opening of one of `ranges` is taken as a job.
Summary summarize(const Trace& trace, std::span<const std::string> ranges = {});

// The part of that on which warnings and explanations rest: no rows, figures, verdicts or answers.
Summary outline(const Trace& trace, std::span<const std::string> ranges = {});

// With no trial: the rows of a trace that has none.
std::span<const SummaryRow> rows_of(const Summary& summary, std::optional<TrialId> trial);

// The row of exactly this owner, or null.
const SummaryRow* find_row(const Summary& summary, const RowOwner& owner, Metric metric, Stat stat);

}  // namespace gpuwait
