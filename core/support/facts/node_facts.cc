// Facts of a node as a whole: its op, its attributes, and the backend that judges it.
#include "core/ir/operands.h"
#include "core/support/facts/evaluator.h"

namespace oplens {
namespace {

void AddItem(const Model& model, AttributeKind kind, Word word, Reading& out) {
  const auto add_element = [&](TypeId type) {
    model[type].element == ElementType::kUnknown ? out.Unknown() : out.Text(Info(model[type].element).name);
  };
  switch (kind) {
    case AttributeKind::kBool:
      return out.Bool(word != 0);
    case AttributeKind::kInt:
      return out.Number(word);
    case AttributeKind::kUint:
      return out.Number(static_cast<uint64_t>(word));
    case AttributeKind::kFloat:
      return out.Float(ToDouble(word));
    case AttributeKind::kDouble:
      return out.Number(ToDouble(word));
    case AttributeKind::kString:
    case AttributeKind::kJson:
      return out.Text(model[StringId(word)]);
    case AttributeKind::kType:
      return add_element(TypeId(word));
    case AttributeKind::kTensor:
      return add_element(model[ConstantId(word)].type);
    default:
      return out.Unknown();
  }
}

// For an attribute that the node lacks: whether it may have it all the same, unseen.
bool MayBeHidden(const Subject& s) {
  const Op& op = s.model.op(s.node);
  if (!s.is_question) return op.gap != kEmptyString && s.model[s.node].attributes.count == 0;
  return !op.schema || op.schema->FindAttribute(s.name);
}

void AttributeValue(const Subject& s, Reading& out) {
  const Attribute* attribute = s.FindAttribute(s.name);
  if (!attribute) return MayBeHidden(s) ? out.Unknown() : void();
  out.is_list = attribute->is_list;
  for (const Word word : s.model.items(*attribute)) AddItem(s.model, attribute->kind, word, out);
}

void AttributeLength(const Subject& s, Reading& out) {
  const Attribute* attribute = s.FindAttribute(s.name);
  if (attribute ? attribute->kind == AttributeKind::kReference : MayBeHidden(s)) return out.Unknown();
  if (attribute) out.Number(s.model.items(*attribute).size());
}

void Option(const Subject& s, Reading& out) {
  const Literal& option = s.profile.options.at(s.name);
  out.is_list = option.is_list;
  for (const Literal::Item& item : option.items) out.items.push_back(ToDatum(item));
}

void Since(const Subject& s, Reading& out) {
  const OpSchema* schema = s.model.op(s.node).schema;
  schema ? out.Number(schema->since) : out.Unknown();
}

// What the file's version says after its number. Does not apply if that is nothing.
void Container(const Subject& s, Reading& out) {
  constexpr string_view kSeparator = ", ";
  const string_view version = s.model.metadata().version;
  const size_t at = version.find(kSeparator);
  if (at != string_view::npos) out.Text(version.substr(at + kSeparator.size()));
}

using enum Takes;
using enum Gives;
constexpr Reads kTypes = Reads::kTypes;

constexpr Fact kFacts[] = {
    {"op", kNode, kText, kTypes, [](const Subject& s, Reading& out) { out.Text(s.model[s.model.op(s.node).name]); }},
    {"domain", kNode, kText, kTypes,
     [](const Subject& s, Reading& out) { out.Text(s.model[s.model.op(s.node).domain]); }},
    {"format", kNode, kText, kTypes, [](const Subject& s, Reading& out) { out.Text(s.model.dialect().name()); }},
    {"version", kNode, kNumber, kTypes, [](const Subject& s, Reading& out) { out.Number(s.model.op(s.node).version); }},
    {"since", kNode, kNumber, kTypes, Since},
    {"in_class", kNode, kBool, kTypes,
     [](const Subject& s, Reading& out) { out.Bool(IsInClass(s.model, s.node, s.name)); }, Names::kAnything},
    {"calls_function", kNode, kBool, kTypes,
     [](const Subject& s, Reading& out) { out.Bool(s.model.op(s.node).body != kNoGraph); }},
    {"input_count", kNode, kNumber, kTypes,
     [](const Subject& s, Reading& out) { out.Number(s.model[s.node].inputs.count); }},
    {"output_count", kNode, kNumber, kTypes,
     [](const Subject& s, Reading& out) { out.Number(s.model[s.node].outputs.count); }},
    {"intermediate_count", kNode, kNumber, Reads::kAnything,
     [](const Subject& s, Reading& out) { out.Number(s.model.intermediates(s.node).size()); }},
    {"lacks_options", kNode, kBool, Reads::kAnything,
     [](const Subject& s, Reading& out) { out.Bool(s.model.lacks_options(s.node)); }},
    {"attribute", kNode, kAnything, kTypes, AttributeValue, Names::kAttribute},
    {"attribute_length", kNode, kNumber, kTypes, AttributeLength, Names::kAttribute},
    {"has_attribute", kNode, kBool, kTypes,
     [](const Subject& s, Reading& out) { out.Bool(s.FindAttribute(s.name) != nullptr); }, Names::kAttribute},
    {"option", kNode, kAnything, kTypes, Option, Names::kOption},
    {"container", kNode, kText, kTypes, Container},
    {"in_model", kNode, kBool, kTypes, [](const Subject& s, Reading& out) { out.Bool(!s.is_question); }},
};

}  // namespace

std::span<const Fact> NodeFacts() { return kFacts; }

}  // namespace oplens
