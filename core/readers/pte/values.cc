#include "core/readers/pte/values.h"

#include <absl/strings/str_join.h>

#include "core/ir/tensor_data.h"

namespace oplens::pte {
namespace {

namespace tensor_field {
constexpr FieldId kScalarType = 0, kSizes = 2, kDimOrder = 3, kDataBuffer = 5, kAllocation = 6, kDynamism = 8,
                  kExtra = 9;
constexpr FieldId kExtraName = 1, kExtraLocation = 2;
}  // namespace tensor_field

// PyTorch's own numbers, which are not those of a .pt2.
ElementType ElementOfScalarType(int64_t code) {
  using enum ElementType;
  constexpr std::pair<int64_t, ElementType> kTypes[] = {
      {0, kUint8},       {1, kInt8},          {2, kInt16},           {3, kInt32},           {4, kInt64},
      {5, kFloat16},     {6, kFloat32},       {7, kFloat64},         {9, kComplex64},       {10, kComplex128},
      {11, kBool},       {12, kQint8},        {13, kQuint8},         {14, kQint32},         {15, kBfloat16},
      {23, kFloat8E5M2}, {24, kFloat8E4M3Fn}, {25, kFloat8E5M2Fnuz}, {26, kFloat8E4M3Fnuz}, {27, kUint16},
      {28, kUint32},     {29, kUint64}};
  const auto* found = std::ranges::find(kTypes, code, &std::pair<int64_t, ElementType>::first);
  return found == std::end(kTypes) ? kUnknown : found->second;
}

}  // namespace

Segments::Segments(FileImage& image, const Table& program) : image_(image), program_(program) {
  // A program with segments has a header of its own after the identifier.
  constexpr uint64_t kHeaderAt = 8, kBaseAt = 24;
  if (image.Bytes({kHeaderAt, 4}) == "eh00") base_ = image.Read<uint64_t>(kBaseAt);
  constexpr FieldId kNamedData = 7, kKey = 0, kSegment = 1;
  constexpr size_t kLongestKey = 1024;
  const Tables named = program.Children(kNamedData);
  for (uint32_t i = 0; i < named.size(); ++i) {
    named_[named[i].Bytes(kKey).substr(0, kLongestKey)] = At(named[i].Get<uint32_t>(kSegment));
  }
}

ByteRange Segments::At(uint32_t index) const {
  constexpr FieldId kSegments = 4, kOffset = 0, kSize = 1;
  const Table segment = program_.Children(kSegments).At(index, "segment");
  const auto size = segment.Get<uint64_t>(kSize);
  return size == 0 ? ByteRange{} : image_.Checked({base_ + segment.Get<uint64_t>(kOffset), size});
}

ByteRange Segments::OfConstant(uint32_t index) const {
  constexpr FieldId kInlineBuffers = 2, kConstantSegment = 5, kSegment = 0, kOffsets = 1;
  const Table placed = program_.Child(kConstantSegment);
  const flatbuffer::Scalars<uint64_t> offsets = placed.Vector<uint64_t>(kOffsets);
  if (offsets.empty()) return program_.Children(kInlineBuffers).At(index, "constant").Range(0);
  const ByteRange segment = At(placed.Get<uint32_t>(kSegment));
  if (index >= offsets.size() || offsets[index] > segment.size)
    ThrowMalformed("constant ", index, " lies outside its segment");
  return {segment.offset + offsets[index], segment.size - offsets[index]};
}

ByteRange Segments::OfDelegate(const Table& delegate) const {
  constexpr FieldId kProcessed = 1, kIsInSegment = 0, kIndex = 1, kInlineData = 3;
  const Table place = delegate.Child(kProcessed);
  const auto index = place.Get<uint32_t>(kIndex);
  return place.Get<uint8_t>(kIsInSegment) ? At(index)
                                          : program_.Children(kInlineData).At(index, "delegate data").Range(0);
}

Slots::Slots(ModelBuilder& builder, const Segments& segments, Tables values, GraphId graph)
    : builder_(builder), segments_(segments), values_(values), graph_(graph) {
  builder.Spend(uint64_t{values.size()} * sizeof(ValueId));
  latest_.resize(values.size(), kNoValue);
}

Slots::Kind Slots::KindOf(int64_t slot) const { return Kind(values_.At(slot, "value").Get<uint8_t>(0)); }

Table Slots::Contents(int64_t slot) const { return values_.At(slot, "value").Child(1); }

std::vector<int32_t> Slots::Members(int32_t slot) const {
  if (!IsTensorList(slot)) return {slot};
  builder_.Spend(Contents(slot).Range(0, sizeof(int32_t)).size);
  return Contents(slot).Vector<int32_t>(0).Copy();
}

bool Slots::IsFilled(int64_t slot) const {
  using namespace tensor_field;
  const bool is_tensor = KindOf(slot) == Kind::kTensor;
  return latest_[slot] != kNoValue ||
         (is_tensor && (Contents(slot).Get<uint32_t>(kDataBuffer) > 0 || Contents(slot).Child(kExtra).Has(kExtraName)));
}

void Slots::DescribeTensor(const Table& tensor, bool is_written, Value& value) {
  using namespace tensor_field;
  const ElementType element = ElementOfScalarType(tensor.Get<uint8_t>(kScalarType));
  const flatbuffer::Scalars<int32_t> sizes = tensor.Vector<int32_t>(kSizes);
  std::vector<Dim> dims;
  for (uint32_t i = 0; i < std::min(sizes.size(), builder_.limits().rank + 1); ++i)
    dims.push_back(Dim::Number(sizes[i]));
  value.type = builder_.TensorType(element, dims);
  const Table extra = tensor.Child(kExtra);
  if (extra.Has(kExtraName)) value.name = builder_.AddString(extra.Bytes(kExtraName));
  const auto buffer = tensor.Get<uint32_t>(kDataBuffer);
  const bool is_external = extra.Get<uint8_t>(kExtraLocation) != 0;
  if (!is_written && !tensor.Has(kAllocation) && (buffer > 0 || is_external)) {
    Constant constant{.type = value.type};
    if (!is_external) constant.bytes = segments_.OfConstant(buffer);
    const std::optional<uint64_t> dense = DenseBytes(builder_.model(), value.type);
    constant.bytes.size = std::min(constant.bytes.size, dense.value_or(0));
    // Elements in another order than row-major are not decoded.
    if (is_external || !dense || !std::ranges::is_sorted(tensor.Bytes(kDimOrder).substr(0, dims.size())))
      constant.encoding = Encoding::kOpaque;
    value.constant = builder_.AddConstant(constant);
    return;
  }
  value.is_variable = !is_written && ElementCount(builder_.model(), value.type) != 0;
  if (tensor.Get<uint8_t>(kDynamism) == 0) return;
  // The sizes are upper bounds, and the file does not say which of them vary.
  value.initial_type = value.type;
  value.type = builder_.TensorType(element, std::vector<Dim>(dims.size()));
}

ConstantId Slots::AddNumber(int64_t slot, TypeId type) {
  const Table number = Contents(slot);
  const bool is_bool = KindOf(slot) == Kind::kBool;
  const auto bytes = std::bit_cast<std::array<char, sizeof(int64_t)>>(is_bool ? int64_t{number.Get<uint8_t>(0)}
                                                                              : number.Get<int64_t>(0));
  return builder_.AddConstant(
      {.bytes = builder_.AddBytes(std::span(bytes).first(is_bool ? 1 : bytes.size())), .type = type, .file = kInModel});
}

ValueId Slots::Add(int64_t slot, bool is_written) {
  const Kind kind = KindOf(slot);
  Value value{.graph = graph_};
  if (kind == Kind::kTensor) {
    DescribeTensor(Contents(slot), is_written, value);
  } else if (kind == Kind::kInt || kind == Kind::kBool || kind == Kind::kDouble) {
    value.type = builder_.TensorType(kind == Kind::kInt    ? ElementType::kInt64
                                     : kind == Kind::kBool ? ElementType::kBool
                                                           : ElementType::kFloat64,
                                     {});
    if (!is_written) value.constant = AddNumber(slot, value.type);
  } else if (!is_written) {
    return kNoValue;
  }
  if (value.name == kEmptyString) value.name = builder_.AddString(absl::StrCat("value_", slot));
  return latest_[slot] = builder_.AddValue(value);
}

ValueId Slots::Read(int64_t slot) {
  if (slot == -1 || KindOf(slot) == Kind::kNull) return kNoValue;
  return latest_[slot] != kNoValue ? latest_[slot] : Add(slot, false);
}

ValueId Slots::Write(int64_t slot) { return Add(slot, true); }

// Empty for a number that the file gives. A computed one has only a placeholder there.
std::string Slots::ComputedName(int64_t slot, std::vector<NodeId>& producers) const {
  if (!IsFilled(slot) || latest_[slot] == kNoValue) return "";
  const Value& value = builder_.model()[latest_[slot]];
  if (value.constant != kNoConstant) return "";
  if (value.producer != kNoNode) producers.push_back(value.producer);
  return absl::StrCat("\"value_", slot, "\"");
}

std::optional<Attribute> Slots::AsAttribute(int64_t slot, StringId name, const AttributeSchema* schema,
                                            std::vector<NodeId>& producers) {
  const auto json = [&](string_view text) {
    return Attribute{name, AttributeKind::kJson, false, ToWord(builder_.Intern(text))};
  };
  if (const std::string computed = ComputedName(slot, producers); !computed.empty()) return json(computed);
  const Table contents = Contents(slot);
  switch (KindOf(slot)) {
    case Kind::kInt:
      if (schema && schema->kind == AttributeKind::kType) {
        return Attribute{name, AttributeKind::kType, false,
                         ToWord(builder_.TensorType(ElementOfScalarType(contents.Get<int64_t>(0))))};
      }
      return Attribute{name, AttributeKind::kInt, false, contents.Get<int64_t>(0)};
    case Kind::kBool:
      return Attribute{name, AttributeKind::kBool, false, contents.Get<uint8_t>(0) != 0};
    case Kind::kDouble:
      return Attribute{name, AttributeKind::kDouble, false, contents.Get<Word>(0)};
    case Kind::kString:
      return Attribute{name, AttributeKind::kString, false, ToWord(builder_.Intern(contents.Bytes(0)))};
    case Kind::kDoubleList:
      return builder_.ListAttribute(name, AttributeKind::kDouble, contents.Vector<Word>(0).Copy());
    case Kind::kBoolList: {
      std::vector<Word> items;
      for (const char item : contents.Bytes(0)) items.push_back(item != 0);
      return builder_.ListAttribute(name, AttributeKind::kBool, items);
    }
    case Kind::kIntList: {
      // Its items are slots, so that they can be computed.
      std::vector<Word> items = contents.Vector<Word>(0).Copy();
      builder_.Spend(items.size() * sizeof(std::string));
      std::vector<std::string> texts;
      bool is_computed = false;
      for (Word& item : items) {
        std::string text = ComputedName(item, producers);
        is_computed |= !text.empty();
        item = Contents(item).Get<int64_t>(0);
        texts.push_back(text.empty() ? absl::StrCat(item) : std::move(text));
      }
      return is_computed ? json(absl::StrCat("[", absl::StrJoin(texts, ","), "]"))
                         : builder_.ListAttribute(name, AttributeKind::kInt, items);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace oplens::pte
