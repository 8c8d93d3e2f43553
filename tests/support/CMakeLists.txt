gpuwait_layer(test_support SOURCES . PUBLIC gpuwait_analysis GTest::gtest)
gpuwait_test_code(gpuwait_test_support)
