gpuwait_tests(collectors
  LINK gpuwait_collectors gpuwait_cupti gpuwait_test_support)

add_subdirectory(import)
add_subdirectory(inject)
