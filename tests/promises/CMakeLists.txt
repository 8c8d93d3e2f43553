foreach(subject Options Runs Scenarios Files)
  add_test(NAME promises.${subject} COMMAND ${GPUWAIT_TEST_PYTHON} -B -m unittest -v promises_test.${subject}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(promises.${subject} PROPERTIES LABELS host TIMEOUT 600
                       ENVIRONMENT GPUWAIT_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
