# `cmake --install`, and the Debian package that the target `package` makes of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The API and the client library.
install(DIRECTORY proto/oplens DESTINATION ${CMAKE_INSTALL_DATADIR}/oplens/proto)
install(DIRECTORY client/library/oplens proto/conventions/oplens ${PROJECT_BINARY_DIR}/proto/generated/oplens
        TYPE INCLUDE FILES_MATCHING PATTERN *.h)
foreach(name client conventions proto)
  set_target_properties(oplens_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS oplens_${name} EXPORT oplens-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/oplens)
install(EXPORT oplens-targets NAMESPACE oplens:: DESTINATION ${package_folder})
write_basic_package_version_file(oplens-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES deploy/cmake/oplens-config.cmake ${PROJECT_BINARY_DIR}/oplens-config-version.cmake
        DESTINATION ${package_folder})

if(NOT OPLENS_PROGRAMS)
  return()
endif()

install(TARGETS oplens oplensd)
install(FILES core/gate/policy.schema.json core/support/profile.schema.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/oplens/schemas)
install(FILES deploy/systemd/oplensd.service DESTINATION lib/systemd/system)
install(DIRECTORY docs/ TYPE DOC PATTERN tools EXCLUDE)
set(manuals ${PROJECT_BINARY_DIR}/manuals)
install(CODE "set(bin \"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\")\nset(out \"${manuals}\")")
install(SCRIPT deploy/cmake/write_manuals.cmake)
install(FILES ${manuals}/oplens.1 ${manuals}/oplensd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manuals}/oplens DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The oplens maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Tells what a node of a Circle, TFLite, ONNX or TensorFlow model is, where it came
from, and whether it will run on a backend.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgrpc++-dev, libprotobuf-dev, libssl-dev, protobuf-compiler-grpc")
include(CPack)
