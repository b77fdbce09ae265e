oplens_library(oplens_rules oplens_compiled oplens_validation re2::re2)
# GCC 12 takes the inline storage of a Reading, and of an optional, for uninitialised.
set_source_files_properties(facts/measurer.cc facts/constant_facts.cc PROPERTIES COMPILE_OPTIONS
                            $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
oplens_embed(oplens_rules ProfileFiles profiles/*.json profiles/*.jsonl)
oplens_embed(oplens_rules ProfileSchema profile.schema.json)

# The built-in profiles are read and checked once, by the build, and not by every command.
add_executable(pack_profiles main.cc)
target_link_libraries(pack_profiles PRIVATE oplens_rules)
set_target_properties(pack_profiles PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT PackedProfiles.cc COMMAND pack_profiles PackedProfiles.cc DEPENDS pack_profiles)
add_library(oplens_packed_profiles STATIC PackedProfiles.cc)
target_link_libraries(oplens_packed_profiles PRIVATE oplens_base)

add_library(oplens_support INTERFACE)
target_link_libraries(oplens_support INTERFACE oplens_rules oplens_packed_profiles)
