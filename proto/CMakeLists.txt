file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} oplens/*.proto)
add_library(oplens_proto STATIC)
oplens_generate_protos(oplens_proto ${CMAKE_CURRENT_SOURCE_DIR} MESSAGES ${protos} SERVICES oplens/v1/inspector.proto)
