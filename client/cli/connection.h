#pragma once

#include "client/cli/session_options.h"
#include "oplens/client.h"

namespace oplens::cli {

// The options, with the environment's values for those not given.
SessionOptions WithEnvironment(SessionOptions options);

// A client of the server that the options name, with their credentials; absent if they name none.
absl::StatusOr<std::optional<Client>> ConnectToServer(const SessionOptions& options);

// One sentence for an UNAVAILABLE error, without gRPC's wrapping.
std::string NoAnswer(const SessionOptions& options, const absl::Status& status);

}  // namespace oplens::cli
