# A folder that can be moved to any machine with an NVIDIA driver and a C and C++ runtime as new as ours.
set(private_libraries lib/gpuwait)
file(RELATIVE_PATH from_programs /${CMAKE_INSTALL_BINDIR} /${private_libraries})

set_target_properties(gpuwait PROPERTIES INSTALL_RPATH $ORIGIN/${from_programs})
install(TARGETS gpuwait RUNTIME_DEPENDENCY_SET needed_libraries)
install(RUNTIME_DEPENDENCY_SET needed_libraries DESTINATION ${private_libraries}
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

# Optional, because scripts/quickstart builds the program alone. It needs no library that the program does not.
if(GPUWAIT_TESTS)
  set_target_properties(gpu_tests PROPERTIES INSTALL_RPATH $ORIGIN/${from_programs})
  install(TARGETS gpu_tests OPTIONAL)
endif()

# CUPTI is opened by its soname at run time, so no scan of dependencies finds it.
file(REAL_PATH ${GPUWAIT_CUPTI_LIBRARY} cupti_file)
install(FILES ${cupti_file} DESTINATION ${private_libraries} RENAME libcupti.so.${CUDAToolkit_VERSION_MAJOR})
