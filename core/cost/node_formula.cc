#include "core/cost/node_formula.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/json_fields.h"
#include "core/ir/ir_text.h"

namespace oplens {
namespace {

using Dims = absl::InlinedVector<Dim, 6>;

std::optional<int> ParseIndex(string_view text) {
  int index = 0;
  if (text.empty()) return std::nullopt;
  if (!absl::SimpleAtoi(text, &index)) ThrowMalformed("\"", text, "\" is neither an index nor an attribute");
  return index;
}

bool HoldsIntegers(const Attribute& attribute) {
  return attribute.kind == AttributeKind::kInt || attribute.kind == AttributeKind::kUint ||
         attribute.kind == AttributeKind::kBool;
}

}  // namespace

// Looks references up in one node.
class NodeFormula::Reader {
 public:
  Reader(const Model& model, NodeId node, OpenSizes& sizes) : model_(model), node_(node), sizes_(sizes) {}

  ValueId shapeless() const { return shapeless_; }

  // Absent if that cannot be told.
  std::optional<bool> Holds(const Condition& condition) {
    const bool* present = std::get_if<bool>(&condition.wanted);
    const int64_t* number = std::get_if<int64_t>(&condition.wanted);
    if (condition.subject.attribute.empty()) {
      const ValueId value = Operand(condition.subject);
      if (present || value == kNoValue) return present && *present == (value != kNoValue);
      const Type& type = model_.type(value);
      if (!number) return Info(type.element).name == std::get<std::string>(condition.wanted);
      if (type.has_rank) return type.dims.count == *number;
      shapeless_ = value;
      return std::nullopt;
    }
    const Attribute* attribute = model_.FindAttribute(node_, condition.subject.attribute);
    if (!attribute) return present ? !*present : number && *number == 0;
    if (attribute->kind == AttributeKind::kReference) return std::nullopt;
    if (present) return *present;
    if (!number) return AttributeText(model_, *attribute) == std::get<std::string>(condition.wanted);
    return std::ranges::all_of(model_.items(*attribute), [&](Word item) { return item == *number; });
  }

  Formula ValueOf(const Reference& reference) {
    if (!reference.attribute.empty()) {
      const std::optional<std::span<const Word>> items = Integers(reference.attribute);
      if (!items) return Formula::Unknown();
      Dims numbers;
      for (const Word item : *items) numbers.push_back(Dim::Number(item));
      return Product(reference, numbers);
    }
    const ValueId value = Operand(reference);
    if (value == kNoValue) return reference.is_optional ? Formula() : Formula::Unknown();
    const Type& type = model_.type(value);
    Formula product = type.has_rank ? Product(reference, model_[type.dims]) : Formula::Unknown();
    if (!product.is_known() && !sizes_.Explains(type)) shapeless_ = value;
    return product;
  }

 private:
  ValueId Operand(const Reference& reference) const {
    const std::span<const ValueId> values = reference.is_output ? model_.outputs(node_) : model_.inputs(node_);
    return reference.position < values.size() ? values[reference.position] : kNoValue;
  }

  std::optional<std::span<const Word>> Integers(string_view name) const {
    const Attribute* attribute = model_.FindAttribute(node_, name);
    return attribute && HoldsIntegers(*attribute) ? std::optional(model_.items(*attribute)) : std::nullopt;
  }

  Formula Product(const Reference& reference, std::span<const Dim> dims) {
    const int64_t rank = std::ssize(dims);
    if (!reference.axes.empty()) {
      const std::optional<std::span<const Word>> axes = Integers(reference.axes);
      if (!axes) return Formula::Unknown();
      Dims chosen;
      for (const Word axis : *axes) chosen.push_back(axis >= 0 && axis < rank ? dims[axis] : Dim());
      return sizes_.Product(chosen);
    }
    const auto from_start = [&](int64_t index) { return index < 0 ? index + rank : index; };
    const int64_t first = from_start(reference.first.value_or(0));
    const int64_t end = reference.is_single ? first + 1 : reference.end ? from_start(*reference.end) : rank;
    if (first < 0 || first > end || end > rank) return Formula::Unknown();
    return sizes_.Product(dims.subspan(first, end - first));
  }

  const Model& model_;
  NodeId node_;
  OpenSizes& sizes_;
  ValueId shapeless_ = kNoValue;
};

NodeFormula::Reference NodeFormula::ParseReference(const OpSchema& schema, string_view text) {
  const std::pair<string_view, string_view> parts = absl::StrSplit(absl::StripSuffix(text, "]"), '[');
  const auto [name, index] = parts;
  Reference reference;
  if (schema.FindAttribute(index)) {
    reference.axes = std::string(index);
  } else {
    const std::pair<string_view, string_view> ends = absl::StrSplit(index, ':');
    reference.first = ParseIndex(ends.first);
    reference.end = ParseIndex(ends.second);
    reference.is_single = !index.empty() && ends.first == index;
  }
  for (const bool is_output : {false, true}) {
    const std::vector<OperandSchema>& operands = is_output ? schema.outputs : schema.inputs;
    const auto operand =
        std::ranges::find_if(operands, [&](const OperandSchema& it) { return it.name == parts.first; });
    if (operand == operands.end()) continue;
    reference.is_output = is_output;
    reference.is_optional = !is_output && operand->arity == Arity::kOptional;
    reference.position = operand - operands.begin();
    return reference;
  }
  if (!schema.FindAttribute(name)) ThrowMalformed(schema.name, " has no operand or attribute \"", name, "\"");
  reference.attribute = std::string(name);
  return reference;
}

void NodeFormula::AddCase(const OpSchema& schema, const nlohmann::json& when, const std::string& count) {
  std::optional<Expression> expression = Expression::Parse(count);
  if (!expression) ThrowMalformed(schema.name, " has the malformed count \"", count, "\"");
  Case& added = cases_.emplace_back(Case{.count = *std::move(expression)});
  for (const std::string& name : added.count.names()) added.references.push_back(ParseReference(schema, name));
  for (const auto& item : when.items()) {
    Condition& condition = added.conditions.emplace_back(Condition{ParseReference(schema, item.key())});
    if (item.value().is_boolean()) {
      condition.wanted = item.value().get<bool>();
    } else if (item.value().is_string()) {
      condition.wanted = item.value().get<std::string>();
    } else {
      condition.wanted = item.value().get<int64_t>();
    }
  }
}

NodeFormula::NodeFormula(const OpSchema& schema, const nlohmann::json& rule) {
  const nlohmann::json always = nlohmann::json::object();
  if (rule.is_string()) {
    AddCase(schema, always, rule);
    return;
  }
  for (const nlohmann::json& entry : rule) {
    ExpectKeys(entry, {"when", "count"});
    AddCase(schema, entry.value("when", always), TextAt(entry, "count"));
  }
}

Counted NodeFormula::Of(const Model& model, NodeId node, OpenSizes& sizes) const {
  Reader reader(model, node, sizes);
  for (const Case& candidate : cases_) {
    std::optional<bool> applies = true;
    for (const Condition& condition : candidate.conditions) {
      if (applies == true) applies = reader.Holds(condition);
    }
    if (!applies) break;  // Later cases are meant for when this one does not apply.
    if (!*applies) continue;
    Formula count = candidate.count.Evaluate([&](size_t name) { return reader.ValueOf(candidate.references[name]); });
    return {std::move(count), reader.shapeless()};
  }
  return {Formula::Unknown(), reader.shapeless()};
}

}  // namespace oplens
