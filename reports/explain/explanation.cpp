#include "reports/explain/explanation.hpp"

#include <fmt/core.h>

#include <deque>
#include <ostream>

#include "reports/csv/columns.hpp"
#include "reports/csv/csv_writer.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation_json.hpp"
#include "reports/explain/explanation_text.hpp"
#include "reports/explain/remedies.hpp"
#include "text/error.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::vector<bool> selected_names(const Trace& trace, const Selection& selection) {
  std::vector<bool> selected;
  for (const std::string& name : trace.names) selected.push_back(!selection.name || selection.name(name));
  return selected;
}

void write_rows(CsvWriter& csv, const Explanation& explanation) {
  const Trace& trace = explanation.trace();
  const Numbering& numbers = explanation.numbers();
  const auto name = [&](const Op* op) -> std::string_view {
    return op == nullptr ? std::string_view() : trace.names[op->name];
  };
  for (const Op& op : trace.ops) {
    if (!explanation.selects(op)) continue;
    for (const Wait& wait : explanation.waits().of(op)) {
      csv.integer(numbers.of(trace.ops.id_of(op)))
          .text(name(&op))
          .text(trace.processes[trace.streams[op.stream].process].name)
          .integer(numbers.of(op.stream))
          .text(name_of(wait.phase))
          .text(name_of(wait.cause))
          .time(wait.when.start)
          .nanos(wait.when.length())
          .integer(wait.blocker == nullptr ? std::nullopt
                                           : std::optional(numbers.of(trace.ops.id_of(*wait.blocker))))
          .text(name(wait.blocker))
          .text(name_of(wait.root))
          .text(name(wait.root_blocker))
          .text(name_of(wait.confidence))
          .text(wait.detail)
          .text(numbers.report->path)
          .nanos(wait.at_head)
          .end_row();
    }
  }
}

void write_header(CsvWriter& csv) {
  for (const std::string_view column : columns::waits) csv.text(column);
  csv.end_row();
}

}  // namespace

Explanation::Explanation(const Numbering& numbering, const Selection& selection)
    : numbers_(numbering),
      selection_(selection),
      names_(selected_names(numbering.report->trace(), selection)) {
  if (selection.name || selection.task || selection.in_ranges || selection.top != default_top)
    of_selection_ = diagnose(index(), waits(), [this](const Op& op) { return selects(op); }, selection.top);
}

bool Explanation::selects(const Op& op) const {
  if (!names_[index_of(op.name)] || (selection_.in_ranges && waits().range_of(op) == nullptr)) return false;
  return !selection_.task || (op.task && (trace().tasks[*op.task].name == selection_.task ||
                                          label_of(trace(), op) == selection_.task));
}

std::string Explanation::sentence(const Finding& finding) const {
  const Wait& wait = finding.worst.wait;
  std::string text = fmt::format("{} waited {}", short_name(finding.victim), format_time(finding.total));
  if (finding.other_blockers > 0) {
    text += fmt::format(" behind work of {} names, at worst {}", format_count(finding.other_blockers + 1),
                        format_time(finding.longest));
  } else if (finding.ops > 1) {
    text += fmt::format(" over {} (up to {} each)", counted(finding.ops, "op"), format_time(finding.longest));
  }
  const std::string phrase = cause_phrase(index(), finding.worst);
  text += fmt::format(
      "{}: {}{}{}{}.", PointLabels(trace()).at(finding.trial), name_of(wait.cause),
      wait.confidence == Confidence::inferred && wait.cause != Cause::unknown ? " (inferred)" : "",
      phrase.empty() ? "" : ", ", phrase);
  const std::vector<Instance> chain = chain_of(waits(), finding.worst);
  if (chain.size() > 1 && wait.root != Cause::stream_order) {
    text += fmt::format(
        " At its worst, the blocker was itself held: {}{}.", name_of(wait.root),
        wait.root_blocker == nullptr ? "" : " behind " + readable_label(trace(), *wait.root_blocker));
  }
  return text;
}

std::string Explanation::sentence(const SlowOps& slow) const {
  return fmt::format(
      "{} ran slowly: for {} ({}{}) beside work such as {}, against {} alone ({}). Unless its data differ, "
      "they share SMs or bandwidth (gpuwait run second-wave, gpuwait run bandwidth).",
      readable_label(trace(), *slow.example), format_time(slow.typical), counted(slow.ops, "op"),
      PointLabels(trace()).at(index().trial_of(*slow.example)), readable_label(trace(), *slow.beside),
      format_time(slow.alone), counted(slow.ops_alone, "op"));
}

std::string Explanation::remedy(const Finding& finding) const {
  const Instance root = chain_of(waits(), finding.worst).back();
  const bool is_deeper = root.wait.cause != Cause::stream_order && root.wait.cause != Cause::unknown &&
                         root.wait.cause != Cause::launch;
  return remedy_for(trace(), is_deeper ? root : finding.worst);
}

std::string Explanation::headline() const {
  if (diagnosis().findings.empty()) {
    return diagnosis().slow.empty()
               ? fmt::format("Of {}, nothing is held up.", counted(diagnosis().ops, "op"))
               : sentence(diagnosis().slow.front());
  }
  const Finding& top = diagnosis().findings.front();
  const std::string advice = remedy(top);
  return sentence(top) + (advice.empty() ? "" : " Try: " + advice + '.');
}

void print_explanations(std::ostream& out, std::span<const Report> reports, const Selection& selection,
                        Format format) {
  std::deque<Explanation> explanations;
  std::int64_t ops = 0;
  for (const Numbering& numbers : number_reports(reports))
    ops += explanations.emplace_back(numbers, selection).diagnosis().ops;
  if (ops == 0) throw InputError("no measured op is selected; `gpuwait summary` lists the tasks and kernels");
  if (format == Format::json) {
    print_explanations_json(out, explanations);
    return;
  }
  CsvWriter csv(out);
  if (format == Format::csv) write_header(csv);
  for (const Explanation& explanation : explanations) {
    if (format == Format::csv) {
      write_rows(csv, explanation);
      continue;
    }
    if (&explanation != &explanations.front()) print_divider(out);
    print_sections(out, explanation_sections(explanation));
  }
}

void write_waits_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  write_header(csv);
  for (const Numbering& numbers : number_reports(reports)) write_rows(csv, Explanation(numbers, {}));
}

}  // namespace gpuwait
