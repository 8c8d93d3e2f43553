gpuwait_layer(watch SOURCES . PUBLIC gpuwait_collectors gpuwait_reports PRIVATE ${GPUWAIT_RE2_LIBRARY})
gpuwait_optimize(gpuwait_watch -Og)
