add_library(oplens_every_query STATIC every_query.cc)
target_link_libraries(oplens_every_query PUBLIC oplens_handlers)

oplens_test(mutation mutation_test.cc)
target_link_libraries(mutation_test PRIVATE oplens_every_query)

# Builds with the `fuzz` preset only.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
target_link_libraries(fuzzer PRIVATE oplens_test_support)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -Wl,--wrap=nanosleep)
