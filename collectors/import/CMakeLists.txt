gpuwait_layer(import
  SOURCES assemble.cpp call_index.cpp device_limits.cpp executing.cpp input_file.cpp notes.cpp open_trace.cpp
          records.cpp roster.cpp turns.cpp
          nsight/hardware.cpp nsight/read.cpp nsight/rows.cpp
          pytorch/events.cpp pytorch/microseconds.cpp pytorch/read.cpp
  PUBLIC gpuwait_trace
  PRIVATE gpuwait_collectors simdjson::simdjson SQLiteCpp ZLIB::ZLIB)
