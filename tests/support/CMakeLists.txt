gpuwait_layer(test_support
  SOURCES example_traces.cpp trace_builder.cpp
  PUBLIC gpuwait_trace)
