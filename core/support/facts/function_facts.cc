// Facts for a runtime that picks kernels by a model's opsets. Its kernel table has rows for ranges of opsets, not of op
// versions, since it may lack the function body of one version in some opsets. A row may also limit an attribute.
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "core/ir/operands.h"
#include "core/support/facts/evaluator.h"

namespace oplens {
namespace {

constexpr size_t kMostImports = 1000;  // Each kind of node goes through them.

std::span<const Kernel> Rows(const Subject& s) {
  return s.profile.kernels ? s.profile.kernels->Find(s.model, s.model.op(s.node)) : std::span<const Kernel>();
}

bool CoversOpset(const Subject& s, const Kernel& row) {
  const int opset = s.model.op(s.node).version;
  return row.since <= opset && opset <= row.until;
}

void FirstKernelOpset(const Subject& s, Reading& out) {
  const std::span<const Kernel> rows = Rows(s);
  if (!rows.empty()) out.Number(std::ranges::min_element(rows, {}, &Kernel::since)->since);
}

void LastKernelOpset(const Subject& s, Reading& out) {
  const std::span<const Kernel> rows = Rows(s);
  if (!rows.empty()) out.Number(std::ranges::max_element(rows, {}, &Kernel::until)->until);
}

Truth TakesTypes(const Subject& s, const Kernel& row) {
  const std::optional<bool> takes = HasKernel(row, s.model, s.node);
  return !takes ? Truth::kUnknown : *takes ? Truth::kTrue : Truth::kFalse;
}

// A row spells values as text, with "" for an attribute that is not set.
Truth TakesAttribute(const Subject& s, const TypeVariable& limit) {
  const OpSchema* schema = s.model.op(s.node).schema;
  if (!schema || !schema->FindAttribute(limit.name)) return Truth::kTrue;
  Pacer pacer;
  const Reading value = Evaluator(s, pacer).Read({.fact = FindFact("attribute"), .name = limit.name});
  if (std::ranges::count(value.items, Datum::Kind::kUnknown, &Datum::kind) > 0) return Truth::kUnknown;
  const std::string text = value.items.empty() ? "" : DatumText(value.items[0]);
  return std::ranges::count(limit.allowed, text) > 0 ? Truth::kTrue : Truth::kFalse;
}

void HasKernelInOpset(const Subject& s, Reading& out) {
  if (!s.model.op(s.node).schema) return out.Unknown();
  Truth any = Truth::kFalse;
  for (const Kernel& row : Rows(s)) {
    if (any == Truth::kTrue || !CoversOpset(s, row)) continue;
    Truth all = TakesTypes(s, row);
    for (const TypeVariable& limit : row.types) {
      if (all != Truth::kFalse) all = std::min(all, TakesAttribute(s, limit));
    }
    any = std::max(any, all);
  }
  any == Truth::kUnknown ? out.Unknown() : out.Bool(any == Truth::kTrue);
}

// The operand of the schema that the value stands for, unless an earlier value has shown the same type variable.
const OperandSchema* FirstOfItsType(const Subject& s) {
  absl::InlinedVector<string_view, 6> shown;
  for (const Side side : {Side::kInputs, Side::kOutputs}) {
    for (const auto& [operand, values] : GroupOperands(s.model, s.node, side)) {
      if (!operand || values.empty() || values[0] == kNoValue) continue;
      if (std::ranges::count(shown, string_view(operand->type)) > 0) continue;
      if (values[0] == s.value) return operand;
      shown.emplace_back(operand->type);
    }
  }
  return nullptr;
}

// Applies only to an operand whose type is none of them, which is the one to mend.
void KernelTypes(const Subject& s, Reading& out) {
  const OperandSchema* operand = FirstOfItsType(s);
  const std::string type = KernelTypeText(s.model, s.model[s.value].type);
  if (!operand || type.empty()) return;
  std::vector<string_view> types;
  for (const Kernel& row : Rows(s)) {
    if (!CoversOpset(s, row)) continue;
    const auto limit = std::ranges::find(row.types, operand->type, &TypeVariable::name);
    if (limit == row.types.end() || std::ranges::count(limit->allowed, type) > 0) return;
    types.insert(types.end(), limit->allowed.begin(), limit->allowed.end());
  }
  std::ranges::sort(types);
  types.erase(std::unique(types.begin(), types.end()), types.end());
  out.is_list = !types.empty();
  for (const string_view taken : types) out.Text(taken);
}

void SchemaAllowsType(const Subject& s, Reading& out) {
  const OperandSchema* operand = FirstOfItsType(s);
  const std::string type = KernelTypeText(s.model, s.model[s.value].type);
  if (!operand || operand->type.empty() || type.empty()) return;
  const std::vector<TypeVariable>& variables = s.model.op(s.node).schema->type_variables;
  const auto variable = std::ranges::find(variables, operand->type, &TypeVariable::name);
  out.Bool(variable == variables.end() ? type == operand->type : std::ranges::count(variable->allowed, type) > 0);
}

// Of the tensors in a value, through any containers. Does not apply where it is unknown.
void InnermostElement(const Subject& s, Reading& out) {
  const Type* type = &s.TypeOf(s.value);
  while (type->member != kUnknownType) type = &s.model[type->member];
  if (type->element != ElementType::kUnknown) out.Text(Info(type->element).name);
}

void BoundType(const Subject& s, Reading& out) {
  if (FirstOfItsType(s)) InnermostElement(s, out);
}

void AttributeNames(const Subject& s, Reading& out) {
  out.is_list = true;
  for (const Attribute& attribute : s.model[s.model[s.node].attributes]) out.Text(s.model[attribute.name]);
}

void IrVersion(const Subject& s, Reading& out) {
  int64_t version = 0;
  if (absl::SimpleAtoi(absl::StripPrefix(s.model.metadata().version, "IR "), &version)) out.Number(version);
}

// The model's opset of the standard ops. Does not apply if it imports none.
void StandardOpset(const Subject& s, Reading& out) {
  const std::vector<Metadata::Opset>& imports = s.model.metadata().opsets;
  if (imports.size() > kMostImports || (s.is_bare && !s.is_question)) return out.Unknown();
  const auto standard = std::ranges::find(imports, "", &Metadata::Opset::domain);
  if (standard != imports.end()) out.Number(standard->version);
}

// The domains, other than the node's own, of which the model imports an opset that the profile does not know.
void NewerOpsets(const Subject& s, Reading& out) {
  const std::vector<Metadata::Opset>& imports = s.model.metadata().opsets;
  if (imports.size() > kMostImports) return out.Unknown();
  out.is_list = true;
  for (const auto& [domain, version] : imports) {
    const auto known = s.profile.opsets.find(domain);
    if (known == s.profile.opsets.end() || version <= known->second.max) continue;
    if (domain != s.model[s.model.op(s.node).domain]) out.Text(domain.empty() ? "ai.onnx" : string_view(domain));
  }
}

using enum Takes;
using enum Gives;
constexpr Reads kTypes = Reads::kTypes;

constexpr Fact kFacts[] = {
    {"first_kernel_opset", kNode, kNumber, kTypes, FirstKernelOpset},
    {"last_kernel_opset", kNode, kNumber, kTypes, LastKernelOpset},
    {"has_kernel_in_opset", kNode, kBool, kTypes, HasKernelInOpset},
    {"kernel_types", kOperand, kText, kTypes, KernelTypes},
    {"schema_allows_type", kOperand, kBool, kTypes, SchemaAllowsType},
    {"element_type", kOperand, kElementType, kTypes, InnermostElement},
    {"bound_type", kOperand, kElementType, kTypes, BoundType},
    {"attribute_names", kNode, kText, kTypes, AttributeNames},
    {"ir_version", kNode, kNumber, kTypes, IrVersion},
    {"standard_opset", kNode, kNumber, kTypes, StandardOpset},
    {"newer_opsets", kNode, kText, kTypes, NewerOpsets},
};

}  // namespace

std::span<const Fact> FunctionFacts() { return kFacts; }

}  // namespace oplens
