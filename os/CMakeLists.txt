gpuwait_layer(os SOURCES . PUBLIC gpuwait_text)
gpuwait_optimize(gpuwait_os -Og)
