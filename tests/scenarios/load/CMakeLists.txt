gpuwait_tests(scenario_load
  LINK gpuwait_scenarios rapidcheck)
target_compile_definitions(scenario_load_tests
                           PRIVATE GPUWAIT_SCENARIO_PAGE="${PROJECT_SOURCE_DIR}/docs/scenario-files.md")
