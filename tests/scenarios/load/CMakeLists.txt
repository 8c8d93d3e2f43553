gpuwait_tests(scenario_load
  SOURCES file_test.cpp plan_test.cpp step_test.cpp sweep_test.cpp
  LINK gpuwait_scenarios rapidcheck)
target_compile_definitions(scenario_load_tests
                           PRIVATE GPUWAIT_SCENARIO_PAGE="${PROJECT_SOURCE_DIR}/docs/scenario-files.md")
