# A folder that can be moved to any machine with an NVIDIA driver and a C and C++ runtime as new as ours.
# Its components are `program`; `cupti`; `libraries`, which a distribution also has; and `tests`.
set(GPUWAIT_OTHER_CUPTI "" CACHE FILEPATH "A libcupti.so.N of another major version, to install beside the toolkit's")
set(GPUWAIT_LICENSES "" CACHE PATH "A folder of the libraries' licence texts, where they are not Debian's")

set(programs bin)
set(root "")
set(of_the_system "c|m|dl|rt|pthread|util")
if(SKBUILD)
  # pip puts these two where an ordinary install would. A wheel also brings its C++ runtime, for old systems.
  set(programs ${SKBUILD_SCRIPTS_DIR})
  set(root ${SKBUILD_DATA_DIR}/)
else()
  string(APPEND of_the_system "|gcc_s|stdc[+][+]")
endif()
set(libraries ${root}${GPUWAIT_LIBRARIES})
set(documents ${root}share/doc/gpuwait)

set_target_properties(gpuwait PROPERTIES INSTALL_RPATH $ORIGIN/${GPUWAIT_LIBRARIES_FROM_PROGRAMS})
install(TARGETS gpuwait DESTINATION ${programs})
install(CODE "include([[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]])
              bundle_libraries([[$<TARGET_FILE:gpuwait>]] [[${libraries}]] [[${CMAKE_STRIP}]] [=[${of_the_system}]=])"
        COMPONENT libraries)

if(GPUWAIT_CUDA)
  set_target_properties(gpuwait_inject PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS gpuwait_inject DESTINATION ${libraries})

  # CUPTI is opened by its soname at run time, so no scan of dependencies finds it.
  file(REAL_PATH ${GPUWAIT_CUPTI_LIBRARY} cupti_file)
  install(FILES ${cupti_file} DESTINATION ${libraries} RENAME libcupti.so.${CUDAToolkit_VERSION_MAJOR} COMPONENT cupti)
  if(GPUWAIT_OTHER_CUPTI)
    get_filename_component(soname ${GPUWAIT_OTHER_CUPTI} NAME)
    file(REAL_PATH ${GPUWAIT_OTHER_CUPTI} cupti_file)
    install(FILES ${cupti_file} DESTINATION ${libraries} RENAME ${soname} COMPONENT cupti)
  endif()
endif()

install(DIRECTORY ${PROJECT_BINARY_DIR}/${GPUWAIT_PLOT} examples recordings DESTINATION ${root}share/gpuwait
        PATTERN __pycache__ EXCLUDE)
install(FILES cli/shell/gpuwait.bash DESTINATION ${root}share/bash-completion/completions RENAME gpuwait)
install(FILES cli/shell/gpuwait.zsh DESTINATION ${root}share/zsh/vendor-completions RENAME _gpuwait)
install(FILES LICENSE README.md THIRD_PARTY.md DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
# The pages link to ../examples.
if(SKBUILD)
  install(DIRECTORY examples DESTINATION ${documents} PATTERN __pycache__ EXCLUDE)
else()
  file(CREATE_LINK ../../gpuwait/examples ${PROJECT_BINARY_DIR}/examples SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/examples DESTINATION ${documents})
endif()

if(GPUWAIT_LICENSES)
  install(DIRECTORY ${GPUWAIT_LICENSES}/ DESTINATION ${documents}/licenses)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/debian_licenses.cmake)
endif()

# Optional, because scripts/quickstart builds the program alone. It needs no library that the program does not.
if(GPUWAIT_TESTS)
  set_target_properties(gpu_tests PROPERTIES INSTALL_RPATH $ORIGIN/${GPUWAIT_LIBRARIES_FROM_PROGRAMS})
  install(TARGETS gpu_tests busy holds unruly OPTIONAL COMPONENT tests)
  # As files, so that --strip leaves them their lines.
  install(PROGRAMS $<TARGET_FILE:in_cuda> $<TARGET_FILE:stencil> TYPE BIN OPTIONAL COMPONENT tests)
endif()
