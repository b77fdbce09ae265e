oplens_library(oplens_models oplens_readers absl::synchronization)
