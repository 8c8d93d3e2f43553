gpuwait_tests(text LINK gpuwait_text rapidcheck)
