#pragma once

#include "core/lineage/lineage.h"
#include "core/lineage/opaque_anchors.h"

// Lineage of a compiled model: which source nodes went into each opaque node of its main graph, and which were left.
namespace oplens::matching {

struct OpaqueLinks {
  std::vector<NodeLink> links;  // By made node, and then in the order in which the sources ran.
  std::vector<Fate> fates;      // By source node.
  std::string mismatch;
};

// Absent unless `made` has opaque nodes and `source` has none. Throws StatusError.
std::optional<OpaqueLinks> LinkCompiled(const Model& source, const Model& made, const Interrupt& interrupt);

}  // namespace oplens::matching
