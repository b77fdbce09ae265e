oplens_library(oplens_tensor oplens_ir)
    set_source_files_properties(statistics.cc PROPERTIES COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math")
