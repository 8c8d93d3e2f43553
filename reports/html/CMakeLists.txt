# embed(VARIABLE FILE...) sets the variable to the files' text, and configures again when one changes.
function(embed variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(all "")
  foreach(file ${ARGN})
    file(READ ${file} text)
    string(APPEND all "${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()
embed(style page.css)
embed(palette ${PROJECT_SOURCE_DIR}/reports/plot/palette.json)
embed(script parts.js theme.js address.js shares.js tails.js jobs_model.js jobs_chart.js ranks_grid.js jobs.js
      timeline_model.js timeline_lane.js timeline_canvas.js timeline_details.js timeline_input.js timeline.js page.js)
configure_file(assets.cpp.in assets.cpp @ONLY)

target_sources(gpuwait_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
