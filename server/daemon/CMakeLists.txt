# Debian has spdlog and fmt only as shared libraries, or as headers.
find_path(SPDLOG_INCLUDE_DIR spdlog/spdlog-inl.h REQUIRED)

# gRPC serves health by itself, but reflection can describe it, and so grpcurl call it, only if its .proto is linked.
find_path(GRPC_PROTO_ROOT grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
add_library(oplens_health_proto OBJECT)
oplens_generate_protos(oplens_health_proto ${GRPC_PROTO_ROOT} MESSAGES grpc/health/v1/health.proto)
add_library(oplens_reflection_v1_proto OBJECT)
oplens_generate_protos(oplens_reflection_v1_proto ${GRPC_PROTO_ROOT} MESSAGES grpc/reflection/v1/reflection.proto)

add_library(oplens_reflection_proto STATIC)
oplens_generate_protos(oplens_reflection_proto ${GRPC_PROTO_ROOT} MESSAGES grpc/reflection/v1alpha/reflection.proto)

oplens_library(oplens_daemon oplens_service oplens_http oplens_reflection_proto)
target_include_directories(oplens_daemon SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR})
target_compile_definitions(oplens_daemon PRIVATE SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)
# No code refers to the service's own description, so the linker would leave it in the archive.
target_link_libraries(oplens_daemon INTERFACE $<FILTER:$<TARGET_OBJECTS:oplens_proto>,INCLUDE,/inspector[.]pb[.]>)
oplens_program(oplensd oplens_daemon oplens_health_proto oplens_reflection_v1_proto)
