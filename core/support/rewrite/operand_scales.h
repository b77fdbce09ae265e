#pragma once

#include "core/base/interrupt.h"
#include "core/ir/model.h"

namespace oplens {

// ONNX passes scales and zero points to nodes as operands. This gives a copy of the model, with the same ids, in which
// they are on the values that they describe: those that QuantizeLinear gives, that DequantizeLinear reads, and so for
// each op with the role `scales` in the catalog. Null if there is no such op. It reads the scales from the file, which
// is why opening a model does not do it. Throws StatusError.
std::shared_ptr<const Model> WithOperandScales(const Model& model, const Interrupt& interrupt);

}  // namespace oplens
