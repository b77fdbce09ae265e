find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
set(libraries PkgConfig::HTTPLIB)
set(programs oplens oplensd)
