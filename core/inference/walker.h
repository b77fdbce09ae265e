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
  // `builder` has the model's types under the same ids. To fill in, it is the model's own.
  Walker(const Model& model, ModelBuilder& builder, Purpose purpose);

  // The main graph, and all that it runs. To fill in, also the other ways into the model.
  void InferAll();
  // Only the nodes with a flag, from the types that the others already have.
  void InferOnly(const std::vector<bool>& nodes);
  // The graphs that stand beside the main one, each from its own inputs.
  void InferOtherTopLevelGraphs();
  // Whether the graph has been visited for every way in which it can run, and the last visit holds for them all.
  bool LastVisitHolds(GraphId graph) const;

  const Model& model() const { return model_; }
  Findings& findings() { return facts_.findings(); }
  ModelBuilder& builder() { return builder_; }
  Facts& facts() { return facts_; }
  const ElementCodes& element_codes();

  // Returns one argument for each of the graph's outputs. Inputs that are not given are unknown.
  std::vector<Argument> Run(GraphId graph, std::span<const Argument> inputs, Trust trust, Reach reach);

  // The node's attribute or its default, following references to the calling nodes; null if there is neither.
  const Attribute* FindAttribute(NodeId node, string_view name) const { return Resolve(node, name, callers_.size()); }

 private:
  // An op's last node whose result followed from its input types and attributes alone. Layers repeat.
  struct Precedent {
    NodeId node = kNoNode;
    absl::InlinedVector<TypeId, 4> inputs;
    TypeId result = kUnknownType;
    bool is_fixed = false;                      // Every size of the result is a number.
    std::optional<ElementType> stated_element;  // Of the result, where the op leaves that to the file.
  };
  struct OpState {
    std::optional<Plan> plan;
    Precedent precedent;
  };
  struct GraphState {
    bool running = false;
    bool is_settled = false;                   // No further visit counts.
    std::optional<std::vector<NodeId>> order;  // Empty if it is the file's.
    uint64_t cost = 0;
  };

  // The graphs of the other signatures, and the functions that nothing has called.
  void InferOtherEntries();
  void Prepare(GraphId graph, GraphState& state) const;
  void VisitNodes(GraphId graph);
  void Visit(NodeId node);
  void VisitCall(NodeId node, Trust trust);
  void ApplyRules(NodeId node, Precedent& precedent, Trust trust);
  void RunNestedGraphs(NodeId node, std::span<const GraphId> already_run, Trust trust);
  bool IsConfirmed(NodeId node) const;
  bool HasRules(NodeId node) const;
  const Plan& PlanOf(NodeId node);
  bool Follows(NodeId node, const Precedent& precedent);
  bool IsConstant(ValueId value) const;
  TypeId InputKey(ValueId input) const;
  const Attribute* Resolve(NodeId node, string_view name, size_t depth) const;

  ModelBuilder& builder_;
  const Model& model_;
  std::optional<ElementCodes> element_codes_;
  const Purpose purpose_;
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
