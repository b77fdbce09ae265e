#include "core/readers/tensorflow/op_def.h"

#include <absl/strings/strip.h>

#include "core/ir/ir_text.h"
#include "core/readers/tensorflow/attributes.h"
#include "core/readers/tensorflow/conventions.h"

namespace oplens::tensorflow {
namespace {

using enum AttributeKind;

constexpr std::pair<string_view, AttributeKind> kKinds[] = {{"bool", kBool},     {"int", kInt},   {"float", kFloat},
                                                            {"string", kString}, {"type", kType}, {"shape", kType},
                                                            {"tensor", kTensor}, {"func", kGraph}};

// As the catalog would state it.
AttributeSchema::Item DefaultItem(const Model& model, AttributeKind kind, Word word) {
  if (kind == kBool || kind == kInt) return word;
  if (kind == kFloat) return ToDouble(word);
  return AttributeText(model, {.kind = kind, .word = word});
}

AttributeSchema ReadAttrDef(Context& context, const ProtoReader& attr_def) {
  AttributeSchema schema{.name = std::string(StringIn(attr_def, kAttrDefName)), .required = true};
  string_view type = StringIn(attr_def, kAttrDefType);
  schema.is_list = absl::ConsumePrefix(&type, "list(") && absl::ConsumeSuffix(&type, ")");
  for (const auto& [name, kind] : kKinds) {
    if (name == type) schema.kind = kind;
  }
  const FunctionIds no_functions;
  const auto value = AttributeReader(context, no_functions)
                         .Read(context.builder.Intern(schema.name), Child(attr_def, kAttrDefDefault), nullptr);
  if (!value) return schema;
  schema.required = false;
  const std::span<const Word> words = context.model.items(*value);
  const bool is_of_its_kind = words.empty() || value->kind == (schema.kind == kGraph ? kString : schema.kind);
  if (value->is_list != schema.is_list || !is_of_its_kind) return schema;
  context.builder.Spend(words.size() * sizeof(AttributeSchema::Item));
  auto& items = schema.default_items.emplace();
  for (const Word word : words) items.push_back(DefaultItem(context.model, value->kind, word));
  return schema;
}

OperandSchema ReadArgDef(const ProtoReader& arg_def) {
  OperandSchema operand{.name = std::string(StringIn(arg_def, kArgName))};
  const string_view types = StringIn(arg_def, kArgTypesAttribute);
  operand.heterogeneous = !types.empty();
  operand.type = std::string(operand.heterogeneous ? types : StringIn(arg_def, kArgTypeAttribute));
  if (operand.type.empty()) operand.type = std::string(Info(ElementOf(IntIn(arg_def, kArgType))).name);
  operand.count = std::string(operand.heterogeneous ? types : StringIn(arg_def, kArgCountAttribute));
  if (!operand.count.empty()) operand.arity = Arity::kVariadic;
  return operand;
}

}  // namespace

OpSchema ReadOpDef(Context& context, ProtoReader op_def) {
  OpSchema schema{.has_signature = true};
  context.builder.Spend(sizeof schema);
  while (op_def.Next()) {
    context.builder.Spend(sizeof(AttributeSchema));
    if (op_def.field() == kOpName) schema.name = std::string(op_def.String());
    if (op_def.field() == kOpInput) schema.inputs.push_back(ReadArgDef(op_def.Message()));
    if (op_def.field() == kOpOutput) schema.outputs.push_back(ReadArgDef(op_def.Message()));
    if (op_def.field() == kOpAttribute) schema.attributes.push_back(ReadAttrDef(context, op_def.Message()));
  }
  return schema;
}

}  // namespace oplens::tensorflow
