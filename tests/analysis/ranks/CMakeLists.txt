gpuwait_tests(ranks LINK gpuwait_import gpuwait_reports gpuwait_test_support)
target_compile_definitions(ranks_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
