oplens_library(oplens_search oplens_origins re2::re2)
