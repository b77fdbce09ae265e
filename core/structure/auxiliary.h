#pragma once

#include <vector>

#include "core/ir/model.h"

namespace oplens {

// A flag for each node that only prepares a constant or computes with shapes, so that no input's elements pass through
// it. A node that looks up or multiplies weights, as a position embedding does, is not auxiliary.
std::vector<bool> FindAuxiliaryNodes(const Model& model);

}  // namespace oplens
