include(GoogleTest)

foreach(folder support trace probes collectors scenarios analysis reports cli gpu)
  add_subdirectory(${folder})
endforeach()
