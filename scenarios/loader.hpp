#pragma once

#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "scenarios/scenario.hpp"

namespace gpuwait {

// A TOML file that is built into the program.
struct BuiltIn {
  std::string_view name;
  std::string_view text;
};

std::span<const BuiltIn> library_scenarios();  // library/*.toml
std::span<const BuiltIn> survey_scenarios();   // survey/*.toml

// All that decides what a scenario is. Workers load the same scenario from it.
struct ScenarioInput {
  std::string path;  // for messages, the default name, and the files that it refers to
  std::string text;
  std::vector<std::string> overrides;

  static auto fields(auto& self) { return std::tie(self.path, self.text, self.overrides); }
};

// A built-in scenario's name, a file's path, or "-" for standard input.
ScenarioInput find_scenario(const std::string& name_or_path);

// Throws an InputError for whatever can be seen to be wrong without a GPU.
Scenario load_scenario(const ScenarioInput& input);

}  // namespace gpuwait
