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

foreach(package libarchive libcli11 libdw libfmt libre2 libsimdjson libsqlite3 libsqlitecpp libtomlplusplus
                libutf8proc nlohmann-json3 zlib1g)
  install_licence(${package} /usr/share/doc/${package}-dev/copyright)
endforeach()
# What libdw, libarchive and RE2 need in turn, and what is compiled in. Their packages' names end in a version.
foreach(package libabsl libacl libboost libbz2 libicu liblz4 liblzma libnettle libstdc++ libxml2 libzstd)
  install_licence(${package} /usr/share/doc/${package}*/copyright)
endforeach()
if(GPUWAIT_CUDA)
  install_licence(cuda ${CUDAToolkit_BIN_DIR}/../EULA.txt /usr/share/doc/cuda-cupti-*/copyright
                  ${CUDAToolkit_BIN_DIR}/../*/nvidia_cuda_cupti-*/licenses/License.txt)
endif()
