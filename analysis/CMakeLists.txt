gpuwait_layer(analysis SOURCES . device gate graph host jobs metrics path ranks replay replay/gpu stats survey waits waits/causes
  PUBLIC gpuwait_trace PRIVATE Boost::headers ${GPUWAIT_RE2_LIBRARY})
# For cuda_occupancy.h, which needs no GPU and no library.
target_include_directories(gpuwait_analysis SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
gpuwait_optimize(gpuwait_analysis -Og survey)
