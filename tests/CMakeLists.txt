find_package(GTest CONFIG REQUIRED)

# Optimising test code would double the build and gain nothing.
add_compile_options(-O0)

# oplens_test(NAME SOURCE...): the program NAME_test, run from the top of the project.
function(oplens_test name)
  add_executable(${name}_test ${ARGN})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE oplens_test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

add_subdirectory(support)
add_subdirectory(rules)
add_subdirectory(fuzz)
add_subdirectory(bench)

# The manual's C++ example must keep compiling. tests/packaging/run builds it as an outside project.
add_executable(first_op packaging/consumer/first_op.cc)
set_target_properties(first_op PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(first_op PRIVATE oplens::client)

# Each folder of unit/ is one program, so that work on one part builds only that part's tests. Its links.cmake names
# the `libraries` that it needs beyond the core, and the `programs` that it runs.
file(GLOB folders CONFIGURE_DEPENDS unit/*)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  oplens_test(${name} ${sources})
  oplens_unite(${name}_test ${sources})
  set(libraries)
  set(programs)
  include(${folder}/links.cmake OPTIONAL)
  target_link_libraries(${name}_test PRIVATE ${libraries})
  add_dependencies(${name}_test oplens_test_support ${programs})
endforeach()
