oplens_library(oplens_arena oplens_support oplens_cost)
oplens_embed(oplens_arena InterpreterFiles data/*.json)
