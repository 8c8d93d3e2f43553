gpuwait_tests(os LINK gpuwait_os rapidcheck)
