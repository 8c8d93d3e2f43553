find_package(CUDAToolkit 13.0 REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
# Debian installs no CMake package for these three.
find_library(GPUWAIT_DW_LIBRARY dw REQUIRED)
find_library(GPUWAIT_RE2_LIBRARY re2 REQUIRED)
find_library(GPUWAIT_UTF8PROC_LIBRARY utf8proc REQUIRED)

# CUPTI is opened at run time, and only by the collector: the build needs its headers and its place.
find_path(GPUWAIT_CUPTI_INCLUDE_DIR cupti.h REQUIRED
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
find_library(GPUWAIT_CUPTI_LIBRARY cupti REQUIRED
             HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/lib64)
get_filename_component(CMAKE_BUILD_RPATH ${GPUWAIT_CUPTI_LIBRARY} DIRECTORY)

if(GPUWAIT_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
endif()
