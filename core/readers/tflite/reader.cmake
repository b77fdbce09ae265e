# Reading a table is many small calls, which pay to inline.
file(GLOB tflite_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cc)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O2")
  set_source_files_properties(${tflite_sources} PROPERTIES COMPILE_OPTIONS -O3)
endif()
