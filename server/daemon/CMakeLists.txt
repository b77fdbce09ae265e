# gRPC serves health by itself, but reflection can describe it, and so grpcurl call it, only if its .proto is linked.
find_path(GRPC_PROTO_ROOT grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
add_library(oplens_health_proto OBJECT)
oplens_generate_protos(oplens_health_proto ${GRPC_PROTO_ROOT} MESSAGES grpc/health/v1/health.proto)

oplens_library(oplens_daemon oplens_service gRPC::grpc++_reflection spdlog::spdlog)
add_executable(oplensd main.cc)
target_link_libraries(oplensd PRIVATE oplens_daemon oplens_health_proto CLI11::CLI11)
target_compile_definitions(oplensd PRIVATE OPLENS_VERSION="${PROJECT_VERSION}")
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 is slow to optimise, and runs once.
