# A project outside oplens that uses its client: from the git repository OPLENS_GIT if that is set, or else as installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(OPLENS_GIT)
  include(FetchContent)
  FetchContent_Declare(oplens GIT_REPOSITORY ${OPLENS_GIT} GIT_TAG ${OPLENS_COMMIT})
  FetchContent_MakeAvailable(oplens)
  if(TARGET oplensd OR TARGET oplens_core)
    message(FATAL_ERROR "A user of the client should build no server")
  endif()
else()
  find_package(oplens 0.1 REQUIRED)
endif()

add_executable(first_op first_op.cc)
target_link_libraries(first_op PRIVATE oplens::client)
