#pragma once

#include <gmock/gmock.h>

#include <sstream>

#include "analysis/path/bottlenecks.hpp"
#include "reports/explain/explanation.hpp"

namespace gpuwait::test {

// What `explain` prints, on one line.
inline std::string answer_of(const Report& report) {
  std::ostringstream out;
  print_explanations(out, {&report, 1}, {}, Format::table);
  EXPECT_LE(std::ranges::count(out.view(), '\n'), 25) << out.str();
  std::istringstream words(out.str());
  std::string text;
  for (std::string word; words >> word;) text += word + ' ';
  return text;
}

// With the reason `unknown` and no gain if there is none.
inline Bottleneck bottleneck_for(const Report& report, Reason reason) {
  const std::vector<Bottleneck>& all = report.analysis->paths().at(0).bottlenecks;
  const auto found = std::ranges::find(all, reason, &Bottleneck::reason);
  return found == all.end() ? Bottleneck{} : *found;
}

inline double milliseconds(Nanos time) { return std::chrono::duration<double, std::milli>(time).count(); }

}  // namespace gpuwait::test
