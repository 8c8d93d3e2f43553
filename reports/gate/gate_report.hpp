#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "analysis/gate/gate.hpp"
#include "reports/document/document.hpp"

namespace gpuwait {

// A judgement, and the files behind it.
struct GateReport {
  Judgement judgement;
  std::string subject;                 // the scenario's name, or the trace's path
  std::vector<std::string> traces;     // that were read, or the one that was saved
  std::vector<std::string> baselines;  // read
  int runs = 1;
  bool saved = false;
  std::vector<const Analysis*> compared;  // for `compare`: the old trace, then the new one
};

// Of a program's details: only those that changed, or all.
enum class Details : bool { changed, all };

// The first section's heading is the verdict.
std::vector<Section> check_sections(const GateReport& report, Details details);
std::vector<Section> comparison_sections(const GateReport& report, Details details);

// The comparison, with both traces' jobs, paths and timelines.
void write_comparison_page(std::ostream& out, const GateReport& report);
void write_gate_json(std::ostream& out, const GateReport& report);
void write_gate_csv(std::ostream& out, const GateReport& report);
// An undecided check is an error, so that no CI system shows it as passed.
void write_junit(std::ostream& out, const GateReport& report);

// The phrases that those reports share.

enum class Names : bool { shortened, whole };

// "step", or for jobs that have no name "an iteration" or "the whole trace".
std::string jobs_name(const Selector& selector);
// "urgent start_latency p99 at block_time=1ms".
std::string figure_phrase(const Criterion& criterion, Names names = Names::shortened);
// The same without the statistic.
std::string metric_phrase(const Criterion& criterion);
// "at most 150 µs", or "against the baseline".
std::string bound_phrase(const Criterion& criterion);

// "247 µs".
std::string time_text(double nanoseconds);
// "+247 µs".
std::string signed_time(double nanoseconds);
// "+247 µs [230, 260]".
std::string change_cell(const JudgedChange& change);

// What was measured against what, and why that decides nothing if it does not.
std::string evidence_sentence(const Check& check);
// Which causes or reasons grew, behind which blockers or at which places, and what to try.
std::vector<std::string> blame_sentences(const Check& check);

// For people: the first two paths, and how many more there are.
std::string paths_phrase(const std::vector<std::string>& paths);

}  // namespace gpuwait
