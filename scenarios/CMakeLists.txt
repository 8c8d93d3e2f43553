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
  SOURCES budget_loader.cpp loader.cpp scenario.cpp step.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/library_scenarios.cpp ${CMAKE_CURRENT_BINARY_DIR}/survey_scenarios.cpp
          load/field.cpp load/kernel_loader.cpp load/measure_loader.cpp load/mix_loader.cpp load/quantity.cpp
          load/document.cpp load/question_loader.cpp load/spelling.cpp load/step_loader.cpp load/sweep.cpp
          load/size_limits.cpp
          plan/consistency.cpp plan/deadlock.cpp plan/plan.cpp plan/schedule.cpp plan/shape.cpp
          run/activity_index.cpp run/assembler.cpp run/call_assembler.cpp run/channel.cpp
          run/child_process.cpp run/command_assembler.cpp run/commands.cpp run/mps.cpp
          run/op_assembler.cpp run/runner.cpp run/start_line.cpp run/workers.cpp
          worker/block_slots.cpp worker/cuda_backend.cpp worker/cuda_task.cpp worker/graph_capture.cpp
          worker/kernel_call.cpp worker/pacer.cpp worker/pass.cpp worker/process_resources.cpp worker/serve.cpp
          worker/task_steps.cpp
  PUBLIC gpuwait_trace gpuwait_probes gpuwait_collectors
  PRIVATE tomlplusplus::tomlplusplus)
