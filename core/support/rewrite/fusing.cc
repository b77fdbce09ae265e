// Rewrites that make one node of several.
#include <absl/strings/match.h>

#include "core/base/json_fields.h"
#include "core/ir/topology.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

// Several nodes, and the operands of the one that they become.
struct Group {
  NodeId anchor;
  std::vector<NodeId> others;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

Group GroupOf(const Model& model, NodeId node) {
  const std::span<const ValueId> inputs = model.inputs(node);
  const std::span<const ValueId> outputs = model.outputs(node);
  return {node, {}, {inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()}};
}

// kNoNode if the value has no reader or several, or leaves its graph.
NodeId SoleReader(const Model& model, ValueId value) {
  if (value == kNoValue || model.topology().is_graph_output(value)) return kNoNode;
  const std::span<const NodeId> readers = model.topology().consumers(value);
  return readers.size() == 1 && model[readers[0]].graph == model[value].graph ? readers[0] : kNoNode;
}

// Puts each group's node where the last of its members was, so that all its inputs are ready. `goes` flags the other
// members that nothing else needs.
void Replace(Rewriter& rewriter, const Rewrite& rewrite, const std::vector<Group>& groups,
             const std::vector<bool>& goes) {
  if (groups.empty()) return;
  absl::flat_hash_map<NodeId, const Group*> by_last;
  std::vector<bool> is_anchor(goes.size());
  for (const Group& group : groups) {
    NodeId last = group.anchor;
    for (const NodeId other : group.others) last = std::max(last, other);
    if (!by_last.try_emplace(last, &group).second) by_last[group.anchor] = &group;
    is_anchor[Index(group.anchor)] = true;
  }
  rewriter.Rebuild([&](NodeId id) {
    if (!goes[Index(id)] && !is_anchor[Index(id)]) rewriter.Keep(id);
    const auto found = by_last.find(id);
    if (found == by_last.end()) return;
    const Group& group = *found->second;
    const Model& model = rewriter.model();
    ModelBuilder& builder = rewriter.builder();
    Node node = model[group.anchor];
    for (const NodeId other : group.others) node.origin = builder.origins().Add(node.origin, model[other].origin);
    node.inputs = builder.AddOperands(group.inputs);
    node.outputs = builder.AddOperands(group.outputs);
    if (!rewrite.into.empty()) node.op = rewriter.OpNamed(rewrite.into);
    if (!rewrite.attributes.empty()) {
      std::vector<Attribute> attributes = rewriter.MakeAttributes(group.anchor, rewrite.attributes);
      std::ranges::copy(model[node.attributes], std::back_inserter(attributes));
      node.attributes = builder.AddAttributes(attributes);
    }
    rewriter.Keep(group.anchor, node);
  });
}

class ChainFinder {
 public:
  ChainFinder(Rewriter& rewriter, const Rewrite& rewrite)
      : model_(rewriter.model()), rewrite_(rewrite), is_used_(model_.node_count()) {
    // The backend may have no use for a neighbour on its own.
    for (const auto& link : rewrite.before) before_.push_back(rewriter.Select(link, NodeState::kOnlyUnlisted));
    for (const auto& link : rewrite.after) after_.push_back(rewriter.Select(link, NodeState::kOnlyUnlisted));
  }

  // The members of the groups found so far.
  const std::vector<bool>& used() const { return is_used_; }

  std::optional<Group> Find(NodeId anchor) {
    Group group = GroupOf(model_, anchor);
    if (is_used_[Index(anchor)] || group.inputs.empty() || group.outputs.empty()) return std::nullopt;
    for (size_t i = 0; i < before_.size(); ++i) {
      const ValueId joint = group.inputs[0];
      const NodeId node = SoleReader(model_, joint) == kNoNode ? kNoNode : model_[joint].producer;
      if (Fits(node, before_[i], group)) {
        group.inputs[0] = model_.inputs(node)[0];
        Join(node, group.inputs[0], group);
      } else if (!rewrite_.before[i].is_optional) {
        return std::nullopt;
      }
    }
    for (size_t i = 0; i < after_.size(); ++i) {
      const NodeId node = SoleReader(model_, group.outputs[0]);
      if (Fits(node, after_[i], group)) {
        Join(node, std::exchange(group.outputs[0], model_.outputs(node)[0]), group);
      } else if (!rewrite_.after[i].is_optional) {
        return std::nullopt;
      }
    }
    is_used_[Index(anchor)] = true;
    for (const NodeId other : group.others) is_used_[Index(other)] = true;
    return group;
  }

 private:
  bool Fits(NodeId node, const std::vector<bool>& selected, const Group& group) const {
    return node != kNoNode && !selected.empty() && selected[Index(node)] && !is_used_[Index(node)] &&
           node != group.anchor && !model_.inputs(node).empty() && model_.outputs(node).size() == 1;
  }

  // The group has to wait for the node's inputs, other than the one that the chain runs through.
  void Join(NodeId node, ValueId in_chain, Group& group) const {
    group.others.push_back(node);
    for (const ValueId input : model_.inputs(node)) {
      if (input != in_chain && input != kNoValue && model_[input].constant == kNoConstant)
        group.inputs.push_back(input);
    }
  }

  const Model& model_;
  const Rewrite& rewrite_;
  std::vector<std::vector<bool>> before_;
  std::vector<std::vector<bool>> after_;
  std::vector<bool> is_used_;
};

// Whether the node's op is the catalog's "quantize" or "dequantize", under whatever name.
bool Computes(const Model& model, NodeId node, string_view operation) {
  const OpSchema* schema = node == kNoNode ? nullptr : model.op(node).schema;
  if (!schema || model.inputs(node).empty() || model.inputs(node)[0] == kNoValue || model.outputs(node).size() != 1) {
    return false;
  }
  return absl::EqualsIgnoreCase(schema->Section("same_as") ? TextAt(*schema->entry, "same_as") : schema->name,
                                operation);
}

std::optional<Group> FindQuantizedGroup(const Model& model, NodeId node) {
  Group group = GroupOf(model, node);
  const auto is_float = [&](ValueId value) {
    return value != kNoValue && Info(model.type(value).element).family == ElementFamily::kFloat;
  };
  for (ValueId& input : group.inputs) {
    if (!is_float(input)) continue;
    const NodeId producer = model[input].producer;
    if (!Computes(model, producer, "dequantize") || model[producer].graph != model[node].graph) return std::nullopt;
    group.others.push_back(producer);
    input = model.inputs(producer)[0];
  }
  if (group.others.empty()) return std::nullopt;
  for (ValueId& output : group.outputs) {
    if (!is_float(output)) continue;
    const NodeId reader = SoleReader(model, output);
    if (!Computes(model, reader, "quantize")) return std::nullopt;
    group.others.push_back(reader);
    output = model.outputs(reader)[0];
  }
  return group;
}

}  // namespace

void Fuse(Rewriter& rewriter, const Rewrite& rewrite) {
  const std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return;
  ChainFinder finder(rewriter, rewrite);
  std::vector<Group> groups;
  for (const NodeId node : rewriter.model().nodes()) {
    if (!selected[Index(node)]) continue;
    if (std::optional<Group> group = finder.Find(node)) groups.push_back(*std::move(group));
  }
  Replace(rewriter, rewrite, groups, finder.used());
}

void GroupQuantized(Rewriter& rewriter, const Rewrite& rewrite) {
  const std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return;
  const Model& model = rewriter.model();
  std::vector<Group> groups;
  std::vector<bool> is_anchor(model.node_count());
  for (const NodeId node : model.nodes()) {
    if (!selected[Index(node)] || Computes(model, node, "quantize") || Computes(model, node, "dequantize")) continue;
    std::optional<Group> group = FindQuantizedGroup(model, node);
    if (!group) continue;
    groups.push_back(*std::move(group));
    is_anchor[Index(node)] = true;
  }
  // A dequantizing node may serve several groups, and stays if anything else reads it.
  std::vector<bool> goes(model.node_count());
  std::vector<bool> is_decided(model.node_count());
  const auto is_grouped = [&](NodeId reader) -> bool { return is_anchor[Index(reader)]; };
  for (const Group& group : groups) {
    for (const NodeId other : group.others) {
      if (is_decided[Index(other)]) continue;
      is_decided[Index(other)] = true;
      const ValueId result = model.outputs(other)[0];
      goes[Index(other)] =
          Computes(model, other, "quantize") || (!model.topology().is_graph_output(result) &&
                                                 std::ranges::all_of(model.topology().consumers(result), is_grouped));
    }
  }
  Replace(rewriter, rewrite, groups, goes);
}

}  // namespace oplens
