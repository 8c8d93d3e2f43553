gpuwait_tests(gate LABEL simulation LINK gpuwait_analysis)
