# Each folder is one library, which names what it depends on.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
add_library(oplens_core INTERFACE)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_subdirectory(${name})
  target_link_libraries(oplens_core INTERFACE oplens_${name})
endforeach()
