#pragma once

#include "core/base/interrupt.h"
#include "core/diff/change.h"
#include "core/ir/model.h"

namespace oplens {

// For models that are otherwise the same: the kinds of fault that only one has. Names and order are ignored only while
// they are sound; ONNX Runtime refuses two nodes of one name, for example. Throws StatusError when interrupted.
Changes CompareFaults(const Model& old_model, const Model& new_model, const Interrupt& interrupt);

}  // namespace oplens
