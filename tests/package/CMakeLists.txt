foreach(kind TGZ DEB)
  add_test(NAME package.${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${kind} ${PROJECT_BINARY_DIR})
  # CPack writes its list of installed files into the build folder.
  set_tests_properties(package.${kind} PROPERTIES LABELS package TIMEOUT 300 RESOURCE_LOCK cpack SKIP_RETURN_CODE 77
                       ENVIRONMENT "CPACK=${CMAKE_CPACK_COMMAND};GPUWAIT_PYTHON=${GPUWAIT_TEST_PYTHON}")
endforeach()
