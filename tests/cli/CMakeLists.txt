gpuwait_layer(test_program SOURCES program.cpp PUBLIC gpuwait_scenarios)
gpuwait_test_code(gpuwait_test_program)
add_dependencies(gpuwait_test_program gpuwait)

add_executable(fake_guest fake_guest.cpp)
target_link_libraries(fake_guest PRIVATE gpuwait_cupti)

gpuwait_tests(cli
  LINK gpuwait_checks gpuwait_test_support gpuwait_test_program nlohmann_json::nlohmann_json
       SQLiteCpp ZLIB::ZLIB)
target_compile_definitions(cli_tests PRIVATE GPUWAIT_VERSION="${PROJECT_VERSION}" GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}"
  GPUWAIT_FAKE_GUEST="$<TARGET_FILE:fake_guest>" GPUWAIT_INJECT="$<TARGET_FILE:gpuwait_inject>")
add_dependencies(cli_tests fake_guest)
