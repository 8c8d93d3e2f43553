gpuwait_tests(probes
  SOURCES occupancy_test.cpp
  LINK gpuwait_probes)
