oplens_library(oplens_cli oplens_client oplens_service oplens_viewer re2::re2)
oplens_program(oplens oplens_cli)
