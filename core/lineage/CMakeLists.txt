oplens_library(oplens_lineage oplens_origins oplens_summary oplens_tensor nlohmann_json::nlohmann_json)
oplens_embed(oplens_lineage LineageFiles data/*)
