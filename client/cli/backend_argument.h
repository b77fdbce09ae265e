#pragma once

#include <filesystem>

#include "core/base/status.h"
#include "core/base/text.h"
#include "oplens/v1/support.pb.h"

// --backend NAME|FILE. A file is read here and sent along, so that it works with a remote server too.
namespace oplens::cli {

// The profile files that an argument names: itself, or members of a stack such as "my_npu.json+tflite-micro". Paths
// are relative to `folder`.
absl::StatusOr<std::vector<v1::ProfileFile>> ReadProfileFiles(const std::string& argument,
                                                              const std::filesystem::path& folder = {});

// For a request with `backend` and `profile`.
template <typename Request>
absl::Status SetBackend(const std::string& argument, Request& request) {
  OPLENS_TRY(files, ReadProfileFiles(argument));
  if (files.size() > 1) return absl::InvalidArgumentError("a stack can have only one profile of your own");
  if (files.empty() || files[0].name() != argument) request.set_backend(argument);
  if (!files.empty()) *request.mutable_profile() = std::move(files[0]);
  return absl::OkStatus();
}

// For a request with `backends` and `profiles`.
template <typename Request>
absl::Status AddBackends(const std::vector<std::string>& arguments, Request& request) {
  for (const std::string& argument : arguments) {
    OPLENS_TRY(files, ReadProfileFiles(argument));
    request.add_backends(argument);
    for (v1::ProfileFile& file : files) *request.add_profiles() = std::move(file);
  }
  return absl::OkStatus();
}

}  // namespace oplens::cli
