#include "core/support/op_question.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/base/suggestion.h"
#include "core/ir/ir_text.h"
#include "core/support/bare_nodes.h"
#include "core/support/facts/check_values.h"
#include "core/support/facts/test_json.h"

namespace oplens {
namespace {

using nlohmann::json;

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

ValueId AddOperand(BareNodes& nodes, const Profile& profile, string_view type) {
  if (type.empty()) return kNoValue;
  const bool is_constant = absl::ConsumePrefix(&type, "const ");
  const std::optional<ValueId> value = nodes.AddValue(type);
  if (!value) {
    ThrowMalformed("\"", type, "\" is not a type such as float32 or int8[1,4]", DidYouMean(type, profile.TypeNames()));
  }
  ModelBuilder& builder = nodes.builder();
  if (is_constant) {
    const ConstantId constant =
        builder.AddConstant({.type = builder[*value].type, .file = kInModel, .encoding = Encoding::kOpaque});
    builder[*value].constant = constant;
  }
  return *value;
}

// Operands that the op needs and the question does not reach are there, with unknown types.
std::vector<ValueId> AddOperands(BareNodes& nodes, const Profile& profile, const std::vector<std::string>& types,
                                 const std::vector<OperandSchema>* declared, string_view side) {
  std::vector<ValueId> values;
  values.reserve(types.size());
  for (const std::string& type : types) values.push_back(AddOperand(nodes, profile, type));
  if (!declared) return values;
  const bool is_open = std::ranges::count(*declared, Arity::kVariadic, &OperandSchema::arity) > 0;
  if (!is_open && values.size() > declared->size()) {
    ThrowMalformed("the op has at most ", declared->size(), " ", side, ", not ", values.size());
  }
  for (size_t i = values.size(); i < declared->size() && (*declared)[i].arity != Arity::kOptional; ++i) {
    values.push_back(nodes.builder().AddValue({}));
  }
  return values;
}

Attribute ParseAttribute(BareNodes& nodes, const NamedOp& op, const OpSchema* schema, const std::string& name,
                         const std::string& text) {
  const AttributeSchema* declared = schema ? schema->FindAttribute(name) : nullptr;
  if (schema && schema->has_signature && !declared) {
    std::vector<string_view> known;
    known.reserve(schema->attributes.size());
    for (const AttributeSchema& attribute : schema->attributes) known.emplace_back(attribute.name);
    ThrowMalformed(schema->name, " has no attribute \"", name, "\"", SuggestOrList(name, known));
  }
  const json value = json::parse(text, nullptr, false);
  const Literal literal = value.is_discarded() ? Literal{{text}} : ParseLiteral(value);
  Reading reading{.is_list = literal.is_list};
  for (const Literal::Item& item : literal.items) {
    CheckAttributeValue({&op, 1}, name, item);
    reading.items.push_back(ToDatum(item));
  }
  return nodes.MakeAttribute(declared ? declared->name : name, reading);
}

int VersionToAsk(const Profile& profile, const NamedOp& op, int version) {
  const auto opset = profile.opsets.find(op.domain);
  return version == 0 && opset != profile.opsets.end() ? opset->second.max : version;
}

}  // namespace

absl::StatusOr<OpAnswer> JudgeOp(const Profile& profile, const OpQuestion& question) {
  OPLENS_TRY(op, FindOp(profile, question.op));
  return CatchStatus([&]() -> absl::StatusOr<OpAnswer> {
    const int version = VersionToAsk(profile, op, question.version);
    const OpSchema* schema = op.dialect->FindOp(op.domain, op.name, version == 0 ? Dialect::kNewest : version);
    const bool has_signature = schema && schema->has_signature;
    BareNodes nodes(*op.dialect, profile);
    const auto inputs =
        AddOperands(nodes, profile, question.inputs, has_signature ? &schema->inputs : nullptr, "inputs");
    const auto outputs =
        AddOperands(nodes, profile, question.outputs, has_signature ? &schema->outputs : nullptr, "outputs");
    std::vector<Attribute> attributes;
    attributes.reserve(question.attributes.size());
    for (const auto& [name, text] : question.attributes) {
      attributes.push_back(ParseAttribute(nodes, op, schema, name, text));
    }

    Subject subject = nodes.SubjectOf(nodes.AddNode(op, version, inputs, outputs, attributes));
    subject.is_question = true;
    const Op& record = subject.model.op(subject.node);
    OpPlan plan(profile, subject.model, record);
    if (question.version == 0) plan.versions = nullptr;
    OpAnswer answer{QualifiedName(subject.model, record)};
    Pacer pacer;
    const JudgeOptions options{.lowers = op.dialect->name() != profile.lowers_to, .reasons = &answer.reasons};
    answer.outcome = JudgeNode(subject, plan, pacer, options).outcome;
    std::ranges::stable_sort(answer.reasons, std::greater(), &Reason::verdict);
    return answer;
  });
}

std::vector<std::string> SplitTypes(string_view list) {
  std::vector<std::string> types(list.empty() ? 0 : 1);
  int depth = 0;
  for (const char c : list) {
    depth += (c == '[' || c == '<') - (c == ']' || c == '>');
    if (c == ',' && depth == 0) {
      types.emplace_back();
    } else {
      types.back() += c;
    }
  }
  for (std::string& type : types) absl::StripAsciiWhitespace(&type);
  return types;
}

}  // namespace oplens
