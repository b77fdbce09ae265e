oplens_library(oplens_readers oplens_containers oplens_ir oplens_inference)
# A format's folder may add the libraries and generated sources that it alone needs.
file(GLOB additions CONFIGURE_DEPENDS */reader.cmake)
foreach(addition IN LISTS additions)
  include(${addition})
endforeach()
