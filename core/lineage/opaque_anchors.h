#pragma once

#include "core/base/interrupt.h"
#include "core/origins/node_origins.h"

// What ties a compiled model to its source for certain, though its opaque nodes show nothing of their insides.
namespace oplens::matching {

struct NodeLink {
  NodeId made;
  NodeId source;
  Evidence evidence;
};

// From the names that tensors keep where they pass between nodes. Where all of a node's tensors have them, everything
// between those in the source is in that node.
std::vector<NodeLink> LinkByBorders(const Model& source, const Model& made);

// From constants that both models have, in any layout, and that one node of each reads. Throws StatusError.
std::vector<NodeLink> LinkByEqualWeights(const Model& source, const Model& made, const Interrupt& interrupt);

// For models with no names in common: why `made` cannot have been compiled from `source`, or "" if it may have been.
std::string WhyNotCompiledFrom(const Model& source, const Model& made, bool share_weights);

}  // namespace oplens::matching
