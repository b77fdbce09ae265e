#pragma once

#include "core/ir/model.h"

// What diff needs to know of the formats, from `data/conventions.json`.
namespace oplens {

// Whether a runtime takes the nodes as the file lists them, rather than as they depend on each other.
bool RunsInFileOrder(const Model& model);

// A graph's inputs or outputs. By name where the file lists none, since their order is then only that of the nodes.
std::vector<ValueId> PortsOf(const Model& model, GraphId graph, Slice<ValueId> Graph::* side);
bool HasListedPorts(const Model& model, GraphId graph);

// Whether a folder of side files holds trained values.
bool IsWeightFolder(string_view folder);

// Whether an operand's name marks it as another's scale or zero point.
bool NamesAScale(string_view operand);

}  // namespace oplens
