# Part of `cmake --install`. Copies the shared libraries that `program` needs into `folder`, where they find each
# other. Each is one plain file under the name that the loader asks for, since a wheel cannot hold links.
function(bundle_libraries program folder strip of_the_system)
  if(NOT IS_ABSOLUTE "${folder}")
    set(folder "${CMAKE_INSTALL_PREFIX}/${folder}")
  endif()
  find_program(patchelf patchelf REQUIRED)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
       CONFLICTING_DEPENDENCIES_PREFIX twice PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(${of_the_system})\\.so")
  # A library that lies in two places is taken from the first.
  foreach(name ${twice_FILENAMES})
    list(GET twice_${name} 0 library)
    list(APPEND libraries "${library}")
  endforeach()
  foreach(library ${libraries})
    get_filename_component(name "${library}" NAME)
    file(REAL_PATH "${library}" library)
    file(INSTALL "${library}" DESTINATION "${folder}" RENAME "${name}" TYPE FILE)
    set(copy "$ENV{DESTDIR}${folder}/${name}")
    execute_process(COMMAND "${strip}" --strip-unneeded "${copy}" COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND "${patchelf}" --set-rpath [[$ORIGIN]] "${copy}" COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()
