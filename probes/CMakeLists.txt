# The kernels are built into one image that is loaded at run time, as a user's cubin is. Loading it once
# more gives kernels that have never run, which is how a step is left cold for every job.
set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
set(flags -fatbin -std=c++20 -O3 -I${PROJECT_SOURCE_DIR})
foreach(architecture ${CMAKE_CUDA_ARCHITECTURES})
  if(NOT architecture MATCHES "^([0-9]+[af]?)(-real|-virtual)?$")
    list(APPEND flags -arch=${architecture})
    continue()
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
    list(APPEND flags -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL "-real")
    list(APPEND flags -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
  endif()
endforeach()
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND flags -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()
if(GPUWAIT_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()
add_custom_command(OUTPUT ${image}
  COMMAND ${CMAKE_CUDA_COMPILER} ${flags} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${image}
  DEPENDS kernels.cu records.hpp watch.cuh
  COMMENT "Building the probe kernels" VERBATIM)

gpuwait_layer(probes SOURCES . ${image} PUBLIC gpuwait_trace CUDA::cudart_static Threads::Threads)
target_compile_definitions(gpuwait_probes PRIVATE GPUWAIT_KERNEL_IMAGE="${image}")
# The assembler reads the image, which the compiler's list of dependencies does not show.
set_source_files_properties(kernel_library.cpp PROPERTIES OBJECT_DEPENDS ${image} SKIP_UNITY_BUILD_INCLUSION ON)
