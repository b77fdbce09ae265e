#include "core/support/facts/node_view.h"

#include "core/inference/single_node.h"

namespace oplens {
namespace {

void AddItem(const Model& model, AttributeKind kind, Word word, Reading& out) {
  using enum AttributeKind;
  if (kind == kBool) return out.Bool(word != 0);
  if (kind == kInt) return out.Number(word);
  if (kind == kUint) return out.Number(static_cast<uint64_t>(word));
  if (kind == kFloat) return out.Float(ToDouble(word));
  if (kind == kDouble) return out.Number(ToDouble(word));
  if (kind == kString || kind == kJson) return out.Text(model[StringId(word)]);
  const TypeId type = kind == kType ? TypeId(word) : kind == kTensor ? model[ConstantId(word)].type : kUnknownType;
  out.TextOrUnknown(Info(model[type].element).name);
}

}  // namespace

string_view NativeType(const Subject& s, ValueId value) {
  const QuantizationId quantization = s.model[value].quantization;
  const bool is_quantized = quantization != kNoQuantization;
  // AddValueOfType keeps a native type as the name of a scheme.
  const string_view scheme = is_quantized ? s.model[s.model[quantization].description] : "";
  if (!scheme.empty() && s.profile.HasNativeType(scheme)) return scheme;
  const ElementType element = s.TypeOf(value).element;
  if (element == ElementType::kUnknown) return "";
  for (const NativeTypeRow& row : s.profile.native_types) {
    if (row.element != element) continue;
    if (!row.format.empty() && !s.model.dialect().IsOrExtends(Dialect::Get(row.format))) continue;
    // A question cannot say whether an operand is quantized, so there the first row stands.
    if (!row.quantized || s.is_question || row.quantized == is_quantized) return row.name;
  }
  return Info(element).name;
}

bool NodeView::IsFolded(ValueId value, string_view fold) const {
  const size_t bit = std::ranges::find(profile().fold_names, fold) - profile().fold_names.begin();
  return !subject_.folds.empty() && (subject_.folds[Index(value)] >> bit & 1);
}

std::vector<string_view> NodeView::AttributeNames() const {
  std::vector<string_view> names;
  for (const Attribute& attribute : model_[model_[subject_.node].attributes]) names.push_back(model_[attribute.name]);
  return names;
}

bool NodeView::Ignores(string_view attribute) const {
  return ignored_ && std::ranges::any_of(ignored_->items,
                                         [&](const Literal::Item& name) { return ToDatum(name).text == attribute; });
}

const Attribute* NodeView::FindAttribute(string_view name) {
  if (Ignores(name)) return nullptr;
  const Attribute* found = model_.FindAttribute(subject_.node, name);
  if (is_question()) {
    const std::span<const Attribute> given = model_[model_[subject_.node].attributes];
    used_default_ |= std::ranges::none_of(given, [&](const Attribute& own) { return &own == found; });
  }
  return found;
}

Reading NodeView::AttributeValue(string_view name) {
  Reading out;
  if (const Attribute* attribute = FindAttribute(name)) {
    out.is_list = attribute->is_list;
    for (const Word word : model_.items(*attribute)) AddItem(model_, attribute->kind, word, out);
  } else if (is_question() ? !op().schema || op().schema->FindAttribute(name)
                           : op().gap != kEmptyString && model_[subject_.node].attributes.count == 0) {
    out.Unknown();  // The node may have it all the same, unseen.
  }
  return out;
}

string_view NodeView::LayoutOf(ValueId value) {
  const OpSchema* schema = op().schema;
  if (value == Operand(RoleText(schema, "filter"))) return RoleText(schema, "filter_layout");
  const bool is_image = value == Operand(RoleText(schema, "image")) || std::ranges::count(outputs(), value);
  const string_view layout = RoleText(schema, "layout");
  if (!is_image || layout.empty()) return dialect().TextSetting("layout");
  const string_view attribute = RoleText(schema, "layout_attribute");
  const Reading chosen = attribute.empty() ? Reading() : AttributeValue(attribute);
  if (chosen.items.empty()) return layout;
  if (chosen.items[0].is_number()) return chosen.items[0].number != 0 ? "N*C" : layout;
  return std::ranges::is_permutation(chosen.items[0].text, layout) ? chosen.items[0].text : string_view();
}

bool NodeView::IsSparse(ValueId value) {
  Record(Reads::kStorage);
  return IsConstant(value) && model_[model_[value].constant].sparsity != kNoSparsity;
}

QuantizationLayout NodeView::QuantizationOf(ValueId value) {
  using enum QuantizationLayout::Scheme;
  Record(Reads::kStorage);
  if (value == kNoValue || model_[value].quantization == kNoQuantization) return {};
  const Quantization& all = model_[model_[value].quantization];
  if (all.kind == QuantizationKind::kBlockwise) return {.scheme = kBlockwise, .block_size = all.block_size};
  if (all.kind == QuantizationKind::kOther) return {all.scale_tensor == kNoValue ? kOther : kUnknown};
  if (all.scales.count == 0) return {};
  return {all.scales.count == 1 ? kPerTensor : kPerAxis, all.axis, 0, all.scales.count, all.zero_points.count};
}

std::span<const float> NodeView::Scales(ValueId value) {
  if (!QuantizationOf(value).has_scales()) return {};
  Record(Reads::kScales);
  return model_[model_[model_[value].quantization].scales];
}

std::span<const int64_t> NodeView::ZeroPoints(ValueId value) {
  return Scales(value).empty() ? std::span<const int64_t>() : model_[model_[model_[value].quantization].zero_points];
}

std::optional<std::vector<int64_t>> NodeView::Integers(ValueId value) {
  if (value == kNoValue || !IsConstant(value)) return std::nullopt;
  Record(Reads::kAnything);
  return ReadIntegers(model_, model_[value].constant);
}

Reading NodeView::InferredShape(ValueId output) {
  const std::optional<std::vector<Dim>> dims = InferShapeAlone(
      model_, subject_.node, output, [&](ValueId input) { return subject_.TypeIdOf(input); },
      [&](ValueId input) { return Integers(input); }, [&](string_view attribute) { return Ignores(attribute); });
  Reading shape{.is_list = dims.has_value()};
  for (const Dim dim : dims.value_or(std::vector{Dim()}))
    dim.is_number() ? shape.Number(dim.number()) : shape.Unknown();
  return shape;
}

}  // namespace oplens
