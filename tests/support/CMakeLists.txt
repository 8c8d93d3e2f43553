gpuwait_layer(test_support
  SOURCES example_traces.cpp trace_builder.cpp
  PUBLIC gpuwait_trace)
gpuwait_layer(test_planted SOURCES planted.cpp PUBLIC gpuwait_analysis GTest::gtest)
