# The programs that tests/bench/run builds and drives.
add_compile_options(-O2)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# A line of OPLENS_METHOD(Name) for each unary RPC, so that a new one is timed without a change here.
set(service ${PROJECT_SOURCE_DIR}/proto/oplens/v1/inspector.proto)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${service})
file(READ ${service} text)
string(REGEX MATCHALL "rpc [A-Za-z]+\\([A-Za-z]+\\) returns \\([A-Za-z]+\\)" methods "${text}")
list(TRANSFORM methods REPLACE "rpc ([A-Za-z]+).*" "OPLENS_METHOD(\\1)\n")
list(JOIN methods "" methods)
file(CONFIGURE OUTPUT unary_methods.inc CONTENT "${methods}")

add_executable(stopwatch EXCLUDE_FROM_ALL stopwatch.cc)

add_executable(time_call EXCLUDE_FROM_ALL time_call.cc)
target_include_directories(time_call PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(time_call PRIVATE oplens_client)

add_executable(time_get_node EXCLUDE_FROM_ALL time_get_node.cc)
target_include_directories(time_get_node PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(time_get_node PRIVATE oplens_client oplens_health_proto absl::random_random)
