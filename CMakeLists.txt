cmake_minimum_required(VERSION 3.25)
project(oplens VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(OPLENS_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(deploy/cmake/targets.cmake)
include(deploy/cmake/dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(server)
add_subdirectory(client)
if(OPLENS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
