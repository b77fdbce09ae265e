#pragma once

#include "client/cli/session.h"

// Brings models on this machine to a server.
namespace oplens::cli {

// Whether the argument is a file or a SavedModel folder here, and not something that only a server knows.
bool IsLocalModel(const std::string& argument);

// The path by which the server reads this very file, if it does.
absl::StatusOr<std::optional<std::string>> PathOnServer(const Client& client, const std::string& argument);

// Uploads the model with the side files that it names, showing progress on a terminal. `name` may be empty.
absl::StatusOr<v1::UploadModelResponse> UploadLocalModel(const Client& client, const std::string& argument,
                                                         const std::string& name);

// For a command that makes no sense without a server.
absl::Status RequireServer(const Session& session);

}  // namespace oplens::cli
