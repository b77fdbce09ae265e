find_package(spdlog CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)

# gRPC serves health by itself, but reflection can describe it, and so grpcurl call it, only if its .proto is linked.
find_path(GRPC_PROTO_ROOT grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
add_library(oplens_health_proto OBJECT)
oplens_generate_protos(oplens_health_proto ${GRPC_PROTO_ROOT} MESSAGES grpc/health/v1/health.proto)

add_library(oplens_reflection_proto STATIC)
oplens_generate_protos(oplens_reflection_proto ${GRPC_PROTO_ROOT} MESSAGES grpc/reflection/v1alpha/reflection.proto)

oplens_library(oplens_daemon oplens_service oplens_reflection_proto spdlog::spdlog PkgConfig::prometheus
               ${CIVETWEB_LIBRARY})
# No code refers to the service's own description, so the linker would leave it in the archive.
target_link_libraries(oplens_daemon INTERFACE $<FILTER:$<TARGET_OBJECTS:oplens_proto>,INCLUDE,/inspector[.]pb[.]>)
add_executable(oplensd main.cc)
target_link_libraries(oplensd PRIVATE oplens_daemon oplens_health_proto CLI11::CLI11)
target_compile_definitions(oplensd PRIVATE OPLENS_VERSION="${PROJECT_VERSION}")
