file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} oplens/*.proto)
add_library(oplens_proto STATIC)
oplens_generate_protos(oplens_proto ${CMAKE_CURRENT_SOURCE_DIR} MESSAGES ${protos} SERVICES oplens/v1/inspector.proto)

# The parts of the API that a .proto cannot state.
add_library(oplens_conventions STATIC conventions/oplens/address.cc conventions/oplens/digest.cc)
target_include_directories(oplens_conventions PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/conventions>)
target_link_libraries(oplens_conventions PUBLIC absl::statusor absl::strings OpenSSL::Crypto)
