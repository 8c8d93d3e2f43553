gpuwait_layer(reports
  SOURCES . answer csv document explain gate html perfetto summary survey whatif
  PUBLIC gpuwait_analysis
  PRIVATE Boost::headers nlohmann_json::nlohmann_json)
gpuwait_optimize(gpuwait_reports -Og)

add_subdirectory(html)
add_subdirectory(plot)
