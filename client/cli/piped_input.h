#pragma once

#include "core/base/status.h"

namespace oplens::cli {

// Readers need to seek. So for "-" or a pipe, this copies all of it to a nameless temporary file, once, and gives a
// path that lasts as long as the process. Any other argument is returned as it is.
absl::StatusOr<std::string> SeekablePath(const std::string& argument);

}  // namespace oplens::cli
