#include "core/readers/format.h"

namespace oplens {

const Format kTensorflowFormat = {"tensorflow", [](FileImage&) { return false; }, nullptr};

}  // namespace oplens
