#include "core/support/facts/fact.h"

#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

constexpr std::span<const Fact> (*kTables[])() = {NodeFacts,   OperandFacts, QuantizationFacts, GraphFacts,
                                                  WindowFacts, KernelFacts,  NpuFacts,          FunctionFacts};

ValueId At(std::span<const ValueId> values, size_t position) {
  return position < values.size() ? values[position] : kNoValue;
}

}  // namespace

std::span<const Fact* const> AllFacts() {
  static const auto* const facts = [] {
    auto* all = new std::vector<const Fact*>;
    for (const auto table : kTables) {
      for (const Fact& fact : table()) all->push_back(&fact);
    }
    return all;
  }();
  return *facts;
}

const Fact* FindFact(string_view name) {
  const auto found = std::ranges::find(AllFacts(), name, &Fact::name);
  return found == AllFacts().end() ? nullptr : *found;
}

std::vector<string_view> FactNames() {
  std::vector<string_view> names;
  for (const Fact* fact : AllFacts()) names.push_back(fact->name);
  return names;
}

std::optional<int64_t> Subject::Size(ValueId of, int64_t axis) const {
  if (of == kNoValue) return std::nullopt;
  const std::span<const Dim> dims = model[TypeOf(of).dims];
  if (axis < 0) axis += std::ssize(dims);
  if (axis < 0 || axis >= std::ssize(dims) || !dims[axis].is_number()) return std::nullopt;
  return dims[axis].number();
}

ValueId Subject::Input(size_t position) const { return At(model.inputs(node), position); }
ValueId Subject::Output(size_t position) const { return At(model.outputs(node), position); }

const Quantization* Subject::Affine(ValueId of) const {
  if (of == kNoValue || model[of].quantization == kNoQuantization) return nullptr;
  const Quantization& quantization = model[model[of].quantization];
  return quantization.kind == QuantizationKind::kAffine && quantization.scales.count > 0 ? &quantization : nullptr;
}

std::optional<float> Subject::Scale(ValueId of) const {
  const Quantization* affine = Affine(of);
  return affine ? std::optional(model[affine->scales][0]) : std::nullopt;
}

std::optional<std::vector<int64_t>> Subject::Integers(ValueId of) const {
  if (of == kNoValue || model[of].constant == kNoConstant) return std::nullopt;
  return ReadIntegers(model, model[of].constant);
}

const Attribute* Subject::FindAttribute(string_view attribute) const {
  const Attribute* found = model.FindAttribute(node, attribute);
  if (is_question) {
    const std::span<const Attribute> given = model[model[node].attributes];
    used_default |= std::ranges::none_of(given, [&](const Attribute& own) { return &own == found; });
  }
  return found;
}

std::optional<double> Subject::NumberAttribute(string_view attribute) const {
  const Attribute* found = FindAttribute(attribute);
  if (!found || found->is_list) return std::nullopt;
  switch (found->kind) {
    case AttributeKind::kBool:
    case AttributeKind::kInt:
    case AttributeKind::kUint:
      return found->word;
    case AttributeKind::kFloat:
    case AttributeKind::kDouble:
      return ToDouble(found->word);
    default:
      return std::nullopt;
  }
}

string_view Subject::TextAttribute(string_view attribute) const {
  const Attribute* found = FindAttribute(attribute);
  return found && !found->is_list && found->kind == AttributeKind::kString ? model[StringId(found->word)] : "";
}

}  // namespace oplens
