gpuwait_tests(analysis
  LINK gpuwait_collectors gpuwait_analysis gpuwait_test_support rapidcheck)
target_compile_definitions(analysis_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
# For NVIDIA's occupancy calculator, with which ours is compared.
target_include_directories(analysis_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_subdirectory(simulation)
add_subdirectory(path)
add_subdirectory(ranks)
