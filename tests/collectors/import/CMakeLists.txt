gpuwait_tests(import
  LINK gpuwait_import SQLiteCpp LibArchive::LibArchive)
