gpuwait_layer(import SOURCES . nsight pytorch
  PUBLIC gpuwait_trace
  PRIVATE gpuwait_collectors simdjson::simdjson SQLiteCpp ZLIB::ZLIB)
