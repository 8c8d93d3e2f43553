#include "tests/support/troubles.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "analysis/path/bottlenecks.hpp"

namespace gpuwait::test {

void expect_blamed(const PlantedTrouble& trouble, Trace trace, const std::filesystem::path& source) {
  SCOPED_TRACE(trouble.name);
  const Analysis analysis(std::move(trace));
  ASSERT_FALSE(analysis.paths().at(0).bottlenecks.empty());
  const Bottleneck& first = analysis.paths()[0].bottlenecks[0];
  EXPECT_EQ(name_of(first.reason), name_of(trouble.reason));
  ASSERT_TRUE(first.place.line);
  const CodeLine& code = analysis.trace().code[*first.place.line];
  EXPECT_EQ(std::filesystem::path(analysis.trace().names[code.file]).filename(), source.filename());
  std::ifstream file(source);
  std::string line;
  for (std::uint32_t number = 0; number < code.line; ++number) std::getline(file, line);
  EXPECT_TRUE(line.ends_with(' ' + std::string(trouble.name))) << code.line << ": " << line;
}

void expect_gone(const PlantedTrouble& trouble, Trace fixed) {
  const Analysis analysis(std::move(fixed));
  for (const Bottleneck& each : analysis.paths().at(0).bottlenecks)
    EXPECT_NE(name_of(each.reason), name_of(trouble.reason)) << trouble.name;
}

}  // namespace gpuwait::test
