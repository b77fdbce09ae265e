#include "core/support/bare_nodes.h"

namespace oplens {

BareNodes::BareNodes(const Dialect& dialect, const Profile& profile) : profile_(profile), builder_(dialect) {
  builder_.AddGraph({});
}

Subject BareNodes::SubjectOf(NodeId node) const {
  return {.model = builder_.model(), .profile = profile_, .node = node, .is_bare = true};
}

// A native type is kept as a quantization scheme known by that name, where NativeType finds it.
ValueId BareNodes::AddValue(TypeId type, string_view native_type) {
  Value value{.type = type};
  if (!native_type.empty()) {
    value.quantization =
        builder_.AddQuantization({.kind = QuantizationKind::kOther, .description = builder_.Intern(native_type)});
  }
  return builder_.AddValue(value);
}

std::optional<ValueId> BareNodes::AddValue(string_view type) {
  const string_view name = type.substr(0, type.find('['));
  const auto row =
      std::ranges::find(profile_.native_types, name, [](const auto& row) { return string_view(row.name); });
  const bool is_native = row != profile_.native_types.end();
  const std::optional<TypeId> parsed = builder_.ParseType(
      is_native ? absl::StrCat(Info(row->element).name, type.substr(name.size())) : std::string(type));
  return parsed ? std::optional(AddValue(*parsed, is_native ? name : "")) : std::nullopt;
}

ValueId BareNodes::CopyValue(const Subject& source, ValueId value) {
  if (value == kNoValue || &source.model == &builder_.model()) return value;
  const Type& type = source.TypeOf(value);
  std::vector<Dim> dims;
  for (const Dim dim : source.model[type.dims]) dims.push_back(dim.is_number() ? dim : Dim());
  const TypeId copy = type.has_rank ? builder_.TensorType(type.element, dims) : builder_.TensorType(type.element);
  return AddValue(copy, NativeType(source, value));
}

Attribute BareNodes::MakeAttribute(string_view name, const Reading& reading) {
  const auto has = [&](Datum::Kind kind) { return std::ranges::count(reading.items, kind, &Datum::kind) > 0; };
  // A reference is a value that only a caller could supply, which facts take as unknown.
  if (has(Datum::Kind::kUnknown)) return {builder_.Intern(name), AttributeKind::kReference};
  const bool is_text = has(Datum::Kind::kText);
  std::vector<Word> words;
  words.reserve(reading.items.size());
  // Interning may move the text of this model's own attributes.
  std::vector<std::string> texts;
  texts.reserve(reading.items.size());
  for (const Datum& item : reading.items) texts.emplace_back(item.text);
  for (size_t i = 0; i < texts.size(); ++i) {
    words.push_back(is_text ? ToWord(builder_.Intern(texts[i])) : ToWord(reading.items[i].number));
  }
  const AttributeKind kind = is_text ? AttributeKind::kString : AttributeKind::kDouble;
  if (!reading.is_list && words.size() == 1) return {builder_.Intern(name), kind, false, words[0]};
  return builder_.ListAttribute(builder_.Intern(name), kind, words);
}

NodeId BareNodes::AddNode(const NamedOp& op, int version, std::span<const ValueId> inputs,
                          std::span<const ValueId> outputs, std::span<const Attribute> attributes) {
  const OpSchema* schema = op.dialect->FindOp(op.domain, op.name, version == 0 ? Dialect::kNewest : version);
  const OpId id = builder_.AddOp({.domain = builder_.Intern(op.domain),
                                  .name = builder_.Intern(op.name),
                                  .version = version == 0 ? std::max(schema ? schema->since : 0, 1) : version,
                                  .schema = schema});
  std::vector<ValueId> results;  // Each has one producer, though several nodes may share a type.
  for (const ValueId output : outputs) {
    Value copy = output == kNoValue ? Value{} : builder_[output];
    copy.producer = kNoNode;
    results.push_back(output == kNoValue ? kNoValue : builder_.AddValue(copy));
  }
  return builder_.AddNode({.op = id,
                           .inputs = builder_.AddOperands(inputs),
                           .outputs = builder_.AddOperands(results),
                           .attributes = builder_.AddAttributes(attributes)});
}

}  // namespace oplens
