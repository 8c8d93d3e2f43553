gpuwait_tests(analysis
  SOURCES causes_test.cpp gate_test.cpp waits_property_test.cpp
          latency_test.cpp overload_test.cpp property_test.cpp question_test.cpp range_test.cpp
          recordings_test.cpp sharing_test.cpp slices_test.cpp statistics_test.cpp
  LINK gpuwait_analysis gpuwait_test_support gpuwait_test_planted rapidcheck)
gpuwait_tests(gate LABEL simulation SOURCES gate_simulation_test.cpp LINK gpuwait_analysis)
target_compile_definitions(analysis_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
