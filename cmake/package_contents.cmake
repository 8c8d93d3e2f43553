# CPack reads this once for each kind of package. A .deb leaves the libraries to apt, which keeps them patched.
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
set(CPACK_INSTALL_CMAKE_PROJECTS ${build} gpuwait program / ${build} gpuwait cupti /)
if(NOT CPACK_GENERATOR STREQUAL DEB)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} gpuwait libraries /)
endif()
