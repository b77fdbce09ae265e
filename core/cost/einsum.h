#pragma once

#include "core/cost/node_formula.h"

namespace oplens {

// The multiply-accumulates of a node whose attribute `equation` is in Einstein's notation. With more than two operands
// they depend on the order that the runtime chooses, and are unknown.
Counted EinsumMacs(const Model& model, NodeId node, OpenSizes& sizes);

}  // namespace oplens
