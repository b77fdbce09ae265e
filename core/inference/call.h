#pragma once

#include "core/inference/walker.h"
#include "core/ir/operands.h"

namespace oplens::inference {

// An operand's elements, as far as they are known.
struct SmallTensor {
  // Both are unknown out of bounds. The second broadcasts.
  Term operator[](size_t flat) const { return flat < elements.size() ? elements[flat] : Term(); }
  Term At(std::span<const int64_t> index) const;

  Integers dims;
  Terms elements;
};

// One node, as the rules of its op see it.
//
// Operands and results are those that the current step names, by position. A parameter is found by name: among the
// step's own settings, then the node's inputs, then its attributes, so one rule serves all versions of an op. Asking
// for a parameter that cannot be known spoils the step: whatever the rule gives after that is ignored.
class NodeContext {
 public:
  // Computes one element of a result, given by its coordinates and by its row-major position.
  using Cell = absl::FunctionRef<Term(std::span<const SmallTensor> operands, const Integers& index, size_t flat)>;

  NodeContext(Walker& walker, NodeId node, Trust trust);

  // Returns one argument for each of the node's outputs.
  std::vector<Argument> Apply(const Plan& plan);
  bool looked_at_elements() const { return looked_at_elements_; }
  bool is_spoiled() const { return spoiled_; }
  bool found_misfit() const { return found_misfit_; }
  std::span<const GraphId> graphs_run() const { return graphs_run_; }

  const Model& model() const { return model_; }
  const ShapeStep& step() const { return *step_; }
  Facts& facts() { return facts_; }
  TypeAlgebra& types() { return facts_.types(); }
  NodeId node() const { return node_; }

  size_t operand_count() const { return operands_.size(); }
  ValueId Operand(size_t operand) const { return operand < operands_.size() ? operands_[operand] : kNoValue; }
  TypeId OperandType(size_t operand) const {
    const TypeId type = facts_.type(Operand(operand));
    return operand == 0 && step_->reads_handle ? facts_.types().Member(type) : type;
  }
  std::optional<Terms> Shape(size_t operand = 0) { return types().Shape(OperandType(operand)); }
  // Its type with its elements.
  Argument Whole(size_t operand);
  // kNoValue if the op has no such input, or the node omits it.
  ValueId Input(string_view name) const;
  const Attribute* FindAttribute(string_view name) const { return walker_.FindAttribute(node_, name); }

  bool Has(string_view name) const;
  // Absent if the parameter is, or if its length is unknown. Spoils nothing.
  std::optional<Terms> List(string_view name);
  // Known also of a parameter that is too long for `List`.
  std::optional<size_t> Length(string_view name);
  // Unknown unless the parameter is one known item. Spoils nothing.
  Term Scalar(string_view name);
  // These return `fallback` for an absent parameter.
  int64_t Int(string_view name, int64_t fallback = 0);
  Integers Ints(string_view name, Integers fallback = {});
  std::string Text(string_view name);
  GraphId Graph(string_view name);

  // Says that the node cannot work with these operands or parameters, on any input. Only a node's first misfit counts.
  template <typename... Parts>
  void Misfit(const FaultKind& kind, const Parts&... parts) {
    if (spoiled_ || std::exchange(found_misfit_, true)) return;
    AddMisfit(MakeFault(kind, node_, kNoValue, parts...));
  }
  // For a fault that is one even if the node never runs.
  template <typename... Parts>
  void Note(const FaultKind& kind, const Parts&... parts) {
    if (!spoiled_) walker_.findings().Add(MakeFault(kind, node_, kNoValue, parts...));
  }
  // For messages: `"x" is float32[1,3]`, and `[1,?,3]`.
  std::string Describe(size_t operand) { return Describe(Operand(operand)); }
  std::string Describe(ValueId value);
  std::string ListText(std::span<const Term> terms);
  // The input or attribute that stands for a rule's parameter in this op.
  string_view NameOf(string_view parameter) const;

  // Returns at least `least` arguments, unknown where the graph gives none.
  std::vector<Argument> Run(GraphId graph, std::span<const Argument> inputs, size_t least,
                            Reach reach = Reach::kMayRun);
  // Stops believing the shapes recorded in the graphs that are run from now on.
  void DistrustShapes() { trust_ = std::max(trust_, Trust::kElements); }

  // A result keeps the first shape or type that a step gives it.
  size_t result_count() const { return targets_.size(); }
  ElementType ResultElement() const { return results_[targets_.front()].element.value_or(ElementType::kUnknown); }
  // What earlier steps gave the output of that name.
  std::optional<Terms> ResultShape(string_view output) const;
  void GiveElement(ElementType element);         // To all results.
  void Give(const std::optional<Terms>& shape);  // To all results.
  void Give(size_t result, const Terms& shape) { SetShape(targets_[result], shape); }
  void Give(string_view output, const Terms& shape);
  void GiveWhole(size_t result, Argument whole);
  // Computes the elements of a result whose shape was given, if it is small and the operands' are known.
  void Compute(Cell cell, size_t result = 0);
  // The same for a result that does not depend on the operands' elements.
  void GiveElements(const Terms& elements, size_t result = 0);

 private:
  struct Result {
    std::optional<ElementType> element;
    std::optional<Terms> shape;
    std::optional<TypeId> type;
    Terms elements;
  };
  using Positions = absl::InlinedVector<uint32_t, 4>;

  void AddMisfit(Fault fault);
  void SetElements(const Plan& plan);
  void Select(const ShapeStep& step);
  void AddPositions(const OperandGroup& group, Positions& positions) const;
  std::optional<bool> Holds(string_view name, const ShapeStep::Setting& wanted);
  std::optional<ElementType> ElementFrom(string_view source);
  void ApplyStep();
  void SetShape(uint32_t output, const Terms& shape);
  // Follows the step's renaming, and gives the setting instead where the step fixes the parameter.
  ShapeStep::Setting Parameter(string_view name) const;
  std::optional<Terms> ListOf(ValueId input);
  std::optional<Terms> ListOf(const Attribute& attribute) const;

  Walker& walker_;
  Facts& facts_;
  const Model& model_;
  NodeId node_;
  Trust trust_;
  OperandGroups inputs_;
  OperandGroups outputs_;
  absl::InlinedVector<Result, 1> results_;
  std::vector<GraphId> graphs_run_;
  bool looked_at_elements_ = false;
  bool found_misfit_ = false;

  const ShapeStep* step_ = nullptr;
  absl::InlinedVector<ValueId, 6> operands_;
  Positions targets_;
  bool spoiled_ = false;
};

}  // namespace oplens::inference
