#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "reports/survey/survey_report.hpp"
#include "scenarios/check/measure.hpp"
#include "scenarios/loader.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

TEST(SurveyRuns, UseCuptiOnlyForCopiesChannelsAndCarveouts) {
  std::vector<std::string> traced;
  for (const BuiltIn& each : survey_scenarios()) {
    const Scenario scenario = load_scenario({.path = std::string(each.name), .text = std::string(each.text)});
    if (survey_needs_cupti(scenario)) traced.push_back(scenario.source.name);
  }
  EXPECT_THAT(traced, testing::ElementsAre("queues", "carveout", "C1", "C2", "C3", "C4", "engines"));
}

// `survey` needs a GPU, so tests/promises cannot run it.
TEST(SurveyRuns, PrintTheColumnsAndFieldsOfTheFirstRelease) {
  const std::vector<Report> reports{
      {"fact", read_trace(GPUWAIT_SOURCE "/tests/recordings/survey/partition.gpuwait")},
      {"rule", read_trace(GPUWAIT_SOURCE "/tests/recordings/survey/G1.gpuwait")}};
  std::ostringstream csv;
  print_survey(csv, reports, Format::csv);
  EXPECT_THAT(csv.str(), testing::StartsWith(
                             "kind,name,value,unit,verdict,control,claim,evidence,gpu,driver,recorded_at"));

  std::ostringstream json;
  print_survey(json, reports, Format::json);
  const nlohmann::json fields = nlohmann::json::parse(json.str()).flatten();
  for (const char* text : {"/gpu", "/recorded_at", "/facts/0/name", "/facts/0/unit", "/facts/0/evidence",
                           "/rules/0/name", "/rules/0/verdict", "/rules/0/claim", "/rules/0/evidence"})
    EXPECT_TRUE(fields.at(text).is_string()) << text;
  for (const char* number : {"/facts/0/value", "/rules/0/value", "/rules/0/control"})
    EXPECT_TRUE(fields.at(number).is_number()) << number;
  EXPECT_TRUE(fields.contains("/driver"));
}

}  // namespace
}  // namespace gpuwait::test
