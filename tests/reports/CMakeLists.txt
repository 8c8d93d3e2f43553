gpuwait_tests(reports
  SOURCES csv_export_test.cpp draft_file_test.cpp summary_report_test.cpp survey_report_test.cpp table_test.cpp
  LINK gpuwait_reports gpuwait_test_support nlohmann_json::nlohmann_json rapidcheck)
target_compile_definitions(reports_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
