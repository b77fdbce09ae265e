# What pyproject.toml puts in the wheel. The programs come from the checkout's own ./build, so that a finished build is
# not made again.
cmake_minimum_required(VERSION 3.25)
project(oplens_wheel NONE)
find_package(Python REQUIRED COMPONENTS Interpreter)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
find_program(STRIP strip REQUIRED)

set(programs ${CMAKE_CURRENT_BINARY_DIR}/oplens ${CMAKE_CURRENT_BINARY_DIR}/oplensd)
add_custom_target(contents ALL USES_TERMINAL
  COMMAND ${root}/deploy/build
  COMMAND ${STRIP} -o oplens ${root}/build/bin/oplens
  COMMAND ${STRIP} -o oplensd ${root}/build/bin/oplensd
  COMMAND Python::Interpreter ${root}/client/python/write_messages.py messages.py)

install(PROGRAMS ${programs} DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/messages.py DESTINATION oplens)
install(FILES ${root}/core/gate/policy.schema.json ${root}/core/support/profile.schema.json
        DESTINATION ${SKBUILD_DATA_DIR}/share/oplens/schemas)
install(DIRECTORY ${root}/proto/oplens DESTINATION ${SKBUILD_DATA_DIR}/share/oplens/proto)
