oplens_library(oplens_catalog oplens_base nlohmann_json::nlohmann_json)
oplens_embed(oplens_catalog CatalogFiles data/*)
