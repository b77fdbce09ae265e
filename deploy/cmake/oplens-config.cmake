# find_package(oplens) gives the target oplens::client.
include(CMakeFindDependencyMacro)
enable_language(C)  # gRPC's own search needs it.
find_dependency(absl CONFIG)
find_dependency(OpenSSL)
find_dependency(Protobuf)
find_dependency(gRPC CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/oplens-targets.cmake)
