# Every library comes from the system's packages, which deploy/packages.txt lists.

option(OPLENS_STATIC "Link gRPC, Protobuf and Abseil statically, and the programs wholly so" ${PROJECT_IS_TOP_LEVEL})

# gRPC's own dependencies are linked by name, not by path, so that each program gets the archive or the shared library
# as it asks. The find modules leave a target alone if it exists.
function(oplens_link_by_name target name)
  if(OPLENS_STATIC)
    add_library(${target} INTERFACE IMPORTED)
    set_target_properties(${target} PROPERTIES IMPORTED_LIBNAME ${name} INTERFACE_LINK_LIBRARIES "${ARGN}")
  endif()
endfunction()
oplens_link_by_name(OpenSSL::Crypto crypto)
oplens_link_by_name(OpenSSL::SSL ssl OpenSSL::Crypto)
oplens_link_by_name(ZLIB::ZLIB z)
oplens_link_by_name(c-ares::cares cares)
set(c-ares_FOUND ${OPLENS_STATIC})

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Protobuf REQUIRED)
# gRPC would find RE2 as bare linker flags; as a target it can be made static below.
find_library(RE2_LIBRARY re2 REQUIRED)
if(NOT TARGET re2::re2)
  add_library(re2::re2 UNKNOWN IMPORTED)
  set_target_properties(re2::re2 PROPERTIES IMPORTED_LOCATION ${RE2_LIBRARY})
endif()
set(re2_FOUND TRUE)
find_package(gRPC CONFIG REQUIRED)
if(OPLENS_PROGRAMS)
  find_package(nlohmann_json CONFIG REQUIRED)
  find_package(CLI11 CONFIG REQUIRED)
endif()

# gRPC, Protobuf and Abseil are some fifty shared libraries, and loading them takes longer than most commands. So use
# their static archives where the system has them.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "^(absl|gRPC|protobuf|re2)::")
foreach(target IN LISTS imported)
  get_target_property(type ${target} TYPE)
  if(OPLENS_STATIC AND type MATCHES "^(SHARED|UNKNOWN)_LIBRARY$")
    get_target_property(location ${target} LOCATION)
    string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive "${location}")
    if(EXISTS "${archive}")
      set_target_properties(${target} PROPERTIES IMPORTED_CONFIGURATIONS STATIC IMPORTED_LOCATION_STATIC ${archive}
                                                 IMPORTED_LOCATION_RELEASE ${archive})
    endif()
  endif()
endforeach()

# Neither is needed; each shortens the build.
find_program(CCACHE ccache)
if(PROJECT_IS_TOP_LEVEL AND CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  # By default it returns while a child still has the output open, and a tool that the build runs is then "busy".
  add_link_options(-fuse-ld=mold -Wl,--no-fork)
endif()
