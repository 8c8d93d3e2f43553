# What also runs inside other people's programs. It needs nothing at run time that they might lack, or have
# in another version.
gpuwait_layer(spool SOURCES spool PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
# The shared libstdc++ hides the demangler of op_names.cpp. It comes first, so that libsupc++ supplies nothing else.
target_link_libraries(gpuwait_spool INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-lstdc++;-lsupc++>")
set_target_properties(gpuwait_spool PROPERTIES POSITION_INDEPENDENT_CODE ON DISABLE_PRECOMPILE_HEADERS ON)

if(GPUWAIT_CUDA)
  gpuwait_layer(cupti SOURCES cupti PUBLIC gpuwait_spool)
  set_target_properties(gpuwait_cupti PROPERTIES POSITION_INDEPENDENT_CODE ON DISABLE_PRECOMPILE_HEADERS ON)
  target_include_directories(gpuwait_cupti SYSTEM PUBLIC ${GPUWAIT_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})

  add_library(gpuwait_inject MODULE)
  gpuwait_sources(gpuwait_inject inject)
  target_link_libraries(gpuwait_inject PRIVATE gpuwait_cupti)
  target_link_options(gpuwait_inject PRIVATE -static-libstdc++ LINKER:-z,nodelete,-z,defs
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/inject.map)
  set_target_properties(gpuwait_inject PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUWAIT_LIBRARIES})
  set(injection_library ${GPUWAIT_LIBRARIES_FROM_PROGRAMS}/libgpuwait_inject.so)
endif()

gpuwait_layer(collectors SOURCES host join record window PUBLIC gpuwait_spool gpuwait_trace
              PRIVATE ${GPUWAIT_DW_LIBRARY} ${GPUWAIT_UTF8PROC_LIBRARY})
target_compile_definitions(gpuwait_collectors PRIVATE GPUWAIT_INJECTION_LIBRARY="${injection_library}")

add_subdirectory(import)
