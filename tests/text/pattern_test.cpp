#include "text/pattern.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <regex.h>

#include "text/error.hpp"

namespace gpuwait::test {
namespace {

bool finds(const std::string& pattern, const std::string& name) { return Pattern(pattern, "--kernel")(name); }

// The C library is the reference for what a POSIX pattern means.
TEST(Pattern, MatchesWhatTheCLibraryMatches) {
  const std::vector<std::string> names{"", "a", "b", "aa", "aaaa", "ab", "abab", "a b", "a\vb", "a\nb",
                                       "a\\b", "a]", "a-b", "a)", "a.b", "w", "n", "a{2}", "x[3]", "^", "a_1",
                                       "µ",
                                       // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
                                       "a\xff"
                                       "b",
                                       "void gemm<float, 4>(int*)"};
  for (const std::string pattern : {R"([\])",       R"([\w])",      R"(a[\.]b)",
                                    R"([^\a]b)",    "[[:alpha:]]_", "^[^[:alpha:][:space:]]",
                                    "[]a]$",        "^[^]a]",       "[[]3",
                                    "[a-]b",        "[--/]",        "[a^]$",
                                    "[[.-.]]",      "[[=a=]]b",     "[[.a.]-c]$",
                                    "^a**$",        "^a+?$",        "^a?+b",
                                    "^(ab)+*$",     "^a{,3}$",      "^a{,}$",
                                    "^a{2}{2}$",    "^a{02,}$",     "^a{1,2}?b",
                                    "^a)",          "^a]",          "2}$",
                                    "(|a)b",        "()a",          "b|",
                                    R"(\<b)",       R"(a\>)",       R"(\<float\>)",
                                    R"(\bb)",       R"(\Bb)",       R"(^\w+$)",
                                    R"(a\Wb)",      R"(a\sb)",      R"(a\Sb)",
                                    R"(\`b)",       R"(a\')",       R"(a\.b)",
                                    R"(\(int\*\))", R"(x\[3\])",    R"(a\{2\})",
                                    R"(a\\b)",      R"(a\-b)",      R"(\n)",
                                    R"(\a\_)",      "a.b",          "^..$",
                                    "^[µ]",         "a\xff+b",      "a[^x]b",
                                    "^b",           "a$",           "gemm<float, 4>(int*)",
                                    "x[3]",         "^a+++++++$"}) {
    regex_t reference{};
    ASSERT_EQ(regcomp(&reference, pattern.c_str(), REG_EXTENDED | REG_NOSUB), 0) << pattern;
    for (const std::string& name : names) {
      const bool expected =
          name.find(pattern) != std::string::npos || regexec(&reference, name.c_str(), 0, nullptr, 0) == 0;
      EXPECT_EQ(finds(pattern, name), expected) << pattern << " in " << name;
    }
    regfree(&reference);
  }
}

TEST(Pattern, KnowsDigits) {
  EXPECT_TRUE(finds(R"(sm\d+_)", "sm90_gemm"));
  EXPECT_FALSE(finds(R"(sm\d+_)", "smd_gemm"));
  EXPECT_TRUE(finds(R"(^[\d_]+$)", "9_0"));
  EXPECT_FALSE(finds(R"(\D)", "90"));
}

TEST(Pattern, TakesBackReferencesAndLongRepeatsAsTheFirstReleaseDid) {
  EXPECT_TRUE(finds(R"(_([0-9]+)x\1_)", "gemm_128x128_tn"));
  EXPECT_FALSE(finds(R"(_([0-9]+)x\1_)", "gemm_128x64_tn"));
  EXPECT_TRUE(finds("^a{1500}$", std::string(1500, 'a')));
  EXPECT_FALSE(finds("^a{1500}$", std::string(1499, 'a')));
  EXPECT_TRUE(finds("^(a{50}){40,50}$", std::string(2050, 'a')));
  EXPECT_TRUE(finds("gemm.{0,4000}half", "gemm<half>"));
}

TEST(Pattern, TakesLinearTime) {
  EXPECT_FALSE(finds("a" + std::string(40, '+') + "b", std::string(1'000'000, 'a')));
}

TEST(Pattern, SaysWhyItRefuses) {
  for (const auto& [pattern, words] : {std::pair{R"((a)\2)", "needs its group"},
                                       {R"((\d)\1)", "[0-9]"},
                                       {"a{999}{999}{999}", "too long"},
                                       {"a{3,2}", "no regular expression"},
                                       {"a(", "--kernel a(: this is no regular expression (missing ))"},
                                       {"[a", "missing ]"},
                                       {"[[.", "missing ]"},
                                       {"*a", "no regular expression"},
                                       {"a\\", "no regular expression"}}) {
    EXPECT_THAT([text = pattern] { finds(text, ""); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
  }
}

}  // namespace
}  // namespace gpuwait::test
