#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "reports/explain/explanation.hpp"

namespace gpuwait::test {

// What `explain` prints, on one line.
inline std::string answer_of(const Report& report, const Selection& selection = {}) {
  std::ostringstream out;
  print_explanations(out, {&report, 1}, selection, Format::table);
  if (!selection.with_tables) {
    EXPECT_LE(std::ranges::count(out.view(), '\n'), 25) << out.str();
  }
  std::istringstream words(out.str());
  std::string text;
  for (std::string word; words >> word;) text += word + ' ';
  return text;
}

}  // namespace gpuwait::test
