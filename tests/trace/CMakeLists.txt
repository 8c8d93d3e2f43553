gpuwait_tests(trace SOURCES random_trace.cpp sample_trace.cpp
  LINK gpuwait_test_support SQLiteCpp rapidcheck)
target_compile_definitions(trace_tests PRIVATE GPUWAIT_TRACE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
