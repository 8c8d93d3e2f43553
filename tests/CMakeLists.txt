include(GoogleTest)

# All that the tests with the label `host` need.
add_custom_target(host_tests)
add_dependencies(host_tests gpuwait)

gpuwait_precompile(gpuwait_test_headers <gmock/gmock.h> <gtest/gtest.h>)
gpuwait_optimize(gpuwait_test_headers -O0)
target_link_libraries(gpuwait_test_headers PRIVATE GTest::gmock)

# apt installs its modules for the system's Python, which a version manager may hide.
find_program(GPUWAIT_TEST_PYTHON python3 HINTS /usr/bin DOC "A Python with matplotlib and selenium")

foreach(folder support text os trace collectors scenarios analysis reports watch cli promises fuzz pictures package gpu)
  add_subdirectory(${folder})
endforeach()
