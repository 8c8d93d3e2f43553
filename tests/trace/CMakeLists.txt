gpuwait_tests(trace
  SOURCES clock_map_test.cpp merge_test.cpp metric_test.cpp occupancy_test.cpp read_test.cpp
          round_trip_test.cpp size_test.cpp units_test.cpp write_test.cpp
          random_trace.cpp sample_trace.cpp
  LINK gpuwait_test_support SQLiteCpp rapidcheck)
target_compile_definitions(trace_tests PRIVATE GPUWAIT_TRACE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
