#include "scenarios/loader.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "os/standard_streams.hpp"
#include "scenarios/load/document.hpp"
#include "scenarios/load/loaders.hpp"
#include "scenarios/plan/plan.hpp"
#include "text/error.hpp"

namespace gpuwait {
ScenarioInput find_scenario(const std::string& name_or_path) {
  if (is_standard_stream(name_or_path)) {
    claim_standard_input("a scenario");
    return {.path = "stdin", .text = read_document(std::cin, "stdin", "scenario")};
  }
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
  return {.path = name_or_path, .text = read_document(file, name_or_path, "scenario")};
}

Scenario load_scenario(const ScenarioInput& input) {
  const toml::table document = parse_document(input.text, input.path);
  const FieldTable top(document, "", nullptr);
  std::vector<std::string> keys{"name", "params", "case", "process", "task", "expect", "figures", "answer"};
  keys.insert(keys.begin() + 1, top_keys.begin(), top_keys.end());
  top.allow(keys);
  const Sweep sweep(document, input.overrides);

  const std::filesystem::path path(input.path);
  Scenario scenario{
      .source = {.name = path.stem(), .text = input.text, .overrides = input.overrides, .seed = 1}};
  if (const auto name = top.find("name")) scenario.source.name = name->name("/");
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
