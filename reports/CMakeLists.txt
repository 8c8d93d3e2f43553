gpuwait_layer(reports
  SOURCES csv_export.cpp csv_files.cpp csv_writer.cpp draft_file.cpp headline.cpp metric_tables.cpp sheet.cpp short_name.cpp
          summary_json.cpp summary_report.cpp summary_text.cpp table.cpp text.cpp time_slicing.cpp
          survey_report.cpp warnings.cpp wording.cpp
  PUBLIC gpuwait_analysis
  PRIVATE nlohmann_json::nlohmann_json)
