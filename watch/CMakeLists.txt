gpuwait_layer(watch SOURCES . PUBLIC gpuwait_collectors gpuwait_reports)
gpuwait_optimize(gpuwait_watch -Og)
