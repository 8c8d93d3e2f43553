find_package(benchmark REQUIRED)

add_executable(empty_launches empty_launches.cu)
add_executable(requests requests.cu)
target_link_libraries(requests PRIVATE ${CMAKE_DL_LIBS})

add_library(cupti_floor MODULE cupti_floor.cpp)
target_include_directories(cupti_floor SYSTEM PRIVATE ${GPUWAIT_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cupti_floor PRIVATE gpuwait_options ${GPUWAIT_CUPTI_LIBRARY})
set_target_properties(cupti_floor PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

gpuwait_layer(repeated SOURCES repeated.cpp PUBLIC gpuwait_import)

add_executable(repeat_trace repeat_trace.cpp)
target_link_libraries(repeat_trace PRIVATE gpuwait_repeated)

add_executable(stages_benchmark stages_benchmark.cpp)
target_link_libraries(stages_benchmark PRIVATE gpuwait_repeated gpuwait_analysis benchmark::benchmark_main)
target_compile_definitions(stages_benchmark PRIVATE
  GPUWAIT_RECORDING="${PROJECT_SOURCE_DIR}/tests/recordings/pytorch.gpuwait.gz")

set_target_properties(cupti_floor repeat_trace PROPERTIES INSTALL_RPATH $ORIGIN/${GPUWAIT_LIBRARIES_FROM_PROGRAMS})
install(TARGETS empty_launches requests cupti_floor repeat_trace DESTINATION bin COMPONENT benchmarks EXCLUDE_FROM_ALL)
