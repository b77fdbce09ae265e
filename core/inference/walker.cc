#include "core/inference/walker.h"

#include "core/inference/call.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"

namespace oplens::inference {
namespace {

// The budget for runs of graphs other than the main one, in nodes and operands visited.
constexpr uint64_t kBudgetForAnyModel = 500'000;
constexpr uint64_t kBudgetPerValue = 32;
// Each reference searches its caller's attributes.
constexpr uint32_t kMostAttributes = 256;

// Whether the attribute means the same wherever it stands.
bool IsPlain(const Attribute& attribute) {
  return attribute.kind != AttributeKind::kReference && attribute.kind != AttributeKind::kGraph;
}

}  // namespace

Walker::Walker(const Model& model, ModelBuilder& builder, Purpose purpose)
    : builder_(builder),
      model_(model),
      purpose_(purpose),
      facts_(model, builder, purpose),
      ops_(model_.op_count()),
      graphs_(model_.graph_count()),
      budget_(kBudgetForAnyModel + kBudgetPerValue * model_.value_count()) {}

void Walker::InferAll() {
  GraphState& main = graphs_[Index(kMainGraph)];
  // A check can go in the file's order, since every value starts with its stored type.
  purpose_ == Purpose::kFillIn ? Prepare(kMainGraph, main) : void(main.order.emplace());
  VisitNodes(kMainGraph);
  if (purpose_ == Purpose::kFillIn) InferOtherEntries();
  if (!facts_.stale_shapes().empty()) facts_.stale_shapes().CheckSharedShapes();
  // The visit that was skipped might have had other types.
  if (!skipped_a_run_) facts_.PublishInnerTypes();
}

void Walker::InferOnly(const std::vector<bool>& nodes) {
  for (const NodeId node : DependencyOrder(model_, kMainGraph)) {
    if (nodes[Index(node)]) Visit(node);
  }
}

void Walker::InferOtherEntries() {
  for (const Signature& signature : model_.metadata().signatures) {
    const bool is_new = signature.graph != kMainGraph && !graphs_[Index(signature.graph)].order;
    if (is_new && model_[signature.graph].kind == GraphKind::kTopLevel)
      Run(signature.graph, {}, Trust::kAll, Reach::kRuns);
  }
  if (!model_.dialect().Setting("runs_on_demand")) return;
  // What only trains or saves a model has shapes too, but must not widen those of the functions that serve it.
  for (GraphState& state : graphs_) state.is_settled = state.order.has_value();
  for (const GraphId graph : model_.graphs()) {
    if (!graphs_[Index(graph)].order) Run(graph, {}, Trust::kAll, Reach::kNeverRuns);
  }
}

void Walker::InferOtherTopLevelGraphs() {
  std::vector<bool> is_entry(model_.graph_count());
  for (const Signature& signature : model_.metadata().signatures) is_entry[Index(signature.graph)] = true;
  for (const GraphId graph : model_.graphs()) {
    if (graph == kMainGraph || model_[graph].kind != GraphKind::kTopLevel) continue;
    Run(graph, {}, Trust::kAll, is_entry[Index(graph)] ? Reach::kRuns : Reach::kMayRun);
  }
}

// A function is visited once for each call, but a nested graph only for its own node, and last with the widest types.
bool Walker::LastVisitHolds(GraphId graph) const {
  if (graph == kMainGraph) return true;
  return !skipped_a_run_ && model_[graph].parent != kNoNode && LastVisitHolds(model_[model_[graph].parent].graph);
}

const ElementCodes& Walker::element_codes() {
  return element_codes_ ? *element_codes_ : element_codes_.emplace(model_.dialect());
}

void Walker::Prepare(GraphId graph, GraphState& state) const {
  const bool is_alone = model_.graph_count() == 1;
  bool in_order = is_alone;  // Otherwise nested graphs may add dependencies.
  // The only graph could be run again only by itself, which is never worth it.
  state.cost = is_alone ? UINT64_MAX : 1 + model_[graph].inputs.count + model_[graph].outputs.count;
  for (const NodeId node : model_.nodes(graph)) {
    const Node& record = model_[node];
    for (const ValueId input : model_[record.inputs]) {
      in_order &= input == kNoValue || model_[input].producer == kNoNode || model_[input].producer < node;
    }
    if (is_alone) continue;
    state.cost += 1 + record.inputs.count + record.outputs.count;
    for (const Attribute& attribute : model_[record.attributes]) state.cost += 1 + model_.items(attribute).size() / 16;
  }
  state.order = in_order ? std::vector<NodeId>() : DependencyOrder(model_, graph);
}

void Walker::VisitNodes(GraphId graph) {
  const std::vector<NodeId>& order = *graphs_[Index(graph)].order;
  const auto visit = [&](NodeId node) {
    Visit(node);
    if (!facts_.stale_shapes().empty()) facts_.stale_shapes().Visit(node);
  };
  std::ranges::for_each(order, visit);
  if (!order.empty()) return;
  for (const NodeId node : model_.nodes(graph)) {
    if (purpose_ == Purpose::kFillIn || !IsConfirmed(node)) visit(node);
  }
}

// Whether the node repeats its op's precedent, stored result and all, so that a check has nothing to learn from it.
bool Walker::IsConfirmed(NodeId node) const {
  const Node& record = model_[node];
  const Precedent& precedent = ops_[Index(record.op)].precedent;
  if (!precedent.is_fixed || record.outputs.count != 1 || record.inputs.count != precedent.inputs.size()) return false;
  const Slice<Attribute> theirs = model_[precedent.node].attributes;
  if (record.attributes.first != theirs.first || record.attributes.count != theirs.count) return false;
  const TypeId* key = precedent.inputs.data();
  for (const ValueId input : model_[record.inputs]) {
    if (InputKey(input) != *key++ || facts_.trust(input) != Trust::kAll) return false;
  }
  return facts_.type(model_[record.outputs].front()) == precedent.result;
}

std::vector<Argument> Walker::Run(GraphId graph, std::span<const Argument> inputs, Trust trust, Reach reach) {
  GraphState& state = graphs_[Index(graph)];
  if (state.is_settled) return {};
  if (!state.order) Prepare(graph, state);
  if (state.running || state.cost > budget_ || depth_ >= 2 * builder_.limits().nesting) {
    skipped_a_run_ = true;
    return {};
  }
  budget_ -= state.cost;
  const Reach outer_reach = findings().reach();
  findings().set_reach(std::max(outer_reach, reach));
  const std::span<const ValueId> formal = model_[model_[graph].inputs];
  for (size_t i = 0; i < formal.size(); ++i) {
    const Argument input = i < inputs.size() ? inputs[i] : Argument();
    facts_.Learn(formal[i], input.type, trust, input.elements);
  }
  state.running = true;
  ++depth_;
  VisitNodes(graph);
  --depth_;
  state.running = false;
  findings().set_reach(outer_reach);
  std::vector<Argument> outputs;
  for (const ValueId output : model_[model_[graph].outputs]) {
    outputs.push_back({facts_.type(output), facts_.Elements(output)});
  }
  return outputs;
}

void Walker::Visit(NodeId node) {
  builder_.Spend(1);  // Lets an interrupt in.
  const Node& record = model_[node];
  const Op& op = model_[record.op];
  const bool yields_one = record.inputs.count == 0 && record.outputs.count == 1 && op.body == kNoGraph;
  if (yields_one && IsConstant(model_[record.outputs].front())) return;  // The reader has given it its type.
  Trust trust = Trust::kAll;
  for (const ValueId input : model_[record.inputs]) trust = std::max(trust, facts_.trust(input));

  OpState& state = ops_[Index(record.op)];
  if (op.body != kNoGraph) return VisitCall(node, trust);
  if (HasRules(node)) {
    if (!Follows(node, state.precedent)) return ApplyRules(node, state.precedent, trust);
    return facts_.Learn(model_[record.outputs].front(), state.precedent.result, trust);
  }
  RunNestedGraphs(node, {}, trust);
  for (const ValueId output : model_[record.outputs]) facts_.Learn(output, kUnknownType, trust);
}

void Walker::VisitCall(NodeId node, Trust trust) {
  RunNestedGraphs(node, {}, trust);
  std::vector<Argument> arguments;
  for (const ValueId input : model_.inputs(node)) arguments.push_back({facts_.type(input), facts_.Elements(input)});
  callers_.push_back(node);
  arguments = Run(model_.op(node).body, arguments, trust, Reach::kRuns);
  callers_.pop_back();
  const std::span<const ValueId> outputs = model_.outputs(node);
  arguments.resize(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) facts_.Learn(outputs[i], arguments[i].type, trust, arguments[i].elements);
}

bool Walker::HasRules(NodeId node) const {
  const Op& op = model_.op(node);
  return op.schema && op.gap == kEmptyString && model_[node].gap == kEmptyString;
}

const Plan& Walker::PlanOf(NodeId node) {
  std::optional<Plan>& plan = ops_[Index(model_[node].op)].plan;
  return plan ? *plan : plan.emplace(*model_.op(node).schema);
}

void Walker::ApplyRules(NodeId node, Precedent& precedent, Trust trust) {
  const Plan& plan = PlanOf(node);
  NodeContext call(*this, node, trust);
  const std::vector<Argument> results = call.Apply(plan);
  RunNestedGraphs(node, call.graphs_run(), trust);
  if (results.size() == 1 && !call.looked_at_elements() && !call.found_misfit() &&
      std::ranges::all_of(model_[model_[node].attributes], IsPlain)) {
    precedent.node = node;
    precedent.result = results.front().type;
    precedent.is_fixed = ElementCount(facts_.types().holder(), precedent.result).has_value();
    if (plan.elements.empty()) precedent.stated_element = facts_.types().Element(facts_.type(model_.outputs(node)[0]));
    precedent.inputs.clear();
    for (const ValueId input : model_.inputs(node)) precedent.inputs.push_back(InputKey(input));
  }
  const std::span<const ValueId> outputs = model_.outputs(node);
  for (size_t i = 0; i < outputs.size(); ++i) facts_.Learn(outputs[i], results[i].type, trust, results[i].elements);
}

// Even a graph whose inputs no rule knows has types to infer, and may call functions.
void Walker::RunNestedGraphs(NodeId node, std::span<const GraphId> already_run, Trust trust) {
  for (const Attribute& attribute : model_[model_[node].attributes]) {
    if (attribute.kind != AttributeKind::kGraph) continue;
    for (const Word graph : model_.items(attribute)) {
      if (model_[GraphId(graph)].kind == GraphKind::kTopLevel) continue;  // It has types of its own, for any caller.
      if (std::ranges::count(already_run, GraphId(graph)) == 0) Run(GraphId(graph), {}, trust, Reach::kMayRun);
    }
  }
}

bool Walker::IsConstant(ValueId value) const { return value != kNoValue && model_[value].constant != kNoConstant; }

TypeId Walker::InputKey(ValueId input) const { return input == kNoValue ? TypeId{UINT32_MAX} : facts_.type(input); }

bool Walker::Follows(NodeId node, const Precedent& precedent) {
  const auto same_input = [&](ValueId input, TypeId key) { return InputKey(input) == key; };
  const auto same_attribute = [&](const Attribute& a, const Attribute& b) {
    return a.name == b.name && a.kind == b.kind && a.is_list == b.is_list &&
           std::ranges::equal(model_.items(a), model_.items(b));
  };
  const Node& record = model_[node];
  if (precedent.node == kNoNode || record.outputs.count != 1) return false;
  const auto& element = precedent.stated_element;
  if (element && element != facts_.types().Element(facts_.type(model_[record.outputs].front()))) return false;
  if (!std::ranges::equal(model_[record.inputs], precedent.inputs, same_input)) return false;
  const Slice<Attribute> mine = record.attributes, theirs = model_[precedent.node].attributes;
  return (mine.first == theirs.first && mine.count == theirs.count) ||
         std::ranges::equal(model_[mine], model_[theirs], same_attribute);
}

const Attribute* Walker::Resolve(NodeId node, string_view name, size_t depth) const {
  const Attribute* attribute = model_.FindAttribute(node, name);
  if (!attribute || attribute->kind != AttributeKind::kReference || depth == 0) return attribute;
  const NodeId caller = callers_[depth - 1];
  if (model_[caller].attributes.count + model_.op(caller).defaults.count > kMostAttributes) return attribute;
  if (const Attribute* given = Resolve(caller, model_[StringId(attribute->word)], depth - 1)) {
    // The caller's graph reads the caller's values and attributes, so it cannot be run from here.
    return given->kind == AttributeKind::kGraph ? attribute : given;
  }
  const std::span<const Attribute> defaults = model_[model_.op(node).defaults];
  const auto fallback = std::ranges::find(defaults, attribute->name, &Attribute::name);
  return fallback == defaults.end() ? nullptr : &*fallback;
}

}  // namespace oplens::inference
