find_package(ZLIB REQUIRED)
oplens_library(oplens_containers oplens_base re2::re2 ZLIB::ZLIB)
