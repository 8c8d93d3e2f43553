option(GPUWAIT_WERROR "Treat compiler warnings as errors" OFF)
option(GPUWAIT_SANITIZE "Build host code with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPUWAIT_UNITY "Compile the files of each folder as one unit" ON)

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
  # These three take a quarter of the build's time, and AddressSanitizer reports the use of a null pointer too.
  if(NOT GPUWAIT_FUZZ)
    target_compile_options(gpuwait_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=null,alignment,vptr>")
  endif()
  # AddressSanitizer calls dlopen on the program's behalf, which finds CUPTI through RPATH but not RUNPATH.
  target_link_options(gpuwait_options INTERFACE -fsanitize=address,undefined LINKER:--disable-new-dtags)
endif()

# gpuwait_sources(TARGET PATH...) adds those files, and the .cpp files that lie directly in those folders.
# A folder is compiled as one unit, so that its headers are parsed and its templates instantiated once. The names
# in its anonymous namespaces must therefore differ.
function(gpuwait_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUWAIT_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(path ${ARGN})
    get_filename_component(files ${path} ABSOLUTE)
    if(IS_DIRECTORY ${files})
      get_filename_component(folder ${files} NAME)
      file(GLOB files CONFIGURE_DEPENDS ${files}/*.cpp)
      set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${folder})
    endif()
    target_sources(${target} PRIVATE ${files})
  endforeach()
endfunction()

# gpuwait_optimize(TARGET FLAG [FOLDER...]) replaces the level of an optimized build, for code whose speed matters less than
# the time that it takes to compile.
function(gpuwait_optimize target flag)
  if(NOT ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${flag}>)
  endif()
  foreach(folder ${ARGN})
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${folder}_cxx.cxx
                                PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:${flag}>)
  endforeach()
endfunction()

# The standard library's headers take longer to parse than most of our files, so they are parsed once. A
# precompiled header serves only targets with its flags: one is for optimized code, and one for the tests.
function(gpuwait_precompile name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PRIVATE gpuwait_options fmt::fmt)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <optional> <set>
                            <span> <string> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()
gpuwait_precompile(gpuwait_headers)

# gpuwait_layer(NAME SOURCES PATH... [PUBLIC ...] [PRIVATE ...]) makes the library gpuwait_NAME.
function(gpuwait_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(gpuwait_${name} STATIC)
  gpuwait_sources(gpuwait_${name} ${arg_SOURCES})
  target_link_libraries(gpuwait_${name} PUBLIC gpuwait_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_precompile_headers(gpuwait_${name} REUSE_FROM gpuwait_headers)
endfunction()

# Tests spend their time in the product's libraries, so their own code is not optimized.
function(gpuwait_test_code target)
  gpuwait_optimize(${target} -O0)
  target_link_libraries(${target} PRIVATE gpuwait_options fmt::fmt GTest::gmock)
  set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM gpuwait_test_headers)
  add_dependencies(${target} gpuwait_test_headers)
endfunction()

# gpuwait_tests(NAME LINK ... [LABEL gpu] [SOURCES PATH...]) makes the test program NAME_tests, from this
# folder's *_test.cpp and the further sources.
function(gpuwait_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LINK")
  if(NOT arg_LABEL)
    set(arg_LABEL host)
  endif()
  # GPU tests measure, so nothing may run beside them.
  string(COMPARE EQUAL ${arg_LABEL} gpu serial)
  file(GLOB files CONFIGURE_DEPENDS *_test.cpp)
  set_source_files_properties(${files} ${arg_SOURCES} PROPERTIES UNITY_GROUP ${name})
  add_executable(${name}_tests)
  gpuwait_sources(${name}_tests ${files} ${arg_SOURCES})
  gpuwait_test_code(${name}_tests)
  if(arg_LABEL STREQUAL host)
    add_dependencies(host_tests ${name}_tests)
  endif()
  target_link_libraries(${name}_tests PRIVATE gpuwait_options ${arg_LINK} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX ${name}.
                       PROPERTIES LABELS ${arg_LABEL} RUN_SERIAL ${serial} TIMEOUT 300
                                  ENVIRONMENT RC_PARAMS=seed=1)
endfunction()
