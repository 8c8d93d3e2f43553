#include "reports/document/table.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "reports/document/document.hpp"
#include "reports/document/markup.hpp"
#include "reports/document/sheet.hpp"
#include "tests/reports/csv_reader.hpp"
#include "text/printable.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;

std::string table_text(const TextTable& table, Format format) {
  std::ostringstream out;
  print_table(out, table, format);
  return out.str();
}

TEST(Table, AlignsByWidthOnTheScreen) {
  EXPECT_EQ(
      table_text({{"a", "b"}, {{"5 µs", "x"}, {"緊急", "y"}, {"e\u0301", "z"}, {"short"}}}, Format::table),
      "a      b\n5 µs   x\n緊急   y\ne\u0301      z\nshort\n");
}

TEST(Table, SpellsOutWhatATerminalWouldObey) {
  const TextTable table{{"name"}, {{"\x1b[2J\n\xc2\x9b\xff"}}};
  EXPECT_EQ(table_text(table, Format::table), "name\n\\x1b[2J\\x0a\\u009b\\xff\n");
  EXPECT_EQ(table_text(table, Format::csv), "name\r\n\"\\x1b[2J\n\\u009b\\xff\"\r\n");
  EXPECT_THAT(table_text(table, Format::json), testing::HasSubstr(R"("\u001b[2J\n\u009b\ufffd")"));
}

TEST(Table, AsJsonIsAnArrayOfObjects) {
  EXPECT_EQ(nlohmann::json::parse(table_text({{"a", "b"}, {{"1"}}}, Format::json)).dump(),
            R"([{"a":"1","b":""}])");
  EXPECT_EQ(table_text({{"a"}, {}}, Format::json), "[]\n");
}

TEST(Table, AsCsvGuardsFormulasButNotNumbers) {
  const TextTable table{{"a", "b", "c", "d", "e", "f"}, {{"=1+1", "-5", "-5+A1", "@x", "+0.5", "-inf"}}};
  EXPECT_THAT(parse_csv(table_text(table, Format::csv)).at(1),
              ElementsAre("'=1+1", "-5", "'-5+A1", "'@x", "+0.5", "'-inf"));
}

TEST(Property, CsvGivesBackWhatWasWritten) {
  EXPECT_TRUE(rc::check([] {
    const auto cell = rc::gen::container<std::string>(rc::gen::elementOf(std::string("a ,\"\n\r'=")));
    const auto line =
        rc::gen::container<std::vector<std::string>>(*rc::gen::inRange<std::size_t>(1, 5), cell);
    const TextTable table{*line, *rc::gen::container<CsvLines>(3, line)};
    CsvLines expected = table.rows;
    expected.insert(expected.begin(), table.header);
    for (auto& cells : expected) {
      for (std::string& text : cells) text.insert(0, text.find_first_of("=\r") == 0 ? "'" : "");
    }
    RC_ASSERT(parse_csv(table_text(table, Format::csv)) == expected);
  }));
}

TEST(Property, AnyBytesBecomeValidTextWithoutControls) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string text = printable(bytes);
    RC_ASSERT(
        std::ranges::none_of(text, [](char each) { return (each >= 0 && each < ' ') || each == 0x7F; }));
    RC_ASSERT(printable(text) == text);
    RC_ASSERT(nlohmann::json::parse(nlohmann::json(text).dump()).get<std::string>() == text);
  }));
}

TEST(Paragraph, BreaksBetweenWordsButNotBeforeAUnit) {
  const std::string word(page_width - 4, 'x');
  EXPECT_EQ(paragraph(word + " 977 µs\nlater", 2), word + "\n  977 µs later\n");
  EXPECT_EQ(paragraph(word + " fit"), word + " fit\n");
}

TEST(Sheet, SplitsWhatIsTooWideAndDropsWhatSaysNothing) {
  const std::string wide(page_width / 2, 'x');
  const std::vector<TextTable> tables =
      fit_to_page({{{"key", {"1", "2"}}},
                   {{{"n", {"5", "6"}}, {"a", {wide, ""}}},
                    {{"n", {"5", "6"}}, {"b", {"x", "y"}}, {"empty", {"", ""}}},
                    {{"c", {"", wide}}}}});
  ASSERT_EQ(tables.size(), 2);
  EXPECT_THAT(tables[0].header, ElementsAre("key", "n", "a", "b"));
  EXPECT_THAT(tables[0].rows.at(1), ElementsAre("2", "6", "-", "y"));
  EXPECT_THAT(tables[1].rows, ElementsAre(ElementsAre("2", wide)));
}

TEST(Document, IsRenderedForTheTerminalAsMarkdownAndAsAPage) {
  const std::vector<Section> sections{
      {.heading = "Findings", .statements = {{"a<b waited.", "Try: less."}}, .indent = {0, 3}},
      {},
      {.paragraphs = {"Rules."}, .tables = {{{"rule", "claim", "evidence"}, {{"G1", "x", "y"}}, {6}}}}};
  std::ostringstream terminal;
  print_sections(terminal, sections);
  EXPECT_EQ(terminal.str(),
            "Findings\na<b waited.\n   Try: less.\n\nRules.\nrule  claim, and evidence\nG1    x\n      y\n");
  std::ostringstream markdown;
  write_markdown(markdown, sections);
  EXPECT_EQ(markdown.str(),
            "### Findings\n\na\\<b waited. Try: less.\n\nRules.\n\n"
            "| rule | claim | evidence |\n|---|---|---|\n| G1 | x | y |\n\n");
  std::ostringstream page;
  write_page(page, "Title", sections);
  EXPECT_THAT(page.str(), testing::HasSubstr("<p>a&lt;b waited.</p><p>Try: less.</p>"));
}

TEST(Table, SpellsOutDirectionOverridesButKeepsJoiners) {
  EXPECT_EQ(printable("a\xe2\x80\xa8\u200d\xed\xa0\x80"), "a\\u2028\u200d\\xed\\xa0\\x80");
  for (const char last : {'\xaa', '\xac', '\xae'})
    EXPECT_THAT(printable(std::string("\xe2\x80") + last), testing::StartsWith("\\u202"));
}

TEST(Markdown, ANameNeverOpensAList) {
  EXPECT_EQ(markdown_text("1. a"), R"(1\. a)");
  EXPECT_EQ(markdown_text("12) a"), R"(12\) a)");
  EXPECT_EQ(markdown_text("1.5 ms. 2. b"), "1.5 ms. 2. b");
}

}  // namespace
}  // namespace gpuwait::test
