gpuwait_tests(path LINK gpuwait_import gpuwait_reports gpuwait_test_support rapidcheck)
target_compile_definitions(path_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
