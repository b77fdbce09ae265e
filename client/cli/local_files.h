#pragma once

#include "client/cli/session.h"

// Brings models on this machine to a server.
namespace oplens::cli {

// Whether the argument means something on this machine, and not something that only a server knows. It does if it is a
// model here, or is spelled as only a local path is, whether or not anything is there.
bool IsLocalModel(const std::string& argument);
// What to send for an argument that is not local: itself, less any "server:".
std::string NameOnServer(const std::string& argument);

// What to put in a request to a server for a model that the user named. Says on standard error what it uploads, and
// when the answer will be about a file of the server's.
absl::StatusOr<std::string> ReachModel(const Client& client, const std::string& argument);

// Uploads a model, which must be whole, with what it uses of its side files. `name` may be empty.
absl::StatusOr<v1::UploadModelResponse> PushLocalModel(const Client& client, const std::string& argument,
                                                       const std::string& name);

// For a command that makes no sense without a server.
absl::Status RequireServer(const Session& session);

}  // namespace oplens::cli
