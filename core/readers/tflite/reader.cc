#include "core/readers/format.h"

namespace oplens {

const Format kCircleFormat = {"circle", [](FileImage&) { return false; }, nullptr};
const Format kTfliteFormat = {"tflite", [](FileImage&) { return false; }, nullptr};

}  // namespace oplens
