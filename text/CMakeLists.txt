gpuwait_layer(text SOURCES . PUBLIC fmt::fmt)
