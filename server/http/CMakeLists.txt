# Beast is all headers, so that the programs can be linked statically. Debian has cpp-httplib only as a shared library.
find_package(Boost 1.74 CONFIG REQUIRED)
oplens_library(oplens_http oplens_service Boost::headers OpenSSL::SSL)
oplens_embed(oplens_http PageFiles ${PROJECT_SOURCE_DIR}/client/viewer/page/*)
