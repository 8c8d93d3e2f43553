#pragma once

#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/waits/diagnosis.hpp"
#include "reports/format.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// Which ops to explain. Each part that is given must hold.
struct Selection {
  std::function<bool(const std::string&)> name;
  std::optional<std::string> task;  // "task" or "task.step"
  bool in_ranges = false;           // only the work of the ranges that the summary took as jobs
  std::size_t top = default_top;
  bool with_tables = false;  // the report goes on to every op's waits
};

// A trace's waits, and what they come to for the selected ops. The report must outlive it.
class Explanation {
 public:
  Explanation(const Numbering& numbering, const Selection& selection);
  Explanation(const Explanation&) = delete;
  Explanation& operator=(const Explanation&) = delete;
  ~Explanation() = default;

  [[nodiscard]] const Numbering& numbers() const { return numbers_; }
  [[nodiscard]] const Trace& trace() const { return numbers_.report->trace(); }
  [[nodiscard]] const Analysis& analysis() const { return *numbers_.report->analysis; }
  [[nodiscard]] const TraceIndex& index() const { return numbers_.report->analysis->index(); }
  [[nodiscard]] const Waits& waits() const { return numbers_.report->analysis->waits(); }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const Diagnosis& diagnosis() const;
  // Those of the selected jobs, the one with most to gain first. None where the question is about single ops.
  [[nodiscard]] std::vector<const PathProfile*> profiles() const;
  [[nodiscard]] bool selects(const Op& op) const;

  // Who waited, how long, for what and behind whom.
  [[nodiscard]] std::string sentence(const Finding& finding) const;
  [[nodiscard]] std::string sentence(const SlowOps& slow) const;
  // For the cause at the end of the chain, where there is one. Empty if the evidence suggests nothing.
  [[nodiscard]] std::string remedy(const Finding& finding) const;
  // The top finding with its remedy, or that nothing is held up.
  [[nodiscard]] std::string top_finding() const;
  // How long a job takes and its first bottleneck; without jobs, the top finding.
  [[nodiscard]] std::string headline() const;

 private:
  Numbering numbers_;
  Selection selection_;
  std::vector<bool> names_;                        // by NameId: selected
  mutable std::optional<Diagnosis> of_selection_;  // absent if every op is selected
};

// As a report, as JSON, or as waits.csv.
void print_explanations(std::ostream& out, std::span<const Report> reports, const Selection& selection,
                        Format format);
void write_waits_csv(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
