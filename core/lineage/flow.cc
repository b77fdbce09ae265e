#include "core/lineage/flow.h"

#include <numeric>

#include "core/ir/bodies.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"

namespace oplens::matching {

class Flow::Builder {
 public:
  Builder(Flow& flow, Calls calls)
      : flow_(flow),
        model_(flow.model_),
        inlines_(calls == Calls::kInlined),
        bound_(model_.value_count()),
        graphs_(model_.graph_count()) {}

  void Build() {
    for (const Signature& signature : model_.metadata().signatures) AddRoot(signature.graph, signature.name, true);
    if (flow_.roots_.empty() && model_.graph_count() > 0) AddRoot(kMainGraph, "", true);
    inlines_ = false;
    for (const GraphId graph : model_.graphs()) {
      if (!graphs_[Index(graph)].has_steps && model_[graph].kind != GraphKind::kNested) {
        AddRoot(graph, model_[model_[graph].name], false);
      }
    }
  }

 private:
  // Functions that call each other twice at each level would multiply without end.
  static constexpr uint32_t kMostCallDepth = 32;
  static constexpr uint64_t kMostWorkPerItem = 32, kFreeWork = 1 << 20;

  struct GraphState {
    std::optional<PartId> part;
    bool has_steps = false;
    bool is_open = false;
  };

  void AddRoot(GraphId graph, string_view name, bool is_entry) {
    if (graphs_[Index(graph)].part) return;
    root_ = PartId(flow_.parts_.size());
    flow_.roots_.push_back({SharedPart(graph), name, is_entry});
    while (!waiting_.empty()) {
      for (const PartId part : std::exchange(waiting_, {})) Fill(part);
    }
  }

  PartId NewPart(GraphId graph) {
    flow_.parts_.push_back({graph, root_});
    return PartId(flow_.parts_.size() - 1);
  }

  // Filled later, so that a long chain of graphs is no deep recursion.
  PartId SharedPart(GraphId graph) {
    std::optional<PartId>& part = graphs_[Index(graph)].part;
    if (!part) part = waiting_.emplace_back(NewPart(graph));
    return *part;
  }

  void Fill(PartId part) {
    const GraphId graph = flow_[part].graph;
    work_ += model_[graph].inputs.count + model_[graph].outputs.count;
    const auto input_kind = model_.op_count(), output_kind = input_kind + 1;
    std::vector<StepId> inputs, outputs;
    for (const ValueId value : model_[model_[graph].inputs]) {
      if (value == kNoValue || model_[value].producer != kNoNode || model_[value].constant != kNoConstant) continue;
      bound_[Index(value)] = {AddStep({.result = value, .kind = input_kind}, {}), value};
    }
    AddNodes(graph);
    for (const ValueId value : model_[model_[graph].inputs]) {
      if (const StepId step = Bound(value).from; step != kNoStep) inputs.push_back(step);
    }
    for (const ValueId& value : model_[model_[graph].outputs]) {
      outputs.push_back(AddStep({.result = value, .kind = output_kind}, {&value, 1}));
    }
    flow_.parts_[Index(part)].inputs = std::move(inputs);
    flow_.parts_[Index(part)].outputs = std::move(outputs);
  }

  Operand Bound(ValueId value) const {
    return value == kNoValue || bound_[Index(value)].value == kNoValue ? Operand{kNoStep, value} : bound_[Index(value)];
  }

  StepId AddStep(Step step, std::span<const ValueId> inputs) {
    step.root = root_;
    step.operands = {flow_.operands_.size(), static_cast<uint32_t>(inputs.size())};
    for (const ValueId value : inputs) {
      const uint32_t operand = flow_.operands_.Add(Bound(value));
      const bool closes_cycle =
          value != kNoValue && bound_[Index(value)].value == kNoValue && model_[value].producer != kNoNode;
      if (closes_cycle) unbound_.push_back(operand);
    }
    return StepId{flow_.steps_.Add(step)};
  }

  void AddNodes(GraphId graph) {
    GraphState& state = graphs_[Index(graph)];
    if (std::exchange(state.has_steps, true)) Unbind(graph);
    state.is_open = true;
    const size_t outer_unbound = unbound_.size();
    for (const NodeId node : DependencyOrder(model_, graph)) AddNode(node);
    for (const uint32_t operand : std::span(unbound_).subspan(outer_unbound)) {
      flow_.operands_[operand] = Bound(flow_.operands_[operand].value);
    }
    unbound_.resize(outer_unbound);
    state.is_open = false;
  }

  void Unbind(GraphId graph) {
    for (const NodeId node : model_.nodes(graph)) {
      for (const ValueId value : model_.outputs(node)) Bind(value, {});
    }
  }

  void Bind(ValueId value, Operand operand) {
    if (value != kNoValue) bound_[Index(value)] = operand;
  }

  void AddNode(NodeId node) {
    const std::span<const ValueId> outputs = model_.outputs(node);
    const StepId step =
        AddStep({.node = node, .result = outputs.empty() ? kNoValue : outputs[0], .kind = Index(model_[node].op)},
                model_.inputs(node));
    for (const ValueId value : outputs) Bind(value, {step, value});
    if (model_.graph_count() == 1) return;
    work_ += 1 + model_[node].inputs.count + outputs.size() + model_[node].attributes.count +
             model_[node].control_inputs.count;
    const std::vector<GraphId> graphs = BodiesOf(model_, node);
    if (graphs.size() == 1 && CanInline(node, graphs[0])) return Inline(node, graphs[0]);
    for (const GraphId graph : graphs) {
      const bool is_nested = model_[graph].kind == GraphKind::kNested;
      if (is_nested && (model_[graph].parent != node || graphs_[Index(graph)].is_open)) continue;
      const PartId part = is_nested ? NewPart(graph) : SharedPart(graph);
      flow_.parts_run_[step].push_back(part);
      if (is_nested) Fill(part);  // Now, while the values that it captures are bound.
    }
  }

  bool CanInline(NodeId call, GraphId graph) const {
    const Graph& callee = model_[graph];
    const bool passes_all = model_.op(call).body != kNoGraph || (callee.inputs.count == model_[call].inputs.count &&
                                                                 callee.outputs.count == model_[call].outputs.count);
    return inlines_ && passes_all && callee.kind == GraphKind::kFunction && !graphs_[Index(graph)].is_open &&
           call_depth_ < kMostCallDepth &&
           work_ < kFreeWork + kMostWorkPerItem * (uint64_t{model_.node_count()} + model_.value_count());
  }

  // The call keeps its step, which nothing then reads.
  void Inline(NodeId call, GraphId graph) {
    const std::span<const ValueId> arguments = model_.inputs(call), parameters = model_[model_[graph].inputs];
    flow_.steps_[flow_.size() - 1].is_inlined = true;

    work_ += parameters.size();
    for (size_t i = 0; i < parameters.size(); ++i) {
      Bind(parameters[i], i < arguments.size() ? Bound(arguments[i]) : Operand{});
    }
    ++call_depth_;
    AddNodes(graph);
    --call_depth_;

    const std::span<const ValueId> outputs = model_.outputs(call), results = model_[model_[graph].outputs];
    for (size_t i = 0; i < std::min(outputs.size(), results.size()); ++i) Bind(outputs[i], Bound(results[i]));
  }

  Flow& flow_;
  const Model& model_;
  bool inlines_;
  std::vector<Operand> bound_;     // By value: what it stands for in the call being added.
  std::vector<uint32_t> unbound_;  // Operands that were added before their producers.
  std::vector<GraphState> graphs_;
  std::vector<PartId> waiting_;
  PartId root_{};
  uint32_t call_depth_ = 0;
  uint64_t work_ = 0;
};

Flow::Flow(const Model& model, Calls calls) : model_(model) {
  for (const OpId op : model.ops()) kinds_.push_back(KindOf(model, model[op]));
  kinds_.insert(kinds_.end(), {PortKind(Family::kInput), PortKind(Family::kOutput)});
  for (const NodeId node : model.nodes()) {
    const std::span<const ValueId> results = model.outputs(node);
    for (uint32_t number = 1; number < results.size(); ++number) {
      result_numbers_.resize(model.value_count());
      if (results[number] != kNoValue) result_numbers_[Index(results[number])] = number;
    }
  }
  Builder(*this, calls).Build();
  for (const StepId step : steps()) AssignRole(step);
  FindConsumers();
}

namespace {

// Whether a fixed step's result is its weights again, perhaps in another layout or type.
bool PassesOnWeights(const Flow& flow, StepId step, ValueId result) {
  const Model& model = flow.model();
  const ValueId stored = flow[step].weights;
  if (stored == kNoValue || !flow.kind(step).is_adapter()) return false;
  const bool rounds =
      flow.kind(step).family == Family::kConversion && model.type(stored).element == model.type(result).element;
  const uint64_t count = ElementsIn(model, result);
  return !rounds && (count == 0 || count == ElementsIn(model, stored));
}

}  // namespace

void Flow::AssignRole(StepId id) {
  Step& step = steps_[Index(id)];
  Role role = Role::kFixed;
  for (const auto& [from, value] : operands(id)) {
    const Role given = from == kNoStep ? Role::kFixed : (*this)[from].role;
    role = std::max(role, given);
    if (given == Role::kData && step.data_operands < UINT8_MAX) ++step.data_operands;
    if (given != Role::kFixed || value == kNoValue) continue;
    const ValueId weights = from != kNoStep && PassesOnWeights(*this, from, value) ? (*this)[from].weights : value;
    if (ElementsIn(model_, weights) > ElementsIn(model_, step.weights)) step.weights = weights;
  }
  const Family family = kind(id).family;
  const bool is_variable = step.result != kNoValue && model_.type(step.result).element == ElementType::kResource;
  const bool is_fed = family == Family::kInput && !is_variable;
  const bool may_capture = !parts(id).empty();
  if (is_fed || may_capture || family == Family::kRandom || family == Family::kOutput) role = Role::kData;
  if (family == Family::kShape) role = std::min(role, Role::kShape);
  step.role = role;
}

void Flow::FindConsumers() {
  std::vector<StepId> last_consumer;
  const auto for_each_edge = [&](auto visit) {
    last_consumer.assign(size(), kNoStep);
    for (const StepId step : steps() | std::views::reverse) {
      for (const Operand& operand : operands(step)) {
        if (operand.from == kNoStep || std::exchange(last_consumer[Index(operand.from)], step) == step) continue;
        visit(operand, step);
      }
    }
  };
  starts_.assign(size() + 1, 0);
  for_each_edge([&](const Operand& operand, StepId) { ++starts_[Index(operand.from)]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  consumers_.resize(starts_.back());
  for_each_edge([&](const Operand& operand, StepId step) {
    const uint32_t edge = --starts_[Index(operand.from)];
    consumers_[edge] = step;
    if (ResultNumber(operand) == 0) return;
    results_read_.resize(consumers_.size());
    results_read_[edge] = ResultNumber(operand);
  });
}

string_view Flow::name(StepId id) const {
  const Step& step = (*this)[id];
  if (step.node != kNoNode) return model_[model_[step.node].name];
  return step.result == kNoValue ? "" : model_[model_[step.result].name];
}

std::span<const PartId> Flow::parts(StepId step) const {
  if (parts_run_.empty()) return {};
  const auto found = parts_run_.find(step);
  return found == parts_run_.end() ? std::span<const PartId>() : found->second;
}

uint64_t ElementsIn(const Model& model, ValueId value) {
  return value == kNoValue ? 0 : ElementCount(model, model[value].type).value_or(0);
}

}  // namespace oplens::matching
