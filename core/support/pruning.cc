#include "core/support/pruning.h"

#include "core/ir/topology.h"

namespace oplens {

void Pruning::KeepFirstInputs(std::span<const NodeId> nodes) {
  reads_first_only_.resize(model_->node_count());
  for (const NodeId node : nodes) reads_first_only_[Index(node)] = true;
}

void Pruning::FindNeeded() {
  const Model& model = *model_;
  is_needed_.assign(model.node_count(), false);
  std::vector<NodeId> pending;
  const auto need = [&](NodeId node) {
    if (node == kNoNode || is_needed_[Index(node)]) return;
    is_needed_[Index(node)] = true;
    pending.push_back(node);
  };
  const auto need_producers = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) need(value == kNoValue ? kNoNode : model[value].producer);
  };
  for (const GraphId graph : model.graphs()) need_producers(model[model[graph].outputs]);
  for (const NodeId node : model.nodes()) {
    // No edge leads to a node that writes a tensor after its producer.
    const auto overwrites = [&](ValueId output) { return output != kNoValue && model[output].producer != node; };
    if (model.outputs(node).empty() || std::ranges::any_of(model.outputs(node), overwrites)) need(node);
  }
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    need_producers(Inputs(node));
    if (model.graph_count() > 1) need_producers(model.topology().captures(node));
    std::ranges::for_each(model[model[node].control_inputs], need);
  }
}

void Pruning::DropUnused() {
  FindNeeded();
  if (std::ranges::count(is_needed_, false) == 0) return;
  sole_readers_.assign(model_->value_count(), kNoNode);
  const auto is_needed = [&](NodeId node) -> bool { return is_needed_[Index(node)]; };
  for (uint32_t value = 0; value < sole_readers_.size(); ++value) {
    const std::span<const NodeId> readers = model_->topology().consumers(ValueId{value});
    if (std::ranges::count_if(readers, is_needed) == 1)
      sole_readers_[value] = *std::ranges::find_if(readers, is_needed);
  }
}

std::span<const ValueId> Pruning::Inputs(NodeId node) const {
  if (IsDropped(node)) return {};
  const std::span<const ValueId> inputs = model_->inputs(node);
  return !reads_first_only_.empty() && reads_first_only_[Index(node)] && !inputs.empty() ? inputs.first(1) : inputs;
}

NodeId Pruning::SoleReader(ValueId value) const {
  if (drops_any()) return sole_readers_[Index(value)];
  const std::span<const NodeId> readers = model_->topology().consumers(value);
  return readers.size() == 1 ? readers.front() : kNoNode;
}

}  // namespace oplens
