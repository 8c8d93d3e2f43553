gpuwait_tests(gpu LABEL gpu
  SOURCES gpu_test.cpp language_test.cpp measurement_test.cpp stopping_test.cpp
  LINK gpuwait_test_program gpuwait_analysis)
