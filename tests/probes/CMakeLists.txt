gpuwait_tests(probes
  SOURCES clock_map_test.cpp occupancy_test.cpp
  LINK gpuwait_probes rapidcheck)
