gpuwait_tests(reports
  LINK gpuwait_reports gpuwait_test_support nlohmann_json::nlohmann_json rapidcheck)
target_compile_definitions(reports_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
