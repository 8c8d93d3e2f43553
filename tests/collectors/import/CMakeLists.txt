gpuwait_tests(import
  LINK gpuwait_import SQLiteCpp LibArchive::LibArchive)
target_compile_definitions(import_tests PRIVATE GPUWAIT_SOURCE="${PROJECT_SOURCE_DIR}")
