gpuwait_layer(import SOURCES . nsight pytorch
  PUBLIC gpuwait_trace
  PRIVATE gpuwait_analysis gpuwait_collectors simdjson::simdjson SQLiteCpp LibArchive::LibArchive ZLIB::ZLIB)
