# How a folder becomes a library, and how data files get into the binaries.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)

# oplens_unite(TARGET SOURCE...): compiles the sources of each folder as one unit. Parsing the same headers for every
# file would be most of the build, so names that are local to a file must still differ within its folder.
function(oplens_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${OPLENS_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# oplens_library(NAME DEPENDENCY...): the sources under the current folder, less any main.cc.
function(oplens_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  oplens_unite(${name} ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# oplens_embed(TARGET FUNCTION GLOB...): defines `std::span<const EmbeddedFile> oplens::FUNCTION()`, which lists the
# matching files by name. The assembler copies the bytes, so a large file costs no compile time.
function(oplens_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(index 0)
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    set(symbol oplens_${function}_${index})
    string(APPEND data "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${file}\"\n${symbol}_end:\n.popsection)\");\n"
           "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND rows "      {\"${name}\", {${symbol}, size_t(${symbol}_end - ${symbol})}},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "core/base/embedded_file.h"
@data@
namespace oplens {
std::span<const EmbeddedFile> @function@() {
  static const std::initializer_list<EmbeddedFile> files = {
@rows@  };
  return files;
}
}
]])
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
  target_sources(${target} PRIVATE ${source})
endfunction()

# oplens_generate_protos(TARGET ROOT MESSAGES file... SERVICES file...): compiles .proto files, named relative to ROOT.
function(oplens_generate_protos target root)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "MESSAGES;SERVICES")
  set(out ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  foreach(proto IN LISTS arg_MESSAGES)
    string(REGEX REPLACE "\\.proto$" "" stem ${out}/${proto})
    set(outputs ${stem}.pb.cc ${stem}.pb.h)
    set(service_flags)
    if(proto IN_LIST arg_SERVICES)
      list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      set(service_flags --grpc_out=${out} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    endif()
    add_custom_command(OUTPUT ${outputs} DEPENDS ${root}/${proto}
                       COMMAND protobuf::protoc -I${root} --cpp_out=${out} ${service_flags} ${root}/${proto})
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
endfunction()

# oplens_program(NAME DEPENDENCY...): the program of the current folder's main.cc. It is linked statically, so that it
# runs on any Linux, and since loading shared libraries would be a quarter of a command's time.
function(oplens_program name)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE ${ARGN} CLI11::CLI11)
  target_compile_definitions(${name} PRIVATE OPLENS_VERSION="${PROJECT_VERSION}")
  if(OPLENS_STATIC AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
    target_link_options(${name} PRIVATE -static-pie -Wl,-z,pack-relative-relocs)
    if(MOLD)  # Keeping the initialisers' code together saves page faults.
      target_link_options(${name} PRIVATE -Wl,-z,keep-text-section-prefix)
    endif()
  endif()
endfunction()
