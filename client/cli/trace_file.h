#pragma once

#include <string>
#include <vector>

#include "core/base/status.h"
#include "oplens/v1/layers.pb.h"

namespace oplens::cli {

// Sums the time of each kernel in a profile, in the order in which they first ran. The file is streamed, so memory
// grows only with the number of different kernels. docs/layers.md lists the formats.
absl::StatusOr<std::vector<v1::KernelTime>> ReadTrace(const std::string& path);

}  // namespace oplens::cli
