#pragma once

#include "client/cli/session.h"

// Brings models on this machine to a server.
namespace oplens::cli {

// Whether the argument means something on this machine, and not something that only a server knows. It does if it is a
// model here, or is spelled as only a local path is, whether or not anything is there.
bool IsLocalModel(const std::string& argument);
// What to send for an argument that is not local: itself, less any "server:".
std::string NameOnServer(const std::string& argument);

// The name for a request about an argument that is not local. Says on standard error if the user may have meant a file.
absl::StatusOr<std::string> ReachServersModel(const Client& client, const std::string& argument);
// The path by which the server reads this very file, with the same side files, if it does. A link to the file is not
// followed, since the side files are those beside the link.
absl::StatusOr<std::optional<std::string>> PathOnServer(const Client& client, const std::string& argument);

// Uploads a model, which must be whole, with what it uses of its side files. `name` may be empty.
absl::StatusOr<v1::UploadModelResponse> PushLocalModel(const Client& client, const std::string& argument,
                                                       const std::string& name);

// For a command that makes no sense without a server.
absl::Status RequireServer(const Session& session);

}  // namespace oplens::cli
