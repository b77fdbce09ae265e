oplens_library(oplens_tensor oplens_ir)
# So that the loops over elements are vectorised.
set_source_files_properties(tensor.cc PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
set_source_files_properties(statistics.cc PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
