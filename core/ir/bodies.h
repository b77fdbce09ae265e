#pragma once

#include <vector>

#include "core/ir/model.h"

namespace oplens {

// The graphs that a node runs: the function that it calls, then those of its attributes. These are in the order of
// the attributes' names, on which the dialects agree.
std::vector<GraphId> BodiesOf(const Model& model, NodeId node);

}  // namespace oplens
