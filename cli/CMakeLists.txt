add_executable(gpuwait
  check.cpp compare.cpp completion.cpp gate.cpp option_values.cpp output_files.cpp plot.cpp
  doctor.cpp dry_run.cpp explain.cpp export.cpp foreground.cpp interruption.cpp list.cpp main.cpp
  measure.cpp output_name.cpp progress.cpp record.cpp run.cpp show.cpp summary.cpp survey.cpp traces.cpp)
add_dependencies(gpuwait gpuwait_inject)
target_link_libraries(gpuwait PRIVATE gpuwait_scenarios gpuwait_import gpuwait_reports CLI11::CLI11)
set_source_files_properties(main.cpp measure.cpp record.cpp
  PROPERTIES COMPILE_DEFINITIONS GPUWAIT_VERSION="${PROJECT_VERSION}")
set_source_files_properties(plot.cpp PROPERTIES COMPILE_DEFINITIONS GPUWAIT_PLOT="../${GPUWAIT_PLOT}/plot.py")
