gpuwait_tests(gpu LABEL gpu
  LINK gpuwait_test_program gpuwait_test_support gpuwait_import gpuwait_probes nlohmann_json::nlohmann_json)

add_executable(busy ${PROJECT_SOURCE_DIR}/examples/busy.cu)
add_executable(unruly unruly.cu)
add_executable(in_cuda ${PROJECT_SOURCE_DIR}/examples/troubles/in_cuda.cu)
target_compile_options(in_cuda PRIVATE -g)
add_executable(holds ${PROJECT_SOURCE_DIR}/examples/troubles/holds.cu)
add_executable(stencil ${PROJECT_SOURCE_DIR}/examples/ci/stencil.cu)
add_dependencies(gpu_tests busy holds in_cuda stencil unruly)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/gpuwait)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/share/gpuwait/examples SYMBOLIC)
