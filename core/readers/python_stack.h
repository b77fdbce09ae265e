#pragma once

#include <cstdint>

#include "core/base/text.h"

namespace oplens {

struct PythonFrame {
  string_view file;
  uint32_t line = 0;
};

// The innermost call in the model's own code, from a stack trace as Python prints it: the line inside `nn.Linear` is
// the same for every layer of that kind. Empty if the trace has no frame.
PythonFrame TorchCallSite(string_view stack_trace);

}  // namespace oplens
