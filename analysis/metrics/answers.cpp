#include "analysis/metrics/answers.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

namespace gpuwait {
namespace {

std::optional<double> value_of(const Operand& operand, const FigureReadings& figures) {
  if (!operand.figure) return operand.factor;
  const auto found = figures.find(*operand.figure);
  if (found == figures.end()) return std::nullopt;
  return operand.factor * found->second.estimate.value;
}

std::optional<bool> all_hold(const std::vector<Comparison>& conditions, const FigureReadings& figures) {
  bool all = true;
  for (const Comparison& condition : conditions) {
    const std::optional<double> lesser = value_of(condition.lesser, figures);
    const std::optional<double> greater = value_of(condition.greater, figures);
    if (!lesser || !greater) return std::nullopt;
    all = all && *lesser < *greater;
  }
  return all;
}

// Braces around anything but a figure's name are ordinary text.
std::optional<std::string> fill_in(std::string_view text, const Question& question,
                                   const FigureReadings& figures) {
  std::string filled;
  while (true) {
    const std::size_t open = text.find('{');
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos) return filled.append(text);
    filled += text.substr(0, open);
    const std::string_view name = text.substr(open + 1, close - open - 1);
    if (const auto found = figures.find(name); found != figures.end()) {
      const Reading& reading = found->second;
      if (reading.lower_bound) filled += "at least ";
      filled += format_measured(reading.estimate.value, reading);
      text.remove_prefix(close + 1);
    } else if (std::ranges::any_of(question.figures,
                                   [&](const Figure& figure) { return figure.name == name; })) {
      return std::nullopt;
    } else {
      filled += '{';
      text.remove_prefix(open + 1);
    }
  }
}

}  // namespace

std::vector<std::string> choose_answers(const Question& question, const FigureReadings& figures) {
  std::vector<std::string> chosen;
  for (const Answer& answer : question.answers) {
    const std::optional<bool> holds = all_hold(answer.conditions, figures);
    if (!holds) continue;
    const std::optional<std::string> text = *holds ? answer.say : answer.otherwise;
    if (!text || text->empty()) continue;
    if (std::optional<std::string> filled = fill_in(*text, question, figures))
      chosen.push_back(std::move(*filled));
  }
  return chosen;
}

}  // namespace gpuwait
