#include "core/readers/format.h"

namespace oplens {

const Format kOnnxFormat = {"onnx", [](FileImage&) { return false; }, nullptr};

}  // namespace oplens
