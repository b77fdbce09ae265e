#pragma once

#include <absl/status/status.h>

#include <string>

#include "oplens/v1/errors.pb.h"

// An error's reason, which a status carries in a payload and the API as a google.rpc.ErrorInfo.
namespace oplens {

// Leaves a status alone if it is OK, or has a reason already.
absl::Status WithReason(absl::Status status, v1::ErrorReason reason);
// For an error from opening a model.
absl::Status WithModelReason(const absl::Status& status);
// The reason that it was given, or else the usual one for its code.
v1::ErrorReason ReasonOf(const absl::Status& status);
// Such as "MODEL_NOT_FOUND".
std::string ReasonName(v1::ErrorReason reason);

// A serialised google.rpc.ErrorInfo.
std::string ErrorInfoOf(const absl::Status& status);
// A serialised google.rpc.Status that holds it, for gRPC's error details.
std::string ErrorDetailsOf(const absl::Status& status);
// UNSPECIFIED if they hold none that this version knows.
v1::ErrorReason ReasonInDetails(const std::string& details);

v1::Error ToError(const absl::Status& status);
absl::Status FromError(const v1::Error& error);

}  // namespace oplens
