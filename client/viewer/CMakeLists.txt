find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
find_package(OpenSSL REQUIRED)

# `oplens` again, with the web server that it leaves out to start fast: see cli/commands/view.cc.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(oplens-view ${sources} $<TARGET_OBJECTS:oplens>)
target_link_libraries(oplens-view PRIVATE oplens_cli PkgConfig::HTTPLIB OpenSSL::Crypto)
oplens_embed(oplens-view PageFiles page/*)
