oplens_library(oplens_cli oplens_client oplens_local oplens_service oplens_viewer re2::re2)
oplens_program(oplens oplens_cli)

# See deferred_descriptors.cc. Any other release of Protobuf is left as it is.
if(OPLENS_STATIC AND Protobuf_VERSION MATCHES "^3\\.21\\.")
  set(add_file _ZN6google8protobuf14DescriptorPool24InternalAddGeneratedFileEPKvi)
  set(pool _ZN6google8protobuf14DescriptorPool23internal_generated_poolEv)
  target_compile_definitions(oplens_cli PRIVATE OPLENS_DEFER_DESCRIPTORS OPLENS_ADD_GENERATED_FILE="${add_file}"
                                                OPLENS_GENERATED_POOL="${pool}")
  target_link_options(oplens_cli INTERFACE -Wl,--wrap=${add_file},--wrap=${pool},--undefined=__wrap_${pool})
endif()
