gpuwait_layer(collectors
  SOURCES api_calls.cpp buffer_pool.cpp cupti_collector.cpp cupti_decoder.cpp cupti_library.cpp op_names.cpp
  PUBLIC gpuwait_trace Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(gpuwait_collectors SYSTEM PUBLIC ${GPUWAIT_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})

add_subdirectory(import)
