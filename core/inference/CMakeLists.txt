oplens_library(oplens_inference oplens_ir)
# GCC takes moving an empty InlinedVector, or an empty optional, for a read of uninitialised memory.
target_compile_options(oplens_inference PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
