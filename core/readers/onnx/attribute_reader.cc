#include "core/readers/onnx/attribute_reader.h"

namespace oplens::onnx {
namespace {

namespace field = attribute_field;

// One type of attribute, and the field that holds its items.
struct Form {
  uint32_t field;
  AttributeKind kind;
  bool is_list;
};

// In the order of the codes of the attribute types, which start at 1.
constexpr Form kForms[] = {
    {field::kFloat, AttributeKind::kFloat, false},
    {field::kInt, AttributeKind::kInt, false},
    {field::kString, AttributeKind::kString, false},
    {field::kTensor, AttributeKind::kTensor, false},
    {field::kGraph, AttributeKind::kGraph, false},
    {field::kFloats, AttributeKind::kFloat, true},
    {field::kInts, AttributeKind::kInt, true},
    {field::kStrings, AttributeKind::kString, true},
    {field::kTensors, AttributeKind::kTensor, true},
    {field::kGraphs, AttributeKind::kGraph, true},
    {field::kSparseTensor, AttributeKind::kTensor, false},
    {field::kSparseTensors, AttributeKind::kTensor, true},
    {field::kTypeProto, AttributeKind::kType, false},
    {field::kTypeProtos, AttributeKind::kType, true},
};

// The first version of the format states no type, and leaves it to the field that is set.
const Form* FormOf(int64_t code, ProtoReader message) {
  if (code != 0) return code > 0 && code <= std::ssize(kForms) ? &kForms[code - 1] : nullptr;
  while (message.Next()) {
    const Form* form = std::ranges::find(kForms, message.field(), &Form::field);
    if (form != std::end(kForms)) return form;
  }
  return nullptr;
}

}  // namespace

void AttributeReader::ReadItems(const ProtoReader& part) {
  const auto add = [&](Word word) {
    builder_.Spend(sizeof word);
    items_.push_back(word);
  };
  switch (part.field()) {
    case field::kFloat:
    case field::kFloats:
      return part.ForEachFloat([&](float number) { add(ToWord(number)); });
    case field::kInt:
    case field::kInts:
      return part.ForEachInt(add);
    case field::kString:
    case field::kStrings:
      return add(ToWord(builder_.Intern(part.String())));
    case field::kTensor:
    case field::kTensors:
      return add(ToWord(tensors_.ReadTensor(part.Message()).constant));
    case field::kSparseTensor:
    case field::kSparseTensors:
      return add(ToWord(tensors_.ReadSparseTensor(part.Message()).constant));
    case field::kGraph:
    case field::kGraphs:
      return add(ToWord(defer_graph_(part.Message())));
    default:
      return add(ToWord(tensors_.ReadType(part.Message())));
  }
}

std::optional<Attribute> AttributeReader::Read(const ProtoReader message) {
  StringId name = kEmptyString;
  string_view reference;
  int64_t code = 0;
  for (ProtoReader part = message; part.Next();) {
    if (part.field() == field::kName) name = builder_.Intern(part.String());
    if (part.field() == field::kType) code = part.Int();
    if (part.field() == field::kReference) reference = part.String();
  }
  if (!reference.empty()) return Attribute{name, AttributeKind::kReference, false, ToWord(builder_.Intern(reference))};
  const Form* form = FormOf(code, message);
  if (!form) return std::nullopt;

  items_.clear();
  for (ProtoReader part = message; part.Next();) {
    if (part.field() == form->field) ReadItems(part);
  }
  if (form->is_list) return builder_.ListAttribute(name, form->kind, items_);
  if (!items_.empty()) return Attribute{name, form->kind, false, items_.back()};
  // A writer that follows proto3 leaves out a zero or an empty string. The word of each is 0.
  if (form->field <= field::kString) return Attribute{name, form->kind};
  return std::nullopt;
}

}  // namespace oplens::onnx
