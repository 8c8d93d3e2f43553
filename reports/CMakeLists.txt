gpuwait_layer(reports
  SOURCES csv_export.cpp csv_files.cpp csv_writer.cpp draft_file.cpp explanation.cpp explanation_json.cpp
          explanation_text.cpp headline.cpp metric_tables.cpp remedies.cpp sheet.cpp short_name.cpp
          summary_json.cpp summary_report.cpp summary_text.cpp survey_report.cpp table.cpp text.cpp
          time_slicing.cpp warnings.cpp wording.cpp markup.cpp
          gate/check_wording.cpp gate/records.cpp gate/sections.cpp perfetto/events.cpp perfetto/layout.cpp
  PUBLIC gpuwait_analysis
  PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(html)
add_subdirectory(plot)
