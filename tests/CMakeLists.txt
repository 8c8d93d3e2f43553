include(GoogleTest)

foreach(folder support trace collectors scenarios analysis reports cli gpu)
  add_subdirectory(${folder})
endforeach()
