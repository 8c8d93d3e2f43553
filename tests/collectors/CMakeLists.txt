gpuwait_tests(collectors
  SOURCES buffers_test.cpp spool_test.cpp
  LINK gpuwait_collectors)

add_subdirectory(import)
