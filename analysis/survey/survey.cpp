#include "analysis/survey/survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace gpuwait {
namespace {

// A host thread is sometimes late, which spoils a round.
constexpr double nearly_always = 0.9;
constexpr double nearly_never = 0.1;
constexpr std::int64_t fewest_rounds = 10;

std::optional<double> share_of(const Summary& summary, const char* kept, const char* violated) {
  const bool inverse = summary.figures.contains(violated);
  const auto found = summary.figures.find(inverse ? violated : kept);
  if (found == summary.figures.end() || found->second.samples < fewest_rounds) return std::nullopt;
  return inverse ? 1 - found->second.estimate.value : found->second.estimate.value;
}

}  // namespace

std::string_view name_of(FactUnit unit) {
  constexpr std::array names{"", "ns", "levels", "kernels", "channels", "SMs", "pairs"};
  return names.at(static_cast<std::size_t>(unit));
}

std::string_view name_of(RuleVerdict verdict) {
  if (verdict == RuleVerdict::undecided) return "undecided";
  return verdict == RuleVerdict::confirmed ? "confirmed" : "refuted";
}

std::optional<std::string> flaw_of(const Trace& trace, const Summary& summary) {
  if (trace.provenance.partial) return "The run broke: " + *trace.provenance.partial + '.';
  for (const Point& point : trace.points) {
    if (point.skipped) return "Skipped: " + *point.skipped + '.';
  }
  if (!summary.interference.empty()) return "Something else used the GPU meanwhile.";
  return std::nullopt;
}

std::optional<RuleFinding> rule_of(const Trace& trace, const Summary& summary) {
  const auto tests = [](const Figure& figure) { return figure.name == "test" || figure.name == "violated"; };
  if (std::ranges::none_of(trace.question.figures, tests)) return std::nullopt;
  RuleFinding finding{.rule = trace.provenance.scenario.value().name,
                      .claim = trace.question.text,
                      .test = share_of(summary, "test", "violated"),
                      .control = share_of(summary, "control", "control_violated")};
  std::vector<std::string> evidence = summary.answers;
  if (const auto flaw = flaw_of(trace, summary)) {
    evidence.push_back(*flaw);
  } else if (!finding.test || !finding.control) {
    evidence.emplace_back("Too few rounds were measured.");
  } else if (*finding.control > nearly_never) {
    evidence.emplace_back("The control did not come out the other way.");
  } else if (*finding.test >= nearly_always) {
    finding.verdict = RuleVerdict::confirmed;
  } else if (*finding.test <= nearly_never) {
    finding.verdict = RuleVerdict::refuted;
  } else {
    evidence.emplace_back("The rounds disagree.");
  }
  finding.evidence = fmt::format("{}", fmt::join(evidence, " "));
  return finding;
}

}  // namespace gpuwait
