#include "core/support/op_question.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/ir/ir_text.h"
#include "core/support/loading/profile_reader.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

absl::StatusOr<NamedOp> FindOp(const Profile& profile, string_view op) {
  std::vector<string_view> dialects = profile.AllFormats();
  const auto is_own = [&](const std::string& key) { return absl::StartsWith(key, profile.lowers_to + "."); };
  if (std::ranges::any_of(profile.ops, is_own)) dialects.insert(dialects.begin(), profile.lowers_to);
  for (const string_view dialect : dialects) {
    if (absl::StartsWith(op, absl::StrCat(dialect, "."))) return FindQualifiedOp(op);
    const auto custom = profile.ops.find(absl::StrCat(dialect, ".custom.", op));
    if (custom != profile.ops.end()) return FindQualifiedOp(*custom);
  }
  absl::Status error;
  for (const string_view dialect : dialects) {
    absl::StatusOr<NamedOp> found = FindNamedOp(Dialect::Get(dialect), op);
    if (found.ok()) return found;
    const auto suggests = [](const absl::Status& status) { return absl::EndsWith(status.message(), "?"); };
    if (error.ok() || (!suggests(error) && suggests(found.status()))) error = found.status();
  }
  return error;
}

ValueId AddOperand(ModelBuilder& builder, const Profile& profile, string_view type) {
  if (type.empty()) return kNoValue;
  const bool is_constant = absl::ConsumePrefix(&type, "const ");
  const std::optional<ValueId> value = AddValueOfType(builder, profile, type);
  if (!value) {
    ThrowMalformed("\"", type, "\" is not a type such as float32 or int8[1,4]", DidYouMean(type, profile.TypeNames()));
  }
  if (is_constant) {
    const ConstantId constant =
        builder.AddConstant({.type = builder[*value].type, .file = kInModel, .encoding = Encoding::kOpaque});
    builder[*value].constant = constant;
  }
  return *value;
}

// Operands that the op needs and the question does not reach are there, with unknown types.
std::vector<ValueId> AddOperands(ModelBuilder& builder, const Profile& profile, const std::vector<std::string>& types,
                                 const std::vector<OperandSchema>* declared, string_view side) {
  std::vector<ValueId> values;
  values.reserve(types.size());
  for (const std::string& type : types) values.push_back(AddOperand(builder, profile, type));
  if (!declared) return values;
  const bool is_open = std::ranges::count(*declared, Arity::kVariadic, &OperandSchema::arity) > 0;
  if (!is_open && values.size() > declared->size()) {
    ThrowMalformed("the op has at most ", declared->size(), " ", side, ", not ", values.size());
  }
  for (size_t i = values.size(); i < declared->size() && (*declared)[i].arity != Arity::kOptional; ++i) {
    values.push_back(builder.AddValue({}));
  }
  return values;
}

Attribute ParseAttribute(ModelBuilder& builder, const NamedOp& op, const OpSchema* schema, const std::string& name,
                         const std::string& text) {
  const AttributeSchema* declared = schema ? schema->FindAttribute(name) : nullptr;
  if (schema && schema->has_signature) {
    const NamedOp version{.versions = {schema, 1}};
    ExpectPart({&version, 1}, OpPart::kAttribute, name, absl::StrCat(schema->name, " has no"));
  }
  const json value = json::parse(text, nullptr, false);
  const Literal literal = value.is_discarded() ? Literal{{text}} : ParseLiteral(value);
  for (const Literal::Item& item : literal.items) CheckAttributeValue({&op, 1}, name, item);
  return MakeAttribute(builder, declared ? declared->name : name, ToReading(literal));
}

std::shared_ptr<const Model> OneNodeModel(const Profile& profile, const NamedOp& op, const OpQuestion& question) {
  const auto opset = profile.opsets.find(op.domain);
  const int version = question.version == 0 && opset != profile.opsets.end() ? opset->second.max : question.version;
  const OpSchema* schema = op.dialect->FindOp(op.domain, op.name, version == 0 ? Dialect::kNewest : version);
  const bool has_signature = schema && schema->has_signature;
  ModelBuilder builder(*op.dialect);
  const auto inputs =
      AddOperands(builder, profile, question.inputs, has_signature ? &schema->inputs : nullptr, "inputs");
  const auto outputs =
      AddOperands(builder, profile, question.outputs, has_signature ? &schema->outputs : nullptr, "outputs");
  std::vector<Attribute> attributes;
  attributes.reserve(question.attributes.size());
  for (const auto& [name, text] : question.attributes)
    attributes.push_back(ParseAttribute(builder, op, schema, name, text));
  const auto known = profile.versions.find(absl::StrCat(op.dialect->name(), ".", op.name));
  const int oldest = std::max({1, schema ? schema->since : 0, known == profile.versions.end() ? 0 : known->second.min});
  builder.AddGraph({.outputs = builder.AddOperands(outputs)});
  builder.AddNode({.op = builder.AddOp({.domain = builder.Intern(op.domain),
                                        .name = builder.Intern(op.name),
                                        .version = version == 0 ? oldest : version,
                                        .schema = schema}),
                   .inputs = builder.AddOperands(inputs),
                   .outputs = builder.AddOperands(outputs),
                   .attributes = builder.AddAttributes(attributes)});
  return OrThrow(std::move(builder).Finish());
}

}  // namespace

absl::StatusOr<OpAnswer> JudgeOp(const Stack& stack, const OpQuestion& question) {
  const Profile& profile = stack[stack.first()];
  OPLENS_TRY(op, FindOp(profile, question.op));
  return CatchStatus([&]() -> absl::StatusOr<OpAnswer> {
    const std::shared_ptr<const Model> model = OneNodeModel(profile, op, question);
    std::vector<Fault> faults;
    if (std::optional<Fault> fault = CheckTypes(*model, NodeId{0})) faults.push_back(*std::move(fault));
    OPLENS_TRY(report, Analyze(*model, stack, faults, NeverInterrupt, Purpose::kQuestion));
    return OpAnswer{model, std::move(report)};
  });
}

}  // namespace oplens
