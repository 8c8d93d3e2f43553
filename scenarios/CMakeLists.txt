# embed_scenarios(FOLDER) writes the source of FOLDER_scenarios(), which holds the folder's TOML files.
function(embed_scenarios folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    file(READ ${file} text)
    string(APPEND entries "      {\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  configure_file(library.cpp.in ${folder}_scenarios.cpp @ONLY)
endfunction()
embed_scenarios(library)
embed_scenarios(survey)

gpuwait_layer(scenarios
  SOURCES . load plan run worker
          ${CMAKE_CURRENT_BINARY_DIR}/library_scenarios.cpp ${CMAKE_CURRENT_BINARY_DIR}/survey_scenarios.cpp
  PUBLIC gpuwait_analysis gpuwait_collectors
  PRIVATE tomlplusplus::tomlplusplus)
gpuwait_optimize(gpuwait_scenarios -Og scenarios load plan run)

# A program links one of these two, which give the layers around them their GPU or say that there is none.
gpuwait_layer(no_cuda SOURCES worker/no_cuda PUBLIC gpuwait_scenarios)
if(GPUWAIT_CUDA)
  gpuwait_layer(cuda SOURCES worker/cuda PUBLIC gpuwait_scenarios gpuwait_probes gpuwait_cupti)
endif()

# What run, check, survey, doctor and export do with scenarios. It lies above the importers and the reports.
gpuwait_layer(checks SOURCES check stand_in PUBLIC gpuwait_scenarios gpuwait_import gpuwait_reports)
gpuwait_optimize(gpuwait_checks -Og)
target_compile_definitions(gpuwait_checks PRIVATE GPUWAIT_VERSION="${PROJECT_VERSION}")
