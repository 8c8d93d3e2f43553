gpuwait_layer(test_program SOURCES program.cpp PUBLIC gpuwait_scenarios)
add_dependencies(gpuwait_test_program gpuwait)

gpuwait_tests(cli SOURCES commands_test.cpp LINK gpuwait_test_program nlohmann_json::nlohmann_json)
target_compile_definitions(cli_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
