option(GPUWAIT_FUZZ "Link the fuzz targets with libFuzzer, which needs Clang" OFF)

gpuwait_layer(fuzz_targets SOURCES seeds.cpp targets.cpp
  PUBLIC fmt::fmt SQLiteCpp PRIVATE gpuwait_import gpuwait_reports gpuwait_scenarios gpuwait_test_support)
target_compile_definitions(gpuwait_fuzz_targets PUBLIC GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
gpuwait_test_code(gpuwait_fuzz_targets)

gpuwait_tests(fuzz
  LINK gpuwait_fuzz_targets)

# Every build compiles these, so that they keep up with the code.
add_library(fuzz_entry OBJECT libfuzzer.cpp mutations.cpp)
target_link_libraries(fuzz_entry PUBLIC gpuwait_fuzz_targets)
add_library(fmt_for_clang OBJECT fmt_for_clang.cpp)
target_link_libraries(fmt_for_clang PRIVATE gpuwait_options fmt::fmt)
add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE gpuwait_fuzz_targets)
gpuwait_test_code(fuzz_entry)
gpuwait_test_code(write_seeds)

if(GPUWAIT_FUZZ)
  add_executable(fuzz)
  target_sources(gpuwait_fuzz_targets INTERFACE $<TARGET_OBJECTS:fmt_for_clang>)
  target_link_libraries(fuzz PRIVATE fuzz_entry -fsanitize=fuzzer)
endif()
