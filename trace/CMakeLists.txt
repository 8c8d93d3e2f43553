gpuwait_layer(trace
  SOURCES counter.cpp metric.cpp trace.cpp units.cpp
  PUBLIC fmt::fmt)
