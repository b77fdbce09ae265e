oplens_library(oplens_base absl::status absl::statusor absl::strings absl::str_format absl::flat_hash_map
               absl::flat_hash_set absl::hash absl::function_ref absl::inlined_vector nlohmann_json::nlohmann_json Threads::Threads)
