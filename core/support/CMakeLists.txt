oplens_library(oplens_support oplens_ir)
oplens_embed(oplens_support ProfileFiles profiles/*.json profiles/*.jsonl)
