option(GPUWAIT_WERROR "Treat compiler warnings as errors" OFF)
option(GPUWAIT_SANITIZE "Build host code with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

add_library(gpuwait_options INTERFACE)
target_include_directories(gpuwait_options INTERFACE ${PROJECT_SOURCE_DIR})
# Designated initializers leave optional members out on purpose.
target_compile_options(gpuwait_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CXX>:-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=>")
# When it optimizes, GCC 12 sees overlapping copies and uninitialized bytes in ordinary uses of std::string.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(gpuwait_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>
    $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release,RelWithDebInfo>>:-Wno-maybe-uninitialized>)
endif()
if(GPUWAIT_WERROR)
  target_compile_options(gpuwait_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
if(GPUWAIT_SANITIZE)
  target_compile_options(gpuwait_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all;-D_GLIBCXX_ASSERTIONS>")
  # AddressSanitizer calls dlopen on the program's behalf, which finds CUPTI through RPATH but not RUNPATH.
  target_link_options(gpuwait_options INTERFACE -fsanitize=address,undefined LINKER:--disable-new-dtags)
endif()

# gpuwait_layer(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes the folder's one library, gpuwait_NAME.
function(gpuwait_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(gpuwait_${name} STATIC ${arg_SOURCES})
  target_link_libraries(gpuwait_${name} PUBLIC gpuwait_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# gpuwait_tests(NAME SOURCES ... LINK ... [LABEL gpu]) makes the test program NAME_tests.
function(gpuwait_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LINK")
  if(NOT arg_LABEL)
    set(arg_LABEL host)
  endif()
  # GPU tests measure, so nothing may run beside them.
  string(COMPARE EQUAL ${arg_LABEL} gpu serial)
  add_executable(${name}_tests ${arg_SOURCES})
  target_link_libraries(${name}_tests PRIVATE gpuwait_options ${arg_LINK} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX ${name}.
                       PROPERTIES LABELS ${arg_LABEL} RUN_SERIAL ${serial} TIMEOUT 300
                                  ENVIRONMENT RC_PARAMS=seed=1)
endfunction()
