include(GoogleTest)

foreach(folder support trace collectors scenarios analysis reports cli fuzz pictures package gpu)
  add_subdirectory(${folder})
endforeach()
