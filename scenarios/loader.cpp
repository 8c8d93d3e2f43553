#include "scenarios/loader.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "scenarios/library.hpp"
#include "scenarios/load/mix_loader.hpp"
#include "scenarios/load/question_loader.hpp"
#include "scenarios/plan/consistency.hpp"
#include "scenarios/plan/deadlock.hpp"
#include "trace/error.hpp"

namespace gpuwait {
namespace {

std::string line_of(std::string_view text, std::size_t number) {
  for (; number > 1; --number) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return std::string(text.substr(0, std::min<std::size_t>(text.find_first_of("\r\n"), 200)));
}

toml::table parse(const ScenarioInput& input) {
  try {
    return toml::parse(input.text, input.path);
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    throw InputError(fmt::format(
        "{}:{}:{}: this is not valid TOML: {}\n  {}\nThe file must be UTF-8, and words and values with units "
        "need straight quotes, as in block_time = \"5us\".",
        input.path, at.line, at.column, error.description(), line_of(input.text + '\n', at.line)));
  }
}

}  // namespace

ScenarioInput find_scenario(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const BuiltIn& scenario : library_scenarios()) {
    if (scenario.name == name_or_path)
      return {.path = name_or_path + ".toml", .text = std::string(scenario.text)};
    names.emplace_back(scenario.name);
  }
  std::ifstream file(name_or_path, std::ios::binary);
  if (!file) {
    const std::string why = std::strerror(errno);
    throw InputError(fmt::format("{}: not a built-in scenario, and not a file that can be read ({}); {}",
                                 name_or_path, why,
                                 near_miss(name_or_path, names) ? suggest(name_or_path, names)
                                                                : "`gpuwait list` names the built-in ones"));
  }
  std::string text(limit::file_bytes + 1, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  if (file.bad())
    throw InputError(fmt::format("{}: {}; name a scenario file", name_or_path, std::strerror(errno)));
  if (text.size() > limit::file_bytes)
    throw InputError(name_or_path + ": a scenario file may have at most 1 MiB");
  return {.path = name_or_path, .text = std::move(text)};
}

Scenario load_scenario(const ScenarioInput& input) {
  const toml::table document = parse(input);
  const Section top(document, "", nullptr);
  top.allow({"name", "question", "duration", "rounds", "warmup", "round_gap", "timeout", "seed", "mps",
             "params", "case", "process", "task", "expect", "figures", "answer"});
  const Sweep sweep(document, input.overrides);

  const std::filesystem::path path(input.path);
  Scenario scenario{
      .source = {.name = path.stem(), .text = input.text, .overrides = input.overrides, .seed = 1}};
  if (const auto name = top.find("name")) scenario.source.name = name->name();
  if (const auto seed = sweep.setting("seed") ? sweep.setting("seed") : top.find("seed")) {
    if (seed->text().starts_with('$')) seed->fail("cannot be swept: a run has one seed; use --set seed=2");
    scenario.source.seed = seed->integer(0, INT64_MAX);
  }
  StepSource source{.folder = path.parent_path(), .seed = scenario.source.seed};
  for (const Bindings& point : sweep.points()) {
    const Mix& mix = scenario.mixes.emplace_back(load_mix(document, sweep, point, source));
    check_consistency(mix);
    check_for_deadlock(mix);
  }
  scenario.question = load_question(document, sweep, scenario.mixes);
  return scenario;
}

}  // namespace gpuwait
