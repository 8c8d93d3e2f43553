#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/answers.hpp"
#include "analysis/interference.hpp"
#include "analysis/overload.hpp"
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
  FigureReadings figures;
  std::vector<std::string> answers;

  bool operator==(const Summary&) const = default;
};

// A pure function, in O(n log n) for n ops.
Summary summarize(const Trace& trace);

// With no trial: the rows of a trace that has none.
std::span<const SummaryRow> rows_of(const Summary& summary, std::optional<TrialId> trial);

// The row of exactly this owner, or null.
const SummaryRow* find_row(const Summary& summary, const RowOwner& owner, Metric metric, Stat stat);

}  // namespace gpuwait
