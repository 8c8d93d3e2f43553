# stand_in(TARGET SOURCE FOLDER NAME VERSION) builds SOURCE.cpp as libNAME.so.VERSION. Each has a folder of its own, so
# that a test chooses among them with LD_LIBRARY_PATH.
function(stand_in target source folder name version)
  add_library(${target} SHARED ${source}.cpp)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version} BUILD_RPATH ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins/${folder})
  target_include_directories(${target} SYSTEM PUBLIC ${GPUWAIT_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE gpuwait_options)
  gpuwait_optimize(${target} -O0)
endfunction()
stand_in(stand_in_driver stand_in_driver driver cuda 1)
stand_in(stand_in_cupti stand_in_cupti cupti cupti 13)
stand_in(stand_in_cupti_12 stand_in_cupti cupti cupti 12)
stand_in(old_cupti old_cupti old-cupti cupti 13)
stand_in(fast_clock fast_clock clock fast_clock 1)
target_link_libraries(stand_in_cupti PRIVATE stand_in_driver)
target_link_libraries(stand_in_cupti_12 PRIVATE stand_in_driver)
target_compile_definitions(stand_in_cupti_12 PRIVATE STAND_IN_12_2)
# Both would make the link libcupti.so.
set_target_properties(stand_in_cupti_12 PROPERTIES SUFFIX .so.12)
set_property(TARGET stand_in_cupti_12 PROPERTY SOVERSION)

add_library(guest_steps SHARED guest_steps.cpp)
set_target_properties(guest_steps PROPERTIES BUILD_RPATH "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-ins)
target_link_libraries(guest_steps PRIVATE stand_in_driver gpuwait_cupti gpuwait_spool -lstdc++ -lsupc++)
gpuwait_optimize(guest_steps -O0)

add_executable(cuda_guest cuda_guest.cpp)
set_target_properties(cuda_guest PROPERTIES BUILD_RPATH "")
target_link_libraries(cuda_guest PRIVATE guest_steps gpuwait_options)
target_compile_options(cuda_guest PRIVATE -g)
gpuwait_optimize(cuda_guest -O0)
add_dependencies(cuda_guest stand_in_cupti stand_in_cupti_12 old_cupti fast_clock gpuwait)

foreach(name check cuda_versions record sampler watch watch_deaths watch_faults watch_hangs watch_jobs)
  add_test(NAME inject.${name} COMMAND ${GPUWAIT_TEST_PYTHON} -B -m unittest -v ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(inject.${name} PROPERTIES LABELS inject TIMEOUT 600
                       ENVIRONMENT GPUWAIT_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
# Beside other tests their programs would wait for a core, and be told so.
set_tests_properties(inject.check inject.sampler inject.watch inject.watch_hangs inject.watch_jobs
                     PROPERTIES RUN_SERIAL ON)
