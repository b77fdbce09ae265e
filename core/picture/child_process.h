#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/base/interrupt.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace oplens {

struct ChildLimits {
  std::chrono::milliseconds time;
  size_t output_bytes;
};

// Runs a program from PATH, with no shell, on `input`, and returns its standard output. It is killed when it passes a
// limit (RESOURCE_EXHAUSTED) or on an interrupt. NOT_FOUND if there is no such program; INTERNAL if it fails.
absl::StatusOr<std::string> RunChild(std::vector<std::string> command, string_view input, const ChildLimits& limits,
                                     const Interrupt& interrupt);

}  // namespace oplens
