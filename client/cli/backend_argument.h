#pragma once

#include "core/base/status.h"
#include "core/base/text.h"
#include "oplens/v1/support.pb.h"

// --backend NAME|FILE. A file is read here and sent along, so that it works with a remote server too.
namespace oplens::cli {

// Whether the argument is the path of a profile rather than a name.
bool IsProfilePath(string_view argument);

absl::Status ReadProfileFile(const std::string& path, v1::ProfileFile& file);

// For a request with `backend` and `profile`.
template <typename Request>
absl::Status SetBackend(const std::string& argument, Request& request) {
  if (IsProfilePath(argument)) return ReadProfileFile(argument, *request.mutable_profile());
  request.set_backend(argument);
  return absl::OkStatus();
}

// For a request with `backends` and `profiles`.
template <typename Request>
absl::Status AddBackends(const std::vector<std::string>& arguments, Request& request) {
  for (const std::string& argument : arguments) {
    if (IsProfilePath(argument)) {
      OPLENS_RETURN_IF_ERROR(ReadProfileFile(argument, *request.add_profiles()));
    } else {
      request.add_backends(argument);
    }
  }
  return absl::OkStatus();
}

}  // namespace oplens::cli
