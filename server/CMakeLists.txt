add_subdirectory(models)
add_subdirectory(handlers)
add_subdirectory(service)
add_subdirectory(daemon)
