gpuwait_tests(gate LABEL simulation LINK gpuwait_analysis)
# These tests spend their time in their own code.
gpuwait_optimize(gate_tests -O2)
set_target_properties(gate_tests PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
