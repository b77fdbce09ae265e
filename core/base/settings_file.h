#pragma once

#include <string>

#include "core/base/status.h"

namespace oplens {

// The whole of a small file that the user named: a profile, a policy, a key or a token. It may be a pipe, as from
// `<(vault read ...)`. Errors name the path.
absl::StatusOr<std::string> ReadSettingsFile(const std::string& path);

}  // namespace oplens
