#pragma once

#include <absl/container/inlined_vector.h>

#include "core/ir/model.h"

namespace oplens {

enum class Side : uint8_t { kInputs, kOutputs };

// The run of a node's operands that one operand of its schema names. Empty if the node stops short of it.
struct OperandGroup {
  const OperandSchema* schema = nullptr;
  std::span<const ValueId> values;
};

using OperandGroups = absl::InlinedVector<OperandGroup, 6>;

// One group for each of the schema's operands, in order, then one with a null schema for any operands left over.
OperandGroups GroupOperands(const Model& model, NodeId node, Side side);

// The node's inputs or outputs that its schema calls so. Empty if there are none.
std::span<const ValueId> OperandsNamed(const Model& model, NodeId node, string_view name);

// Whether the node is in a class of the catalog, and all the classes that it is in.
bool IsInClass(const Model& model, NodeId node, string_view class_name);
std::vector<string_view> ClassesOf(const Model& model, NodeId node);

}  // namespace oplens
