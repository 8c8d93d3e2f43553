#include "reports/explain/explanation_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "reports/answer/answer.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/remedies.hpp"
#include "reports/warnings.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string percent(Nanos part, Nanos whole) {
  return whole == Nanos{} ? "-" : fmt::format("{:.1f}%", 100 * (std::chrono::duration<double>(part) / whole));
}

std::string op_phrase(const Explanation& explanation, const Op& op) {
  const Trace& trace = explanation.trace();
  return fmt::format("{} (op {})", readable_label(trace, op), explanation.numbers().of(trace.ops.id_of(op)));
}

Section worst_section(const Explanation& explanation) {
  Section section{.indent = {2, 4}};
  if (!explanation.diagnosis().worst.empty()) section.heading = "The longest single waits:";
  for (const Instance& worst : explanation.diagnosis().worst) {
    std::string text =
        fmt::format("{} at {:.6f} s: {}", format_time(worst.wait.when.length()),
                    std::chrono::duration<double>(worst.wait.when.start.time_since_epoch()).count(),
                    op_phrase(explanation, *worst.op));
    const std::vector<Instance> chain = chain_of(explanation.waits(), worst);
    for (std::size_t i = 0; i < chain.size(); ++i) {
      // Of a long chain, the first three links and the root.
      if (i == 3 && chain.size() > 4) {
        text += fmt::format(" <- ({} more)", chain.size() - 4);
        i = chain.size() - 1;
      }
      const Instance& link = chain[i];
      text += fmt::format(" <- {}", name_of(link.wait.cause));
      if (link.wait.blocker != nullptr) text += " <- " + op_phrase(explanation, *link.wait.blocker);
    }
    section.paragraphs.push_back(text);
  }
  return section;
}

Section host_gaps_section(const std::vector<Finding>& gaps) {
  if (gaps.empty()) return {};
  TextTable table{.header = {"cause", "in all", "longest", "ops"}};
  for (const Finding& gap : gaps) {
    table.rows.push_back({std::string(name_of(gap.worst.wait.cause)), format_time(gap.total),
                          format_time(gap.longest), format_count(gap.ops)});
  }
  return {.paragraphs = {"Not ranked: the host's time before launches that belong to no job. "
                         "--range NAME makes requests jobs."},
          .tables = {table}};
}

}  // namespace

std::vector<Statement> finding_lines(const Explanation& explanation) {
  const Diagnosis& diagnosis = explanation.diagnosis();
  std::vector<Statement> lines;
  if (diagnosis.findings.empty() && diagnosis.slow.empty()) lines.push_back({explanation.top_finding()});
  for (const Finding& finding : diagnosis.findings) {
    const std::string remedy = explanation.remedy(finding);
    std::string advice = "Try: " + remedy + '.';
    if (remedy.empty() || std::ranges::count(lines, advice, &Statement::advice) > 0) advice.clear();
    lines.push_back({fmt::format("{}. {}", lines.size() + 1, explanation.sentence(finding)), advice});
  }
  const std::optional<Instance>& queued = diagnosis.longest_in_queue;
  if (diagnosis.findings.empty() && queued) {
    lines.push_back({fmt::format(
        "Waits for earlier work of the same stream are not ranked. The longest: {} for {}, stream_order, {}.",
        op_phrase(explanation, *queued->op), format_time(queued->wait.when.length()),
        cause_phrase(explanation.analysis(), *queued))});
  }
  for (const SlowOps& slow : diagnosis.slow) lines.push_back({explanation.sentence(slow)});
  return lines;
}

TextTable cause_table(const Diagnosis& diagnosis) {
  std::vector<std::size_t> order(diagnosis.causes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t cause) { return diagnosis.causes.at(cause).at_head; });
  Nanos all{};
  for (const CauseTotal& total : diagnosis.causes) all += total.at_head;
  TextTable table{.header = {"cause", "at the head of a stream", "share", "in all", "ops"}};
  for (const std::size_t cause : order) {
    const CauseTotal& total = diagnosis.causes.at(cause);
    if (total.ops == 0) continue;
    table.rows.push_back({std::string(cause_names.at(cause)), format_time(total.at_head),
                          percent(total.at_head, all), format_time(total.in_all), format_count(total.ops)});
  }
  return table;
}

std::string unexplained_line(const Diagnosis& diagnosis) {
  return fmt::format("Unexplained: {} of the {} that ops were queued at the head of their streams.",
                     percent(diagnosis.unexplained, diagnosis.queued_at_head),
                     format_time(diagnosis.queued_at_head));
}

std::vector<Section> wait_sections(const Explanation& explanation) {
  const Report& report = *explanation.numbers().report;
  const Diagnosis& diagnosis = explanation.diagnosis();
  if (diagnosis.ops == 0)
    return {{.paragraphs = {report.path + ": no measured op is selected."}, .indent = {0, 0}}};
  std::vector<std::string> source = warnings_of(report);
  source.insert(source.begin(), fmt::format("{}: {}.", report.path, counted(diagnosis.ops, "op")));
  std::vector<Section> sections{{.statements = finding_lines(explanation), .indent = {0, 3}},
                                {.paragraphs = source}};
  if (const TextTable causes = cause_table(diagnosis); !causes.rows.empty()) {
    sections.push_back({.tables = {causes}});
    sections.push_back({.paragraphs = {unexplained_line(diagnosis)}});
  }
  sections.push_back(worst_section(explanation));
  sections.push_back(host_gaps_section(diagnosis.host_gaps));
  return sections;
}

// The wait may be the question in a trace that is all one job, or where the job's path is mostly waits that
// would gain nothing, or where pages fault.
bool tells_top_finding(const Explanation& explanation, const PathProfile& profile) {
  const bool is_one_job = profile.set->source == JobSet::Source::whole_trace || profile.jobs == 1;
  const bool may_matter =
      is_one_job || profile.compute < profile.job_time / 2 || !explanation.trace().page_faults.empty();
  if (!is_healthy(profile) || !may_matter || explanation.diagnosis().findings.empty()) return false;
  const Finding& top = explanation.diagnosis().findings.front();
  return is_one_job ? top.worst.wait.blocker != nullptr || top.total > profile.job_time / 4
                    : top.total > profile.job_time * profile.jobs / 4 && top.ops > profile.jobs / 2;
}

std::vector<Section> explanation_sections(const Explanation& explanation, std::size_t lines) {
  const Selection& selection = explanation.selection();
  const std::vector<const PathProfile*> profiles = explanation.profiles();
  if (profiles.empty()) return wait_sections(explanation);
  // Whoever asks for more gets it, however long it is.
  if (selection.with_tables || selection.top > default_top) lines = 40 * selection.top;
  JobsAnswer answer = answer_for(*explanation.numbers().report, profiles, selection.top, lines);
  if (!selection.with_tables) {
    if (tells_top_finding(explanation, *profiles.front()))
      answer.finding.paragraphs = {"Within it, " + explanation.top_finding()};
    return answer.sections();
  }
  answer.warnings = {};  // they come with the waits
  std::vector<Section> sections = answer.sections();
  sections.push_back({.heading = "Why single ops waited:"});
  std::ranges::move(wait_sections(explanation), std::back_inserter(sections));
  return sections;
}

}  // namespace gpuwait
