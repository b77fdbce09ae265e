#pragma once

#include "core/inference/element_codes.h"
#include "core/inference/facts.h"
#include "core/inference/plan.h"

namespace oplens::inference {

// What a graph is given, or gives back.
struct Argument {
  TypeId type = kUnknownType;
  Terms elements;
};

// Visits the nodes in dependency order, and the graphs that they run, learning the types of their results.
class Walker {
 public:
  explicit Walker(ModelBuilder& builder);

  void InferAll();

  ModelBuilder& builder() { return builder_; }
  Facts& facts() { return facts_; }
  const ElementCodes& element_codes();

  // Returns one argument for each of the graph's outputs. Inputs that are not given are unknown.
  std::vector<Argument> Run(GraphId graph, std::span<const Argument> inputs, Trust trust);

  // The node's attribute or its default, following references to the calling nodes; null if there is neither.
  const Attribute* FindAttribute(NodeId node, string_view name) const { return Resolve(node, name, callers_.size()); }

 private:
  // An op's last node whose result followed from its input types and attributes alone. Layers repeat.
  struct Precedent {
    NodeId node = kNoNode;
    absl::InlinedVector<TypeId, 4> inputs;
    TypeId result = kUnknownType;
  };
  struct OpState {
    std::optional<Plan> plan;
    Precedent precedent;
  };
  struct GraphState {
    bool running = false;
    std::optional<std::vector<NodeId>> order;  // Empty if it is the file's.
    uint64_t cost = 0;
  };

  void Prepare(GraphId graph, GraphState& state) const;
  void VisitNodes(GraphId graph);
  void Visit(NodeId node);
  void VisitCall(NodeId node, Trust trust);
  void ApplyRules(NodeId node, OpState& op, Trust trust);
  void RunNestedGraphs(NodeId node, std::span<const GraphId> already_run, Trust trust);
  bool Follows(NodeId node, const Precedent& precedent) const;
  TypeId InputKey(ValueId input) const;
  const Attribute* Resolve(NodeId node, string_view name, size_t depth) const;

  ModelBuilder& builder_;
  const Model& model_;
  std::optional<ElementCodes> element_codes_;
  Facts facts_;
  std::vector<OpState> ops_;
  std::vector<GraphState> graphs_;
  std::vector<NodeId> callers_;  // The calls that led to the function being visited, outermost first.
  uint32_t depth_ = 0;
  // Calls within calls and loops within loops multiply the visits, so their total is limited.
  uint64_t budget_ = 0;
  bool skipped_a_run_ = false;
};

}  // namespace oplens::inference
