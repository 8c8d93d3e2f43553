cmake_minimum_required(VERSION 3.25)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of an optimized build")

project(gpuwait VERSION 0.2.0 DESCRIPTION "Tells why GPU work waited" LANGUAGES CXX)

include(CMakeDependentOption)
option(GPUWAIT_CUDA "Build the parts that record and run scenarios, which need a CUDA toolkit" ON)
cmake_dependent_option(GPUWAIT_TESTS "Build the tests" ON GPUWAIT_CUDA OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The build folder is laid out as an installed one is.
set(GPUWAIT_LIBRARIES lib/gpuwait)
set(GPUWAIT_LIBRARIES_FROM_PROGRAMS ../${GPUWAIT_LIBRARIES})
set(GPUWAIT_PLOT share/gpuwait/plot)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

if(GPUWAIT_CUDA)
  include(cmake/cuda.cmake)
endif()
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

if(GPUWAIT_CUDA)
  add_subdirectory(probes)
endif()
foreach(layer text os trace collectors analysis reports scenarios watch cli)
  add_subdirectory(${layer})
endforeach()

if(GPUWAIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()

include(cmake/install.cmake)
include(cmake/package.cmake)
