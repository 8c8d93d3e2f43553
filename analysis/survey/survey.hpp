#pragma once

// Reads the traces of the survey's experiments, which are the scenarios in scenarios/survey/.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/metrics/summary.hpp"

namespace gpuwait {

enum class FactUnit : std::uint8_t { none, nanoseconds, levels, kernels, channels, sms, pairs };

std::string_view name_of(FactUnit unit);

// A line of the data sheet.
struct Fact {
  std::string name;
  std::optional<double> value;  // absent if it is only words, or could not be measured
  FactUnit unit = FactUnit::none;
  std::string evidence;
};

enum class RuleVerdict : std::uint8_t { confirmed, refuted, undecided };

std::string_view name_of(RuleVerdict verdict);

struct RuleFinding {
  std::string rule;
  std::string claim;
  RuleVerdict verdict = RuleVerdict::undecided;
  std::optional<double> test;  // shares of rounds
  std::optional<double> control;
  std::string evidence;
};

// Whether the experiment's facts are read from what only CUPTI records, such as a kernel's channel.
bool facts_need_cupti(std::string_view experiment);

// Empty for an experiment that tests a rule.
std::vector<Fact> facts_of(const Analysis& analysis);

// An experiment tests a rule if it has the figures `test` and `control`: the shares of rounds that came out
// as the rule says, in a set-up where it applies and in one that must come out the other way. Unless the
// control did, the experiment has not shown that it can tell the difference. A rule that says "never" has
// `violated` and `control_violated` instead, which count the other rounds.
std::optional<RuleFinding> rule_of(const Trace& trace, const Summary& summary);

// Why an experiment's figures cannot be trusted, if they cannot.
std::optional<std::string> flaw_of(const Trace& trace, const Summary& summary);

}  // namespace gpuwait
