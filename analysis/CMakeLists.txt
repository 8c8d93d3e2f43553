gpuwait_layer(analysis SOURCES . device gate graph host jobs metrics path ranks replay replay/gpu stats survey waits waits/causes
  PUBLIC gpuwait_trace PRIVATE Boost::headers ${GPUWAIT_RE2_LIBRARY})
gpuwait_optimize(gpuwait_analysis -Og survey)
