oplens_library(oplens_lineage oplens_origins oplens_summary nlohmann_json::nlohmann_json)
oplens_embed(oplens_lineage LineageFiles data/*)
