gpuwait_tests(import
  LINK gpuwait_import SQLiteCpp ZLIB::ZLIB)
