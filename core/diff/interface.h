#pragma once

#include <vector>

#include "core/diff/change.h"
#include "core/ir/model.h"

namespace oplens {

// `serving_default input "x"`.
std::string PortName(const Signature& signature, string_view side, const Signature::Port& port);

// What a caller would notice: signatures, and the names, order, types and quantization of inputs and outputs.
std::vector<Change> CompareSignatures(const Model& old_model, const Model& new_model);

// The format, and the opsets that it imports.
std::vector<Change> CompareFormats(const Model& old_model, const Model& new_model);

}  // namespace oplens
