include(GoogleTest)

gpuwait_precompile(gpuwait_test_headers <gmock/gmock.h> <gtest/gtest.h>)
gpuwait_optimize(gpuwait_test_headers -O0)
target_link_libraries(gpuwait_test_headers PRIVATE GTest::gmock)

foreach(folder support text os trace collectors scenarios analysis reports cli fuzz pictures package gpu)
  add_subdirectory(${folder})
endforeach()
