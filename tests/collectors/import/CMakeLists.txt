gpuwait_tests(import
  SOURCES nsight_test.cpp open_trace_test.cpp pytorch_test.cpp real_traces_test.cpp turns_test.cpp untrusted_test.cpp
  LINK gpuwait_import SQLiteCpp ZLIB::ZLIB)
