#include "reports/explain/explanation.hpp"

#include <fmt/format.h>

#include <deque>
#include <ostream>

#include "reports/answer/answer.hpp"
#include "reports/answer/forecast_wording.hpp"
#include "reports/csv/columns.hpp"
#include "reports/csv/csv_writer.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation_json.hpp"
#include "reports/explain/explanation_text.hpp"
#include "reports/explain/remedies.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::vector<bool> selected_names(const Trace& trace, const Selection& selection) {
  std::vector<bool> selected;
  for (const std::string& name : trace.names) selected.push_back(!selection.name || selection.name(name));
  return selected;
}

void refuse_overlapping_ranges(const Analysis& analysis) {
  for (const JobSet& set : analysis.jobs()) {
    if (std::ranges::any_of(set.jobs, &TimedJob::whole)) continue;
    throw InputError(fmt::format(
        R"(the ranges named "{}" overlap on their thread, so their GPU work cannot be told apart. )"
        "Without --range, explain follows the thread itself; `gpuwait summary --range` gives their lengths",
        set.name));
  }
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
          .text(name_of(reason_of(*numbers.report->analysis, op, wait)))
          .end_row();
    }
  }
}

void write_header(CsvWriter& csv) {
  for (const std::string_view column : columns::waits) csv.text(column);
  for (const std::string_view column : columns::later_waits) csv.text(column);
  csv.end_row();
}

// Several traces share the screen.
void print_as_text(std::ostream& out, const std::deque<Explanation>& explanations) {
  const Explanation& first = explanations.front();
  const bool is_short = !first.selection().with_tables && !first.profiles().empty();
  const std::size_t lines = (screen_lines - 2) / explanations.size();
  for (const Explanation& explanation : explanations) {
    if (!is_short && &explanation != &first) print_divider(out);
    if (!is_short || explanations.size() == 1) {
      print_sections(out, explanation_sections(explanation, screen_lines - 2));
    } else if (lines < 10 && !explanation.profiles().empty()) {
      const Report& report = *explanation.numbers().report;
      out << paragraph(report.path + (report.trace().provenance.partial ? " (PARTIAL): " : ": ") +
                           brief_sentence(report, *explanation.profiles().front()),
                       2);
    } else {
      out << (&explanation == &first ? "" : "\n") << paragraph(explanation.numbers().report->path + ':');
      print_sections(out, explanation_sections(explanation, std::max<std::size_t>(lines, 3) - 2));
    }
  }
  if (is_short) out << "\nMore: --top 10, --all, or gpuwait export with --html FILE or --csv DIR.\n";
}

}  // namespace

Explanation::Explanation(const Numbering& numbering, const Selection& selection)
    : numbers_(numbering),
      selection_(selection),
      names_(selected_names(numbering.report->trace(), selection)) {}

const Diagnosis& Explanation::diagnosis() const {
  if (!selection_.name && !selection_.task && !selection_.in_ranges && selection_.top == default_top)
    return analysis().diagnosis();
  if (!of_selection_)
    of_selection_ = diagnose(index(), waits(), [this](const Op& op) { return selects(op); }, selection_.top);
  return *of_selection_;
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
  const std::string phrase = cause_phrase(analysis(), finding.worst);
  text += fmt::format(
      "{}: {}{}{}{}.", PointLabels(trace()).at(finding.trial), name_of(wait.cause),
      wait.confidence == Confidence::inferred && wait.cause != Cause::unknown ? " (inferred)" : "",
      phrase.empty() ? "" : ", ", phrase);
  const std::vector<Instance> chain = chain_of(waits(), finding.worst);
  if (const auto queued = shared_stream_in(waits(), analysis().graph(), chain)) {
    text += fmt::format(" That work queued in {}, behind {}, which another stream had handed to it.",
                        shared_stream_name(trace(), *queued), readable_label(trace(), *queued->wait.blocker));
  } else if (chain.size() > 1 && wait.root != Cause::stream_order) {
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
  const std::vector<Instance> chain = chain_of(waits(), finding.worst);
  if (shared_stream_in(waits(), analysis().graph(), chain)) return std::string(shared_stream_remedy);
  for (const PathProfile& profile : analysis().paths()) {
    for (const Bottleneck& each : profile.bottlenecks) {
      const Op* op = each.longest.op;
      if (op == nullptr || each.longest.cause != finding.worst.wait.cause ||
          op->stream != finding.worst.op->stream)
        continue;
      if (std::optional<std::string> predicted = predicted_remedy(analysis(), profile, each))
        return *predicted;
    }
  }
  const Instance& root = chain.back();
  const bool is_deeper = root.wait.cause != Cause::stream_order && root.wait.cause != Cause::unknown &&
                         root.wait.cause != Cause::launch;
  return remedy_for(analysis(), is_deeper ? root : finding.worst);
}

std::vector<const PathProfile*> Explanation::profiles() const {
  return selection_.name ? std::vector<const PathProfile*>() : profiles_of(*numbers_.report, selection_.task);
}

std::string Explanation::headline() const {
  const std::vector<const PathProfile*> jobs = profiles();
  return jobs.empty() ? top_finding() : answer_headline(*numbers_.report, *jobs.front());
}

std::string Explanation::top_finding() const {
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
  for (const Numbering& numbers : number_reports(reports)) explanations.emplace_back(numbers, selection);
  const auto has_ops = [](const Explanation& each) {
    return !each.profiles().empty() || each.diagnosis().ops > 0;
  };
  if (std::ranges::none_of(explanations, has_ops)) {
    for (const Report& report : reports) refuse_overlapping_ranges(*report.analysis);
    throw InputError("no measured op is selected; `gpuwait summary` lists the tasks and kernels");
  }
  if (format == Format::json) {
    print_explanations_json(out, explanations);
    return;
  }
  if (format == Format::table) {
    print_as_text(out, explanations);
    return;
  }
  CsvWriter csv(out);
  write_header(csv);
  for (const Explanation& explanation : explanations) write_rows(csv, explanation);
}

void write_waits_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  write_header(csv);
  for (const Numbering& numbers : number_reports(reports)) write_rows(csv, Explanation(numbers, {}));
}

}  // namespace gpuwait
