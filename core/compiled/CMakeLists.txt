oplens_library(oplens_compiled oplens_ir nlohmann_json::nlohmann_json)
oplens_embed(oplens_compiled CompiledOpFiles data/*)
