find_package(GTest CONFIG REQUIRED)

# Optimising test code would double the build and gain nothing.
add_compile_options(-O0)

add_subdirectory(support)

# Each folder of unit/ is one program, so that work on one part builds only that part's tests.
file(GLOB folders CONFIGURE_DEPENDS unit/*)
add_custom_target(unit_tests)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_test PRIVATE oplens_test_support GTest::gtest_main)
  # A folder's links.cmake names what it needs beyond the core, as `libraries`, and the `programs` that it runs.
  set(libraries)
  set(programs)
  include(${folder}/links.cmake OPTIONAL)
  target_link_libraries(${name}_test PRIVATE ${libraries})
  add_dependencies(${name}_test oplens_test_support ${programs})
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(unit_tests ${name}_test)
endforeach()
