gpuwait_layer(test_program SOURCES program.cpp PUBLIC gpuwait_scenarios)
gpuwait_test_code(gpuwait_test_program)
add_dependencies(gpuwait_test_program gpuwait)

add_executable(fake_guest fake_guest.cpp)
target_link_libraries(fake_guest PRIVATE gpuwait_spool)

gpuwait_tests(cli
  LINK gpuwait_checks gpuwait_cuda gpuwait_test_support gpuwait_test_program nlohmann_json::nlohmann_json
       SQLiteCpp ZLIB::ZLIB)
target_compile_definitions(cli_tests PRIVATE GPUWAIT_VERSION="${PROJECT_VERSION}" GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}"
  GPUWAIT_FAKE_GUEST="$<TARGET_FILE:fake_guest>" GPUWAIT_INJECT="$<TARGET_FILE:gpuwait_inject>")
add_dependencies(cli_tests fake_guest)

# The program as GPUWAIT_CUDA=OFF builds it. It would not link if any other layer used CUDA.
add_executable(gpuwait_without_cuda)
target_link_libraries(gpuwait_without_cuda PRIVATE gpuwait_commands gpuwait_checks gpuwait_no_cuda)
add_test(NAME cli.WithoutCuda COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/without_cuda_test.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                                      ${PROJECT_SOURCE_DIR}/recordings/priority-latency.gpuwait)
set_tests_properties(cli.WithoutCuda PROPERTIES LABELS package)
