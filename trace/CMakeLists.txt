gpuwait_layer(trace
  SOURCES clock_map.cpp counter.cpp device.cpp invariants.cpp merge.cpp metric.cpp occupancy.cpp pattern.cpp
          range_jobs.cpp total_time.cpp trace.cpp units.cpp
          file/block_blob.cpp file/hardware_tables.cpp file/host_tables.cpp file/job_tables.cpp
          file/op_tables.cpp file/pending_file.cpp file/provenance_tables.cpp file/question_json.cpp
          file/read.cpp file/row_reader.cpp file/schema.cpp file/temporary_files.cpp
          file/untrusted_database.cpp file/write.cpp
  PUBLIC fmt::fmt
  PRIVATE SQLiteCpp nlohmann_json::nlohmann_json)
# For cuda_occupancy.h, which needs no GPU and no library.
target_include_directories(gpuwait_trace SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
