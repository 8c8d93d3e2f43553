#pragma once

#include <span>
#include <string_view>

namespace gpuwait {

// A TOML file that is built into the program.
struct BuiltIn {
  std::string_view name;
  std::string_view text;
};

std::span<const BuiltIn> library_scenarios();  // library/*.toml
std::span<const BuiltIn> survey_scenarios();   // survey/*.toml

}  // namespace gpuwait
