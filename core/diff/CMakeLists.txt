oplens_library(oplens_diff oplens_lineage oplens_readers oplens_structure oplens_support oplens_validation)
oplens_embed(oplens_diff DiffFiles data/*.json)
