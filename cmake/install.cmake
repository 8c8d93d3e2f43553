# A folder that can be moved to any machine with an NVIDIA driver and a C and C++ runtime as new as ours.
set_target_properties(gpuwait PROPERTIES INSTALL_RPATH $ORIGIN/${GPUWAIT_LIBRARIES_FROM_PROGRAMS})
install(TARGETS gpuwait RUNTIME_DEPENDENCY_SET needed_libraries)
install(RUNTIME_DEPENDENCY_SET needed_libraries DESTINATION ${GPUWAIT_LIBRARIES}
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

set_target_properties(gpuwait_inject PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS gpuwait_inject DESTINATION ${GPUWAIT_LIBRARIES})

install(DIRECTORY examples DESTINATION share/gpuwait)

# Optional, because scripts/quickstart builds the program alone. It needs no library that the program does not.
if(GPUWAIT_TESTS)
  set_target_properties(gpu_tests PROPERTIES INSTALL_RPATH $ORIGIN/${GPUWAIT_LIBRARIES_FROM_PROGRAMS})
  install(TARGETS gpu_tests busy OPTIONAL)
endif()

# CUPTI is opened by its soname at run time, so no scan of dependencies finds it.
file(REAL_PATH ${GPUWAIT_CUPTI_LIBRARY} cupti_file)
install(FILES ${cupti_file} DESTINATION ${GPUWAIT_LIBRARIES} RENAME libcupti.so.${CUDAToolkit_VERSION_MAJOR})
