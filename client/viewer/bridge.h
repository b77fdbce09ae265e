#pragma once

#include "client/cli/viewer_entry.h"

namespace oplens::viewer {

// Makes a call of the public API from protobuf JSON, and returns the reply as the same. Only methods that read are
// known, and whatever a request says of files is replaced by the subject's, so a page can learn of no other model.
// Where a request names the subject's own profile as its backend, that profile is sent.
absl::StatusOr<std::string> Relay(const Client& client, const Subject& subject, string_view method,
                                  const std::string& json);

}  // namespace oplens::viewer
