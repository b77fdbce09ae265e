file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} oplens/*.proto)
add_library(oplens_proto STATIC)
oplens_generate_protos(oplens_proto ${CMAKE_CURRENT_SOURCE_DIR} MESSAGES ${protos} SERVICES oplens/v1/inspector.proto)

# Lists the service's methods as a macro, from which the server and the client make their tables.
add_executable(oplens_list_methods tools/list_methods.cc)
set_target_properties(oplens_list_methods PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(oplens_list_methods PRIVATE protobuf::libprotobuf)
set(service ${CMAKE_CURRENT_SOURCE_DIR}/oplens/v1/inspector.proto)
set(methods ${CMAKE_CURRENT_BINARY_DIR}/generated/oplens/v1/inspector.methods.h)
add_custom_command(OUTPUT ${methods} DEPENDS ${service} oplens_list_methods
                   COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --descriptor_set_out=inspector.pb ${service}
                   COMMAND oplens_list_methods inspector.pb ${methods})
target_sources(oplens_proto PRIVATE ${methods})

# The parts of the API that a .proto cannot state.
add_library(oplens_conventions STATIC conventions/oplens/address.cc conventions/oplens/digest.cc
            conventions/oplens/errors.cc conventions/oplens/methods.cc)
target_include_directories(oplens_conventions PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/conventions>)
target_link_libraries(oplens_conventions PUBLIC oplens_proto absl::statusor absl::strings OpenSSL::Crypto)
