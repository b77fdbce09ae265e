// Ops that run nested graphs.

#include "core/inference/rules/axes.h"
#include "core/ir/bodies.h"

namespace oplens::inference {
namespace {

using Arguments = std::vector<Argument>;

// A plain value may stand where an optional one is expected, so different kinds of container prove nothing.
bool ElementsDiffer(const TypeAlgebra& types, TypeId a, TypeId b) {
  return types.Kind(a) == types.Kind(b) && types.ElementsClash(a, b);
}

// The graph of an attribute, which must have these numbers of inputs and outputs.
GraphId CheckedGraph(NodeContext& call, string_view name, size_t inputs, size_t outputs) {
  const GraphId graph = call.Graph(name);
  if (graph == kNoGraph) return graph;
  const Graph& record = call.model()[graph];
  // Further inputs may have initializers, as old exporters list those.
  const auto is_constant = [&](ValueId input) { return call.model()[input].constant != kNoConstant; };
  if (record.inputs.count < inputs || record.outputs.count != outputs ||
      !std::ranges::all_of(call.model()[record.inputs].subspan(inputs), is_constant)) {
    NoteWrongPorts(call, name, record, inputs, outputs);
  }
  return graph;
}

void Branch(NodeContext& call) {
  const Term condition = call.Scalar("cond");
  // Only a condition that is computed from shapes can be a guard, and excuse what the other branch makes of them.
  const ValueId stated = call.Input(call.NameOf("cond"));
  const bool is_literal = stated != kNoValue && call.model()[stated].constant != kNoConstant;
  const auto run = [&](string_view name, bool when) {
    const Reach decided = (condition != 0) == when ? Reach::kRuns : is_literal ? Reach::kMayRun : Reach::kNeverRuns;
    return call.Run(CheckedGraph(call, name, 0, call.result_count()), {}, call.result_count(),
                    condition.is_integer() ? decided : Reach::kMayRun);
  };
  const Arguments taken = run("then_branch", true);
  const Arguments other = run("else_branch", false);
  for (size_t i = 0; i < call.result_count(); ++i) {
    if (ElementsDiffer(call.types(), taken[i].type, other[i].type)) {
      call.Note(faults::kSubgraphTypes, "output ", i, " is ", call.types().Text(taken[i].type), " in one branch and ",
                call.types().Text(other[i].type), " in the other");
    }
    if (condition.is_integer()) {
      call.GiveWhole(i, condition == 0 ? other[i] : taken[i]);
    } else {
      call.GiveWhole(i, {call.types().Either(taken[i].type, other[i].type)});
    }
  }
}

// The values that one iteration hands to the next.
struct Carried {
  size_t first_input;
  size_t first_output;
  size_t count;
};

// Runs the body until the types of the carried values hold for every iteration, and leaves those in `inputs`.
Arguments Iterate(NodeContext& call, Arguments& inputs, const Carried& carried, Reach first_round = Reach::kMayRun) {
  constexpr int kMostRounds = 4;
  TypeAlgebra& types = call.types();
  const GraphId body = CheckedGraph(call, "body", inputs.size(), carried.first_output + call.result_count());
  const std::span<const ValueId> formal =
      body == kNoGraph ? std::span<const ValueId>() : call.model()[call.model()[body].inputs];
  for (int round = 1;; ++round) {
    const Arguments outputs = call.Run(body, inputs, carried.first_output + call.result_count() + carried.count,
                                       round == 1 ? first_round : Reach::kMayRun);
    bool stable = true;
    for (size_t i = 0; i < carried.count; ++i) {
      const size_t position = carried.first_input + i;
      TypeId& type = inputs[position].type;
      TypeId next = outputs[carried.first_output + i].type;
      if (round == 1 && ElementsDiffer(types, type, next)) {
        call.Note(faults::kSubgraphTypes, "carried value ", i, " enters the body as ", types.Text(type),
                  " and leaves it as ", types.Text(next));
      }
      // An exporter that traces a loop may record the shapes of its first iteration.
      if (position < formal.size() && types.ShapesClash(call.model()[formal[position]].type, next))
        call.DistrustShapes();
      if (types.Kind(type) == TypeKind::kTensor) next = types.Both(next, types.WithoutShape(type));
      const TypeId widened = round > kMostRounds ? kUnknownType : types.Either(type, next);
      stable &= std::exchange(type, widened) == widened;
    }
    if (stable) return outputs;
  }
}

TypeId WithAxis(TypeAlgebra& types, TypeId type, Term axis, Term size) {
  std::optional<Terms> shape = types.Shape(type);
  const std::optional<size_t> at = shape ? ToAxis(axis, shape->size() + 1) : std::nullopt;
  if (!at) return types.WithoutShape(type);
  shape->insert(shape->begin() + *at, size);
  return types.Tensor(types.Element(type), shape);
}

// Notes the size of that axis in `size`.
TypeId WithoutAxis(TypeAlgebra& types, TypeId type, Term axis, Term& size) {
  std::optional<Terms> shape = types.Shape(type);
  const std::optional<size_t> at = shape ? ToAxis(axis, shape->size()) : std::nullopt;
  if (!at) return types.WithoutShape(type);
  size = Better(size, (*shape)[*at]);
  shape->erase(shape->begin() + *at);
  return types.Tensor(types.Element(type), shape);
}

// The body takes the iteration's number, a condition and the carried values. It returns the condition, the carried
// values, and values that are stacked.
void Loop(NodeContext& call) {
  TypeAlgebra& types = call.types();
  Arguments inputs = {{types.Tensor(ElementType::kInt64)}, {types.Tensor(ElementType::kBool)}};
  for (size_t i = 2; i < call.operand_count(); ++i) inputs.push_back({call.OperandType(i)});
  const Carried carried{.first_input = 2, .first_output = 1, .count = inputs.size() - 2};
  const auto allows_a_round = [&](string_view name) {
    const Term limit = call.Scalar(name);
    return !call.Has(name) || (limit.is_integer() && limit.integer() > 0);
  };
  const bool runs = allows_a_round("M") && allows_a_round("cond");
  const Arguments outputs = Iterate(call, inputs, carried, runs ? Reach::kRuns : Reach::kMayRun);
  for (size_t i = 0; i < call.result_count(); ++i) {
    call.GiveWhole(i, {i < carried.count ? inputs[2 + i].type : WithAxis(types, outputs[1 + i].type, 0, Term())});
  }
}

// The body takes the states and one slice of each scanned input. It returns the states, and slices that are stacked.
void Scan(NodeContext& call) {
  TypeAlgebra& types = call.types();
  const auto scanned = static_cast<size_t>(call.Int("num_scan_inputs"));
  if (scanned > call.operand_count()) {
    return call.Misfit(faults::kParameterValue, "num_scan_inputs is ", call.Int("num_scan_inputs"), ", but it has ",
                       call.operand_count(), " inputs");
  }
  const size_t states = call.operand_count() - scanned;
  const Integers input_axes = call.Ints("scan_input_axes");
  const Integers output_axes = call.Ints("scan_output_axes");
  const auto axis = [&](const Integers& axes, size_t i) { return i - states < axes.size() ? axes[i - states] : 0; };
  const bool batched = call.Has("batched");  // Every operand has one more axis in front, which the body does not see.
  Term batch;
  Term length;
  Arguments inputs;
  for (size_t i = 0; i < call.operand_count(); ++i) {
    const TypeId type = batched ? WithoutAxis(types, call.OperandType(i), 0, batch) : call.OperandType(i);
    Term own;
    inputs.push_back({i < states ? type : WithoutAxis(types, type, axis(input_axes, i), own)});
    if (Differ(own, length)) {
      call.Misfit(faults::kOperandShapes, call.Describe(i), ", but earlier operands have ", length.integer(), " steps");
    }
    length = Better(length, own);
  }
  const Arguments outputs = Iterate(call, inputs, {.first_input = 0, .first_output = 0, .count = states});
  for (size_t i = 0; i < call.result_count(); ++i) {
    const TypeId type = i < states ? inputs[i].type : WithAxis(types, outputs[i].type, axis(output_axes, i), length);
    call.GiveWhole(i, {batched ? WithAxis(types, type, 0, batch) : type});
  }
}

// The body takes one member of each sequence, and any tensors whole.
void Map(NodeContext& call) {
  TypeAlgebra& types = call.types();
  Arguments inputs;
  for (size_t i = 0; i < call.operand_count(); ++i) {
    const TypeId type = call.OperandType(i);
    inputs.push_back({types.Kind(type) == TypeKind::kSequence ? types.Member(type) : type});
  }
  const Arguments outputs =
      call.Run(CheckedGraph(call, "body", inputs.size(), call.result_count()), inputs, call.result_count());
  for (size_t i = 0; i < call.result_count(); ++i) {
    call.GiveWhole(i, {types.Container(TypeKind::kSequence, types.WithoutHiddenNames(outputs[i].type))});
  }
}

Arguments WholeOperands(NodeContext& call) {
  Arguments operands;
  for (size_t i = 0; i < call.operand_count(); ++i) operands.push_back(call.Whole(i));
  return operands;
}

// Hands its operands to a graph, and gives what that returns.
void CallGraph(NodeContext& call) {
  const Arguments outputs = call.Run(call.Graph("graph"), WholeOperands(call), call.result_count(), Reach::kRuns);
  for (size_t i = 0; i < call.result_count(); ++i) call.GiveWhole(i, outputs[i]);
}

// The same with any one of the node's graphs.
void CallOne(NodeContext& call) {
  const Model& model = call.model();
  if (std::ranges::count(model[model[call.node()].attributes], AttributeKind::kReference, &Attribute::kind) > 0) return;
  const Arguments inputs = WholeOperands(call);
  Arguments agreed;
  for (const GraphId graph : BodiesOf(model, call.node())) {
    const Arguments outputs = call.Run(graph, inputs, call.result_count());
    if (agreed.empty()) agreed = outputs;
    for (size_t i = 0; i < call.result_count(); ++i)
      agreed[i].type = call.types().Either(agreed[i].type, outputs[i].type);
  }
  for (size_t i = 0; i < call.result_count() && !agreed.empty(); ++i) call.GiveWhole(i, {agreed[i].type});
}

// Every operand is carried through `body` for as long as `cond` holds.
void While(NodeContext& call) {
  Arguments inputs;
  for (size_t i = 0; i < call.operand_count(); ++i) inputs.push_back({call.OperandType(i)});
  Iterate(call, inputs, {.first_input = 0, .first_output = 0, .count = inputs.size()});
  call.Run(call.Graph("cond"), inputs, 0);
  for (size_t i = 0; i < std::min(call.result_count(), inputs.size()); ++i) call.GiveWhole(i, inputs[i]);
}

// Gives whichever operand arrives. One that a loop sends back is not inferred yet, so only its recorded type counts.
void Merge(NodeContext& call) {
  TypeId type = call.OperandType(0);
  for (size_t i = 1; i < call.operand_count(); ++i) type = call.types().Either(type, call.OperandType(i));
  call.GiveWhole(0, {type});
}

constexpr NamedRule kControlRules[] = {{"call", CallGraph}, {"call_one", CallOne}, {"while", While}, {"merge", Merge},
                                       {"branch", Branch},  {"loop", Loop},        {"scan", Scan},   {"map", Map}};

}  // namespace

std::span<const NamedRule> ControlRules() { return kControlRules; }

}  // namespace oplens::inference
