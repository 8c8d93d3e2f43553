include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)
  message(FATAL_ERROR "No working nvcc was found. Set CUDACXX to that of CUDA 12.8 or later. "
                      "Or pass -DGPUWAIT_CUDA=OFF, for a gpuwait that reads traces but does not record.")
endif()

# Every architecture from Turing on that this nvcc knows as machine code, and PTX for those that come later.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
set(architectures 120)
foreach(architecture 75 80 86 87 88 89 90 100 103 110 121)
  if(known MATCHES "sm_${architecture}\n")
    list(APPEND architectures ${architecture}-real)
  endif()
endforeach()
if(NOT known MATCHES sm_120)
  message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} is older than CUDA 12.8. Set CUDACXX to a later one, "
                      "or pass -DGPUWAIT_CUDA=OFF, for a gpuwait that reads traces but does not record.")
endif()
set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures to compile for")

enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 20)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12 has 3.25.1, which does not know this flag of nvcc
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

find_package(CUDAToolkit 12.8 REQUIRED)

# CUPTI is opened at run time, and only by the collector: the build needs its headers and its place.
find_path(GPUWAIT_CUPTI_INCLUDE_DIR cupti.h REQUIRED
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
find_library(GPUWAIT_CUPTI_LIBRARY cupti REQUIRED
             HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/lib64)
get_filename_component(cupti_folder ${GPUWAIT_CUPTI_LIBRARY} DIRECTORY)
list(APPEND CMAKE_BUILD_RPATH ${cupti_folder})
