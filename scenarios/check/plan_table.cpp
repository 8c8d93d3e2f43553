#include "scenarios/check/plan_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/document/wording.hpp"
#include "scenarios/plan/plan.hpp"
#include "scenarios/run/commands.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string release_phrase(const ReleaseSpec& release) {
  std::string phrase = format_time(release.time);
  if (release.jitter > Nanos{}) phrase += " + up to " + format_time(release.jitter);
  switch (release.kind) {
    case Release::periodic:
      return "every " + phrase;
    case Release::rounds:
      return "at " + phrase;
    case Release::poisson:
      return "Poisson, mean " + phrase;
    case Release::launches:
    case Release::back_to_back:
      break;
  }
  return release.time + release.jitter == Nanos{} ? "back to back" : "pause " + phrase;
}

std::string blocks_phrase(const Step& step, const std::optional<Device>& device) {
  const GridSize& grid = step.as<KernelStep>()->grid;
  if (grid.unit == GridSize::Unit::blocks) return counted(volume(grid.blocks), "block");
  if (device) return counted(volume(fit_in_advance(step, *device).shape.grid), "block");
  if (grid.unit == GridSize::Unit::per_sm) return fmt::format("{} per SM", grid.factor);
  return fmt::format("{} wave{}", grid.factor, grid.factor == 1 ? "" : "s");
}

std::string step_phrase(const Step& step, const std::optional<Device>& device) {
  const auto* kernel = step.as<KernelStep>();
  if (kernel == nullptr) return describe(step);
  return fmt::format("{} as {} of {}", describe(step), blocks_phrase(step, device),
                     counted(volume(kernel->block), "thread"));
}

std::string steps_phrase(const TaskSpec& task, const std::optional<Device>& device) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> phrases;
  auto step = task.steps.begin();
  while (step != task.steps.end() && phrases.size() < most_shown) {
    const auto next =
        std::find_if(step, task.steps.end(), [&](const Step& other) { return other.action != step->action; });
    phrases.push_back((next - step > 1 ? fmt::format("{} x ", next - step) : "") +
                      step_phrase(*step, device));
    step = next;
  }
  if (step != task.steps.end()) phrases.push_back(fmt::format("{} more", task.steps.end() - step));
  return joined(phrases, "; ");
}

std::string priorities_phrase(const TaskSpec& task) {
  std::vector<std::string> words;
  for (const StreamSpec& stream : task.streams) {
    std::string word = std::to_string(stream.priority);
    if (stream.priority == highest_priority) word = "high";
    if (stream.priority == 0) word = "low";
    if (std::ranges::find(words, word) == words.end()) words.push_back(word);
  }
  return joined(words, ", ");
}

}  // namespace

TextTable plan_table(const Scenario& scenario, const std::optional<Device>& device) {
  TextTable table{.header = {"point", "parameters", "length", "process", "task", "copies", "priority",
                             "release", "steps"}};
  for (std::size_t point = 0; point < scenario.mixes.size(); ++point) {
    const Mix& mix = scenario.mixes[point];
    const std::string length =
        mix.timing.rounds > 0 ? counted(mix.timing.rounds, "round") : format_time(mix.timing.duration);
    for (const TaskSpec& task : mix.tasks) {
      table.rows.push_back(
          {std::to_string(point), label_of(mix.point), length, task.process, task.name,
           std::to_string(task.copies * mix.process_of(task).copies), priorities_phrase(task),
           release_phrase(task.release),
           mix.point.skipped ? "skipped: " + *mix.point.skipped : steps_phrase(task, device)});
    }
    for (const CommandSpec& command : mix.commands) {
      locate(command);
      table.rows.push_back({std::to_string(point), label_of(mix.point), length, "", command.name, "1", "",
                            command.range.empty() ? "" : "range " + command.range,
                            "runs " + joined(command.words, " ")});
    }
  }
  return table;
}

}  // namespace gpuwait
