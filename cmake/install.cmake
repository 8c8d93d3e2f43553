# A folder that can be moved to any machine with an NVIDIA driver and a C and C++ runtime as new as ours.
# It has three components: `program`; `libraries`, which a distribution also has; and `tests`.
set(documents share/doc/gpuwait)

set_target_properties(gpuwait PROPERTIES INSTALL_RPATH $ORIGIN/${GPUWAIT_LIBRARIES_FROM_PROGRAMS})
install(TARGETS gpuwait RUNTIME_DEPENDENCY_SET needed_libraries)
install(RUNTIME_DEPENDENCY_SET needed_libraries DESTINATION ${GPUWAIT_LIBRARIES} COMPONENT libraries
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

set_target_properties(gpuwait_inject PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS gpuwait_inject DESTINATION ${GPUWAIT_LIBRARIES})

# CUPTI is opened by its soname at run time, so no scan of dependencies finds it.
file(REAL_PATH ${GPUWAIT_CUPTI_LIBRARY} cupti_file)
install(FILES ${cupti_file} DESTINATION ${GPUWAIT_LIBRARIES} RENAME libcupti.so.${CUDAToolkit_VERSION_MAJOR})

install(DIRECTORY examples recordings DESTINATION share/gpuwait PATTERN __pycache__ EXCLUDE)
install(FILES cli/shell/gpuwait.bash DESTINATION share/bash-completion/completions RENAME gpuwait)
install(FILES cli/shell/gpuwait.zsh DESTINATION share/zsh/vendor-completions RENAME _gpuwait)
install(FILES LICENSE README.md THIRD_PARTY.md DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
# The pages link to ../examples.
file(CREATE_LINK ../../gpuwait/examples ${PROJECT_BINARY_DIR}/examples SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/examples DESTINATION ${documents})

# install_licence(NAME PATTERN...) installs the first file that matches.
function(install_licence name)
  file(GLOB texts ${ARGN})
  if(NOT texts)
    message(STATUS "The licence text of ${name} was not found, so packages will only name it")
    return()
  endif()
  list(GET texts 0 text)
  file(REAL_PATH ${text} text)
  install(FILES ${text} DESTINATION ${documents}/licenses RENAME ${name})
endfunction()
foreach(package libcli11 libdw libfmt libre2 libsimdjson libsqlite3 libsqlitecpp libtomlplusplus libutf8proc
                nlohmann-json3 zlib1g)
  install_licence(${package} /usr/share/doc/${package}-dev/copyright)
endforeach()
# libdw reads compressed debugging data with these.
foreach(package libbz2-1.0 liblzma5 libzstd1)
  install_licence(${package} /usr/share/doc/${package}/copyright)
endforeach()
# Since 2023 RE2 is built on Abseil.
if(EXISTS /usr/share/doc/libabsl-dev)
  install_licence(libabsl /usr/share/doc/libabsl-dev/copyright)
endif()
install_licence(cuda ${CUDAToolkit_BIN_DIR}/../EULA.txt /usr/share/doc/cuda-cupti-13-*/copyright
                ${CUDAToolkit_BIN_DIR}/../*/nvidia_cuda_cupti-*/licenses/License.txt)

# Optional, because scripts/quickstart builds the program alone. It needs no library that the program does not.
if(GPUWAIT_TESTS)
  set_target_properties(gpu_tests PROPERTIES INSTALL_RPATH $ORIGIN/${GPUWAIT_LIBRARIES_FROM_PROGRAMS})
  install(TARGETS gpu_tests busy holds unruly OPTIONAL COMPONENT tests)
  # As files, so that --strip leaves them their lines.
  install(PROGRAMS $<TARGET_FILE:in_cuda> $<TARGET_FILE:stencil> TYPE BIN OPTIONAL COMPONENT tests)
endif()
