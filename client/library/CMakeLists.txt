add_library(oplens_client STATIC oplens/client.cc)
add_library(oplens::client ALIAS oplens_client)
target_include_directories(oplens_client PUBLIC .)
target_link_libraries(oplens_client PUBLIC oplens_proto absl::statusor absl::function_ref)
