# Reading a tensor or an operator is many small calls, which pay to inline.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O2")
  set(hot model_file.cc operators.cc options.cc reader.cc tensors.cc)
  list(TRANSFORM hot PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
  set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O3)
endif()
