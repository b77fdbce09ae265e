#pragma once

#include <absl/status/status.h>

#include <functional>

namespace oplens {

// Asked now and then during long work. An error, such as a passed deadline, ends the work with that error.
using Interrupt = std::function<absl::Status()>;

inline absl::Status NeverInterrupt() { return absl::OkStatus(); }

}  // namespace oplens
