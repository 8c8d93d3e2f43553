include(GoogleTest)

foreach(folder support trace collectors scenarios analysis reports cli pictures gpu)
  add_subdirectory(${folder})
endforeach()
