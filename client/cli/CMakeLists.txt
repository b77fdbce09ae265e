oplens_library(oplens_cli oplens_client oplens_service)
add_executable(oplens main.cc)
target_link_libraries(oplens PRIVATE oplens_cli CLI11::CLI11)
target_compile_definitions(oplens PRIVATE OPLENS_VERSION="${PROJECT_VERSION}")
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O1)  # CLI11 is slow to optimise, and runs once.
if(OPLENS_STATIC)
  target_link_options(oplens PRIVATE -static-libstdc++ -static-libgcc -Wl,--as-needed)
endif()
