#pragma once

#include "core/ir/model.h"

// Models in which a compiler has replaced parts of the graph by opaque nodes, each a program for one device. Which ops
// those are is in `data/compiled_ops.json`.
namespace oplens {

struct CompiledTarget {
  string_view name;  // "Ethos-U55-128", "XnnpackBackend". Good as long as the model is.
  string_view compiler;
  bool is_exact = true;  // False if the node should say more than `name`, but cannot be read.

  bool operator==(const CompiledTarget&) const = default;
};

struct CompiledPart {
  CompiledTarget target;
  uint32_t node_count = 0;
};

bool IsOpaque(const Model& model, const Op& op);
// The same, by OpId.
std::vector<bool> OpaqueOps(const Model& model);
// Absent for an ordinary node.
std::optional<CompiledTarget> TargetOf(const Model& model, NodeId node);
// One for each of the first few targets; none for a model that is not compiled.
std::vector<CompiledPart> CompiledParts(const Model& model);

}  // namespace oplens
