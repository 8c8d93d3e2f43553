#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "scenarios/loader.hpp"
#include "text/error.hpp"

namespace gpuwait::test {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

// Three lines and then `keys`; the steps are on the third.
inline std::string task(const std::string& name, const std::string& steps = "{ kernel = 'empty' }",
                        const std::string& keys = "") {
  return "[[task]]\nname = '" + name + "'\nsteps = [" + steps + "]\n" + keys + "\n";
}

inline Scenario load(const std::string& text, const Texts& overrides = {}) {
  return load_scenario({.path = "mix.toml", .text = text, .overrides = overrides});
}

inline Mix mix_of(const std::string& text) { return load(text).mixes.at(0); }

inline TaskSpec task_of(const std::string& steps, const std::string& keys = "") {
  return mix_of(task("a", steps, keys)).tasks.at(0);
}

inline constexpr const char* accepted = "(accepted)";

template <class Work>
std::string refusal_of(const Work& work) {
  try {
    work();
    return accepted;
  } catch (const InputError& error) {
    return error.what();
  }
}

struct Outcome {
  std::string text;
  std::string message;  // a part of it, or `accepted`
  Texts overrides{};
};

inline void expect_outcomes(std::initializer_list<Outcome> rows) {
  for (const Outcome& row : rows) {
    const std::string message = refusal_of([&] { load(row.text, row.overrides); });
    EXPECT_PRED_FORMAT2(testing::IsSubstring, row.message, message) << row.text;
    const bool placed = message.starts_with("mix.toml:") || message.starts_with("--set ");
    EXPECT_TRUE(message == accepted || placed) << message;
  }
}

}  // namespace gpuwait::test
