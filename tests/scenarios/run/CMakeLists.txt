add_executable(fake_worker fake_worker.cpp)
target_link_libraries(fake_worker PRIVATE gpuwait_scenarios)
gpuwait_test_code(fake_worker)

gpuwait_tests(run
  LINK gpuwait_scenarios gpuwait_analysis gpuwait_test_support)
add_dependencies(run_tests fake_worker)
target_compile_definitions(run_tests PRIVATE FAKE_WORKER="$<TARGET_FILE:fake_worker>")
