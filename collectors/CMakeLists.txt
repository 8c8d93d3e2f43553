# What also runs inside other people's programs. It needs nothing at run time that they might lack, or have
# in another version.
gpuwait_layer(cupti SOURCES cupti PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
# The shared libstdc++ hides the demangler of op_names.cpp. It comes first, so that libsupc++ supplies nothing else.
target_link_libraries(gpuwait_cupti INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-lstdc++;-lsupc++>")
set_target_properties(gpuwait_cupti PROPERTIES POSITION_INDEPENDENT_CODE ON DISABLE_PRECOMPILE_HEADERS ON)
target_include_directories(gpuwait_cupti SYSTEM PUBLIC ${GPUWAIT_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})

add_library(gpuwait_inject MODULE)
gpuwait_sources(gpuwait_inject inject)
target_link_libraries(gpuwait_inject PRIVATE gpuwait_cupti)
target_link_options(gpuwait_inject PRIVATE -static-libstdc++ LINKER:-z,nodelete,-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/inject.map)
set_target_properties(gpuwait_inject PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUWAIT_LIBRARIES})

gpuwait_layer(collectors SOURCES host join record window PUBLIC gpuwait_cupti gpuwait_trace
              PRIVATE ${GPUWAIT_DW_LIBRARY} ${GPUWAIT_UTF8PROC_LIBRARY})
# A program's RUNPATH serves only the libraries that it names itself, so it must name those that libdw needs.
foreach(name libelf.so.1 liblzma.so.5 libbz2.so.1.0 libzstd.so.1)
  find_library(GPUWAIT_${name} ${name})
  if(GPUWAIT_${name})
    target_link_libraries(gpuwait_collectors PRIVATE -Wl,--push-state,--no-as-needed,${GPUWAIT_${name}},--pop-state)
  endif()
endforeach()
target_compile_definitions(gpuwait_collectors PRIVATE
  GPUWAIT_INJECTION_LIBRARY="${GPUWAIT_LIBRARIES_FROM_PROGRAMS}/libgpuwait_inject.so")

add_subdirectory(import)
