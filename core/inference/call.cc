#include "core/inference/call.h"

#include <absl/strings/str_join.h>

#include "core/inference/rules/rules.h"
#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"

namespace oplens::inference {
namespace {

constexpr size_t kLongestList = 1024;

const OperandGroup* FindGroup(const OperandGroups& groups, string_view name) {
  for (const OperandGroup& group : groups) {
    if (group.schema && group.schema->name == name) return &group;
  }
  return nullptr;
}

// Steps to the next coordinates in row-major order.
void Advance(Integers& index, const Integers& dims) {
  for (size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < dims[axis]) return;
    index[axis] = 0;
  }
}

}  // namespace

Term SmallTensor::At(std::span<const int64_t> index) const {
  if (elements.empty() || index.size() < dims.size()) return {};
  index = index.last(dims.size());
  size_t flat = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t at = dims[axis] == 1 ? 0 : index[axis];
    if (at < 0 || at >= dims[axis]) return {};
    flat = flat * dims[axis] + at;
  }
  return (*this)[flat];
}

NodeContext::NodeContext(Walker& walker, NodeId node, Trust trust)
    : walker_(walker),
      facts_(walker.facts()),
      model_(walker.model()),
      node_(node),
      trust_(trust),
      inputs_(GroupOperands(model_, node, Side::kInputs)),
      outputs_(GroupOperands(model_, node, Side::kOutputs)),
      results_(model_[node].outputs.count) {}

std::vector<Argument> NodeContext::Apply(const Plan& plan) {
  SetElements(plan);
  for (const ShapeStep& step : plan.steps) {
    Select(step);
    std::optional<bool> applies = true;
    for (const auto& [name, wanted] : step.conditions) {
      if (applies == true) applies = Holds(name, wanted);
    }
    if (!applies) break;  // Later steps may be meant for when this one does not apply.
    if (*applies && !targets_.empty()) ApplyStep();
  }
  std::vector<Argument> arguments;
  arguments.reserve(results_.size());
  for (Result& result : results_) {
    const ElementType element = result.element.value_or(ElementType::kUnknown);
    arguments.push_back(
        {result.type ? *result.type : types().Tensor(element, result.shape), std::move(result.elements)});
  }
  return arguments;
}

// A runtime infers nested graphs as it loads them. So where it finds shapes there that arithmetic cannot combine, it
// does not matter whether the branch is taken.
void NodeContext::AddMisfit(Fault fault) {
  const OpSchema& schema = *model_.op(node_).schema;
  const bool is_elementwise = schema.HasClass("elementwise");
  const bool combines = step_->rule == FindRule("matmul") ||
                        (is_elementwise && !schema.HasClass("activation") && step_->rule == FindRule("broadcast"));
  const auto is_seen = [&](ValueId input) {
    StaleShapes& records = facts_.stale_shapes();
    return input != kNoValue && (records.IsStated(input, facts_.type(input)) || records.ShowsOnLoading(input));
  };
  const bool shows_on_loading = model_[model_[node_].graph].kind == GraphKind::kNested && combines &&
                                std::ranges::all_of(model_.inputs(node_), is_seen);
  if (shows_on_loading) return walker_.findings().Add(std::move(fault));
  walker_.findings().AddMisfit(std::move(fault), is_elementwise || schema.HasClass("matmul"));
}

void NodeContext::SetElements(const Plan& plan) {
  if (plan.elements.empty()) {
    for (size_t i = 0; const ValueId output : model_.outputs(node_)) {
      results_[i++].element = types().Element(facts_.type(output));
    }
  }
  for (size_t i = 0; i < plan.elements.size(); ++i) {
    ElementType element = plan.elements[i].fixed;
    bool agree = true;
    for (const uint32_t input : plan.elements[i].like_inputs) {
      for (const ValueId value : inputs_[input].values) {
        const ElementType given = types().Element(facts_.type(value));
        if (element == ElementType::kUnknown) element = given;
        agree &= given == element || given == ElementType::kUnknown;
      }
    }
    if (!agree || element == ElementType::kUnknown) continue;
    Positions positions;
    AddPositions(outputs_[i], positions);
    for (const uint32_t position : positions) results_[position].element = element;
  }
}

void NodeContext::AddPositions(const OperandGroup& group, Positions& positions) const {
  for (const ValueId& value : group.values) positions.push_back(&value - model_.outputs(node_).data());
}

void NodeContext::Select(const ShapeStep& step) {
  step_ = &step;
  spoiled_ = false;
  operands_.clear();
  targets_.clear();
  if (step.operands.empty()) operands_.assign(model_.inputs(node_).begin(), model_.inputs(node_).end());
  for (const string_view name : step.operands) {
    if (const OperandGroup* group = FindGroup(inputs_, name)) {
      operands_.insert(operands_.end(), group->values.begin(), group->values.end());
    }
  }
  if (step.results.empty() && !outputs_.empty()) AddPositions(outputs_.front(), targets_);
  for (const string_view name : step.results) {
    if (const OperandGroup* group = FindGroup(outputs_, name)) AddPositions(*group, targets_);
  }
}

std::optional<bool> NodeContext::Holds(string_view name, const ShapeStep::Setting& wanted) {
  if (const bool* present = std::get_if<bool>(&wanted)) return Has(name) == *present;
  if (!Has(name)) return false;
  const int64_t* number = std::get_if<int64_t>(&wanted);
  if (const ValueId input = Input(name); input != kNoValue) {
    const Type& type = types()[facts_.type(input)];
    if (number ? !type.has_rank : type.element == ElementType::kUnknown) return std::nullopt;
    return number ? type.dims.count == *number : Info(type.element).name == std::get<string_view>(wanted);
  }
  const bool holds = number ? Int(name) == *number : Text(name) == std::get<string_view>(wanted);
  return spoiled_ ? std::nullopt : std::optional(holds);
}

// Absent if the node does not use this source, which leaves the choice to the next.
std::optional<ElementType> NodeContext::ElementFrom(string_view source) {
  if (const std::optional<ElementType> fixed = ParseElementType(source)) return fixed;
  if (const ValueId input = Input(source); input != kNoValue) return types().Element(facts_.type(input));
  const Attribute* attribute = FindAttribute(source);
  if (!attribute || model_.items(*attribute).empty()) return std::nullopt;
  if (attribute->is_list) return ElementOfItems(attribute->kind);
  switch (attribute->kind) {
    case AttributeKind::kInt:
      return attribute->word == 0 ? std::nullopt : std::optional(walker_.element_codes()[attribute->word]);
    case AttributeKind::kString:
      return walker_.element_codes()[model_[StringId(attribute->word)]];
    case AttributeKind::kTensor:
      return types().Element(model_[ConstantId(attribute->word)].type);
    default:
      return ElementType::kUnknown;
  }
}

void NodeContext::ApplyStep() {
  for (const string_view source : step_->element_sources) {
    const std::optional<ElementType> element = ElementFrom(source);
    if (!element) continue;
    GiveElement(*element);
    break;
  }
  if (!step_->type.empty()) GiveWhole(0, {walker_.builder().ParseType(step_->type).value()});
  if (step_->rule) step_->rule(*this);
}

Argument NodeContext::Whole(size_t operand) {
  looked_at_elements_ |= facts_.IsSmall(OperandType(operand));
  return {OperandType(operand), facts_.Elements(Operand(operand))};
}

ValueId NodeContext::Input(string_view name) const {
  const OperandGroup* group = FindGroup(inputs_, name);
  return group && !group->values.empty() ? group->values.front() : kNoValue;
}

ShapeStep::Setting NodeContext::Parameter(string_view name) const {
  for (const auto& [key, setting] : step_->parameters) {
    if (key == name) return setting;
  }
  return name;
}

bool NodeContext::Has(string_view name) const {
  const ShapeStep::Setting parameter = Parameter(name);
  const string_view* source = std::get_if<string_view>(&parameter);
  return !source || Input(*source) != kNoValue || FindAttribute(*source);
}

std::optional<Terms> NodeContext::ListOf(ValueId input) {
  const uint64_t count = ElementCount(types().holder(), facts_.type(input)).value_or(UINT64_MAX);
  if (count > kLongestList) return std::nullopt;
  looked_at_elements_ = true;
  Terms terms = facts_.Elements(input);
  // Narrower integers are mostly quantized weights, so their elements are read only when a rule asks.
  if (terms.empty()) {
    if (const auto integers = ReadIntegers(model_, model_[input].constant, count))
      terms.assign(integers->begin(), integers->end());
  }
  terms.resize(count);
  return terms;
}

std::optional<Terms> NodeContext::ListOf(const Attribute& attribute) const {
  const std::span<const Word> items = model_.items(attribute);
  if (attribute.kind == AttributeKind::kReference || items.size() > kLongestList) return std::nullopt;
  const bool is_integer = attribute.kind == AttributeKind::kInt || attribute.kind == AttributeKind::kBool;
  Terms terms;
  for (const Word word : items) {
    terms.push_back(is_integer                                ? Term(word)
                    : attribute.kind == AttributeKind::kFloat ? Term::Real(ToDouble(word))
                                                              : Term());
  }
  return terms;
}

std::optional<Terms> NodeContext::List(string_view name) {
  const ShapeStep::Setting parameter = Parameter(name);
  if (const int64_t* fixed = std::get_if<int64_t>(&parameter)) return Terms{Term(*fixed)};
  const string_view source = std::get<string_view>(parameter);
  if (const ValueId input = Input(source); input != kNoValue) return ListOf(input);
  const Attribute* attribute = FindAttribute(source);
  return attribute ? ListOf(*attribute) : std::nullopt;
}

std::optional<size_t> NodeContext::Length(string_view name) {
  const ShapeStep::Setting parameter = Parameter(name);
  const string_view* source = std::get_if<string_view>(&parameter);
  if (!source) return 1;
  if (const ValueId input = Input(*source); input != kNoValue)
    return ElementCount(types().holder(), facts_.type(input));
  const Attribute* attribute = FindAttribute(*source);
  if (!attribute || attribute->kind == AttributeKind::kReference) return std::nullopt;
  return model_.items(*attribute).size();
}

Term NodeContext::Scalar(string_view name) {
  const std::optional<Terms> list = List(name);
  return list && list->size() == 1 ? list->front() : Term();
}

int64_t NodeContext::Int(string_view name, int64_t fallback) {
  if (!Has(name)) return fallback;
  const Term term = Scalar(name);
  spoiled_ |= !term.is_integer();
  return term.is_integer() ? term.integer() : fallback;
}

Integers NodeContext::Ints(string_view name, Integers fallback) {
  if (!Has(name)) return fallback;
  const std::optional<Terms> list = List(name);
  std::optional<Integers> integers = list ? ToIntegers(*list) : std::nullopt;
  spoiled_ |= !integers;
  return integers && !integers->empty() ? *std::move(integers) : std::move(fallback);
}

std::string NodeContext::Text(string_view name) {
  const Attribute* attribute = FindAttribute(name);
  const bool is_text = attribute && attribute->kind == AttributeKind::kString && !attribute->is_list &&
                       model_[StringId(attribute->word)].size() <= kLongestList;
  spoiled_ |= attribute && !is_text;
  return is_text ? std::string(model_[StringId(attribute->word)]) : "";
}

GraphId NodeContext::Graph(string_view name) {
  const Attribute* attribute = FindAttribute(NameOf(name));
  const bool is_graph = attribute && attribute->kind == AttributeKind::kGraph && !attribute->is_list;
  spoiled_ |= !is_graph;
  return is_graph ? GraphId(attribute->word) : kNoGraph;
}

std::string NodeContext::Describe(ValueId value) {
  if (value == kNoValue) return "an operand is omitted";
  return absl::StrCat(Quoted(model_[model_[value].name]), " is ", types().Text(facts_.type(value)));
}

std::string NodeContext::ListText(std::span<const Term> terms) {
  constexpr size_t kMostShown = 16;
  const auto append = [&](std::string* text, Term term) {
    if (term.is_integer()) return absl::StrAppend(text, term.integer());
    if (term.is_real()) return absl::StrAppend(text, term.real());
    AppendDim(*text, types().holder(), types().symbols().IsHidden(term.dim()) ? Dim() : term.dim());
  };
  const bool is_long = terms.size() > kMostShown;
  const std::string items = absl::StrJoin(is_long ? terms.first(kMostShown) : terms, ",", append);
  walker_.builder().Spend(items.size());
  return absl::StrCat("[", items, is_long ? ",...]" : "]");
}

string_view NodeContext::NameOf(string_view parameter) const {
  const ShapeStep::Setting setting = Parameter(parameter);
  return std::holds_alternative<string_view>(setting) ? std::get<string_view>(setting) : parameter;
}

std::vector<Argument> NodeContext::Run(GraphId graph, std::span<const Argument> inputs, size_t least, Reach reach) {
  std::vector<Argument> outputs;
  if (!spoiled_) {
    graphs_run_.push_back(graph);
    outputs = walker_.Run(graph, inputs, trust_, reach);
  }
  outputs.resize(std::max(outputs.size(), least));
  return outputs;
}

void NodeContext::SetShape(uint32_t output, const Terms& shape) {
  if (!spoiled_ && !results_[output].shape) results_[output].shape = shape;
}

std::optional<Terms> NodeContext::ResultShape(string_view output) const {
  Positions positions;
  if (const OperandGroup* group = FindGroup(outputs_, output)) AddPositions(*group, positions);
  return positions.empty() ? std::nullopt : results_[positions.front()].shape;
}

void NodeContext::GiveElement(ElementType element) {
  for (const uint32_t target : targets_) results_[target].element = element;
}

void NodeContext::Give(const std::optional<Terms>& shape) {
  if (!shape) return;
  for (const uint32_t target : targets_) SetShape(target, *shape);
}

void NodeContext::Give(string_view output, const Terms& shape) {
  Positions positions;
  if (const OperandGroup* group = FindGroup(outputs_, output)) AddPositions(*group, positions);
  for (const uint32_t position : positions) SetShape(position, shape);
}

void NodeContext::GiveWhole(size_t result, Argument whole) {
  Result& target = results_[targets_[result]];
  if (spoiled_ || target.type) return;
  target.type = whole.type;
  target.elements = std::move(whole.elements);
}

void NodeContext::GiveElements(const Terms& elements, size_t result) {
  looked_at_elements_ = true;
  if (!spoiled_) results_[targets_[result]].elements = elements;
}

void NodeContext::Compute(Cell cell, size_t result) {
  constexpr size_t kMostOperands = 32;
  Result& target = results_[targets_[result]];
  if (spoiled_ || !target.shape || !target.element || operands_.size() > kMostOperands) return;
  const std::optional<Integers> dims = ToIntegers(*target.shape);
  const TypeId type = dims ? types().Tensor(*target.element, target.shape) : kUnknownType;
  if (!facts_.IsSmall(type)) return;
  looked_at_elements_ = true;

  // A shape may be known in part. Real numbers that meet an unknown are not a shape's, but a layer's.
  const auto is_known = [&](ValueId operand) { return facts_.HasElements(operand); };
  const bool is_real = Info(*target.element).family == ElementFamily::kFloat;
  const auto is_ready = [&](ValueId operand) { return operand == kNoValue || is_known(operand); };
  if (is_real ? !std::ranges::all_of(operands_, is_ready) : std::ranges::none_of(operands_, is_known)) return;

  std::vector<SmallTensor> tensors(operands_.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (is_known(operands_[i])) tensors[i] = {*ToIntegers(*Shape(i)), facts_.Elements(operands_[i])};
  }
  Integers index(dims->size());
  const uint64_t count = *ElementCount(types().holder(), type);
  for (size_t flat = 0; flat < count; ++flat, Advance(index, *dims)) {
    target.elements.push_back(cell(tensors, index, flat));
  }
}

}  // namespace oplens::inference
