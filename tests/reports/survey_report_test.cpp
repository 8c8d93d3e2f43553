#include "reports/survey/survey_report.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/reports/csv_reader.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

using testing::HasSubstr;

std::string sheet(Format format) {
  const Trace fact = read_trace(GPUWAIT_SOURCE "/tests/recordings/survey/partition.gpuwait");
  const Trace rule = read_trace(GPUWAIT_SOURCE "/tests/recordings/survey/G1.gpuwait");
  const std::vector<Report> reports{{"a", fact}, {"b", rule}};
  std::ostringstream out;
  print_survey(out, reports, format);
  return out.str();
}

TEST(SurveyReport, LeadsWithTheGpuAndTheVerdicts) {
  EXPECT_THAT(sheet(Format::table), testing::StartsWith("NVIDIA H100"));
  EXPECT_THAT(sheet(Format::table), HasSubstr("confirmed, 0 refuted, 0 undecided"));
}

TEST(SurveyReport, HasACsvRowForEachFactAndRule) {
  const std::vector<CsvRecord> rows = parse_records(sheet(Format::csv));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].at("name"), "smallest_partition");
  EXPECT_EQ(rows[0].at("value"), "8");
  EXPECT_EQ(rows[1].at("verdict"), "confirmed");
  EXPECT_EQ(rows[1].at("control"), "0");
}

TEST(SurveyReport, SaysTheSameInJson) {
  const auto json = nlohmann::json::parse(sheet(Format::json));
  EXPECT_EQ(json.at("facts").at(0).at("value"), 8);
  EXPECT_EQ(json.at("rules").at(0).at("verdict"), "confirmed");
}

}  // namespace
}  // namespace gpuwait::test
