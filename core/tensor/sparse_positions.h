#pragma once

#include "core/ir/model.h"

namespace oplens {

// For each element that a sparse constant stores, in order, its position in the dense tensor. Throws StatusError.
std::vector<uint64_t> SparsePositions(const Model& model, const Constant& constant);

}  // namespace oplens
