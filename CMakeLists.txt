cmake_minimum_required(VERSION 3.25)

# Every architecture of CUDA 13 as machine code, and PTX for those that come later.
set(CMAKE_CUDA_ARCHITECTURES
    "75-real;80-real;86-real;87-real;88-real;89-real;90-real;100-real;103-real;110-real;120;121-real"
    CACHE STRING "GPU architectures to compile for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of an optimized build")

project(gpuwait VERSION 0.1.0 DESCRIPTION "Tells why GPU work waited" LANGUAGES CXX CUDA)

option(GPUWAIT_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 20)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12 has 3.25.1, which does not know this flag of nvcc
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The build folder is laid out as an installed one is.
set(GPUWAIT_LIBRARIES lib/gpuwait)
set(GPUWAIT_LIBRARIES_FROM_PROGRAMS ../${GPUWAIT_LIBRARIES})
set(GPUWAIT_PLOT share/gpuwait/plot)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

foreach(layer text os trace probes collectors analysis reports scenarios watch cli)
  add_subdirectory(${layer})
endforeach()

if(GPUWAIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()

include(cmake/install.cmake)
include(cmake/package.cmake)
