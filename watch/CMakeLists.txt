gpuwait_layer(watch SOURCES . PUBLIC gpuwait_collectors gpuwait_reports PRIVATE Boost::headers ${GPUWAIT_RE2_LIBRARY})
gpuwait_optimize(gpuwait_watch -Og)
