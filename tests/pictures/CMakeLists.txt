add_executable(write_example write_example.cpp)
target_link_libraries(write_example PRIVATE gpuwait_reports gpuwait_test_support)
gpuwait_test_code(write_example)

foreach(subject export figures firefox page perfetto plot timeline)
  add_test(NAME pictures.${subject} COMMAND ${GPUWAIT_TEST_PYTHON} -B -m unittest -v ${subject}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(pictures.${subject} PROPERTIES LABELS pictures TIMEOUT 600
                       ENVIRONMENT GPUWAIT_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
set_tests_properties(pictures.firefox PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
