# The programs that tests/bench/run builds and drives.
add_compile_options(-O2)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(stopwatch EXCLUDE_FROM_ALL stopwatch.cc)

add_executable(time_call EXCLUDE_FROM_ALL time_call.cc)
target_include_directories(time_call PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(time_call PRIVATE oplens_client)

add_executable(time_get_node EXCLUDE_FROM_ALL time_get_node.cc)
target_include_directories(time_get_node PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(time_get_node PRIVATE oplens_client oplens_health_proto absl::random_random)
