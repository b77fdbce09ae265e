#include "core/readers/onnx/tensor_reader.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <iterator>

#include "core/ir/fault_kinds.h"
#include "core/ir/tensor_data.h"

namespace oplens::onnx {
namespace {

template <typename T>
void AppendRaw(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

std::optional<TypeKind> KindOf(uint32_t field) {
  switch (field) {
    case type_field::kTensor:
      return TypeKind::kTensor;
    case type_field::kSparseTensor:
      return TypeKind::kSparseTensor;
    case type_field::kSequence:
      return TypeKind::kSequence;
    case type_field::kOptional:
      return TypeKind::kOptional;
    case type_field::kMap:
      return TypeKind::kMap;
    default:
      return std::nullopt;
  }
}

// How a field of a tensor stores elements, if it does.
std::optional<Encoding> EncodingOf(uint32_t field) {
  switch (field) {
    case tensor_field::kRawData:
    case tensor_field::kFloatData:
    case tensor_field::kDoubleData:
      return Encoding::kRaw;
    case tensor_field::kInt32Data:
    case tensor_field::kInt64Data:
    case tensor_field::kUint64Data:
      return Encoding::kVarints;
    case tensor_field::kStringData:
      return Encoding::kOpaque;
    default:
      return std::nullopt;
  }
}

// Counting more would mean reading weights.
constexpr uint64_t kLongestCounted = 4096;

// Of a field that holds varints or strings. Gives 0 for too many.
uint16_t CountElements(ProtoReader message, uint32_t field) {
  uint64_t count = 0;
  while (message.Next()) {
    if (message.field() != field) continue;
    const bool is_packed = message.is_bytes() && field != tensor_field::kStringData;
    const auto ends_a_varint = [](char byte) { return (byte & 0x80) == 0; };
    count += is_packed ? std::ranges::count_if(message.String(), ends_a_varint) : 1;
  }
  return count <= UINT16_MAX ? static_cast<uint16_t>(count) : 0;
}

uint64_t ParseByteCount(string_view text, string_view tensor) {
  uint64_t count = 0;
  if (!absl::SimpleAtoi(text, &count)) {
    ThrowMalformed("the external data of \"", tensor, "\" has an offset or length that is not a number");
  }
  return count;
}

}  // namespace

struct TensorReader::ExternalData {
  void Note(const Entry& entry) {
    if (entry.key == "location") location = entry.value;
    if (entry.key == "offset") offset = entry.value;
    if (entry.key == "length") length = entry.value;
  }

  bool used = false;
  string_view location;
  string_view offset;
  string_view length;
};

void TensorReader::ReadShape(ProtoReader message) {
  dims_.clear();
  while (message.Next()) {
    if (message.field() != shape_field::kDim) continue;
    builder_.Spend(sizeof(Dim));
    Dim& dim = dims_.emplace_back();
    for (ProtoReader part = message.Message(); part.Next();) {
      if (part.field() == dim_field::kNumber) dim = Dim::Number(part.Int());
      if (part.field() == dim_field::kName && !MeansAnySize(part.String()))
        dim = Dim::Named(builder_.Intern(part.String()));
    }
  }
}

TypeId TensorReader::ReadType(ProtoReader message, uint32_t depth) {
  if (depth > builder_.limits().nesting) {
    throw StatusError(absl::ResourceExhaustedError(
        absl::StrCat("the model passes the limit of ", builder_.limits().nesting, " levels of nesting in a type")));
  }
  TypeId result = kUnknownType;
  while (message.Next()) {
    const std::optional<TypeKind> kind = KindOf(message.field());
    if (!kind) continue;
    Type type{.kind = *kind};
    const bool is_tensor = kind == TypeKind::kTensor || kind == TypeKind::kSparseTensor;
    const bool is_map = kind == TypeKind::kMap;
    for (ProtoReader part = message.Message(); part.Next();) {
      if ((is_tensor || is_map) && part.field() == type_part_field::kElement) {
        type.element = elements_[part.Int()];
      } else if (is_tensor && part.field() == type_part_field::kShape) {
        type.has_rank = true;
        ReadShape(part.Message());
      } else if (part.field() == (is_map ? type_part_field::kMapMember : type_part_field::kMember)) {
        type.member = ReadType(part.Message(), depth + 1);
      }
    }
    result = builder_.InternType(type, type.has_rank ? dims_ : std::span<const Dim>());
  }
  return result;
}

void TensorReader::AddDims(const ProtoReader& field, std::vector<Dim>& dims) {
  field.ForEachInt([&](int64_t size) {
    if (size < 0) ThrowMalformed("a tensor has the negative dimension ", size);
    if (dims.size() <= builder_.limits().rank) dims.push_back(Dim::Number(size));  // One too many is refused later.
  });
}

// For elements that a writer did not pack into one field, and that therefore have no single range in the file.
ByteRange TensorReader::CopyElements(ProtoReader message, uint32_t field) {
  std::string bytes;
  while (message.Next()) {
    if (message.field() != field) continue;
    if (message.is_bytes()) {
      builder_.Spend(message.Range().size);
      absl::StrAppend(&bytes, message.String());
    } else if (field == tensor_field::kFloatData) {
      AppendRaw(bytes, message.Float());
    } else if (field == tensor_field::kDoubleData) {
      AppendRaw(bytes, message.Double());
    } else {
      protozero::write_varint(std::back_inserter(bytes), message.Int());
    }
  }
  return builder_.AddBytes(bytes);
}

void TensorReader::Locate(const ExternalData& external, string_view name, Constant& constant) {
  constexpr uint64_t kCostOfSideFile = 1024;
  builder_.Spend(kCostOfSideFile);
  constant.file = builder_.files().AddSideFile(external.location);
  const FileSet::SideFile& side = builder_.files().side_file(constant.file);
  const bool readable = side.status.ok() && side.stamp;
  const uint64_t offset = external.offset.empty() ? 0 : ParseByteCount(external.offset, name);
  const uint64_t available = readable ? side.stamp->size - std::min(offset, side.stamp->size) : 0;
  uint64_t length = external.length.empty() ? 0 : ParseByteCount(external.length, name);
  if (length == 0) length = DenseBytes(builder_.model(), constant.type).value_or(available);
  if (readable) length = std::min(length, available);
  constant.bytes = {offset, length};
}

NamedConstant TensorReader::ReadTensor(const ProtoReader message) {
  string_view name;
  int64_t element_code = 0;
  ExternalData external;
  Constant constant;
  uint32_t data_field = 0;
  bool scattered = false;
  dims_.clear();
  for (ProtoReader part = message; part.Next();) {
    const uint32_t field = part.field();
    if (field == tensor_field::kDims) AddDims(part, dims_);
    if (field == tensor_field::kDataType) element_code = part.Int();
    if (field == tensor_field::kName) name = part.String();
    if (field == tensor_field::kExternalData) external.Note(Entry(part.Message()));
    if (field == tensor_field::kDataLocation) external.used = part.Int() == 1;
    const std::optional<Encoding> encoding = EncodingOf(field);
    if (!encoding || (field != tensor_field::kRawData && part.is_bytes() && part.Range().size == 0)) continue;
    if (field == data_field && field == tensor_field::kStringData) {
      constant.bytes.size = part.Range().offset + part.Range().size - constant.bytes.offset;
    } else if (data_field != tensor_field::kRawData || field == data_field) {  // Raw data wins over typed data.
      scattered = field != tensor_field::kRawData && (field == data_field || !part.is_bytes());
      if (!scattered) constant.bytes = part.Range();
      constant.encoding = *encoding;
      data_field = field;
    }
  }
  constant.type = builder_.TensorType(elements_[element_code], dims_);
  if (external.used) {
    constant.encoding = Encoding::kRaw;
    Locate(external, name, constant);
  } else if (scattered) {
    constant.file = kInModel;
    constant.bytes = CopyElements(message, data_field);
  }
  if (!external.used && constant.encoding != Encoding::kRaw && constant.bytes.size <= kLongestCounted) {
    constant.counted_elements = CountElements(message, data_field);
  }
  if (element_code == 0) {
    builder_.NoteFault(
        MakeFault(faults::kUntypedValue, kNoNode, kNoValue, "the tensor ", Quoted(name), " has no element type"));
  }
  return {name, builder_.AddConstant(constant)};
}

NamedConstant TensorReader::ReadSparseTensor(ProtoReader message) {
  NamedConstant values;
  Sparsity sparsity;
  std::vector<Dim> dims;
  while (message.Next()) {
    if (message.field() == sparse_tensor_field::kValues) values = ReadTensor(message.Message());
    if (message.field() == sparse_tensor_field::kIndices) sparsity.indices = ReadTensor(message.Message()).constant;
    if (message.field() == sparse_tensor_field::kDims) AddDims(message, dims);
  }
  if (values.constant == kNoConstant) ThrowMalformed("a sparse tensor has no values");
  if (sparsity.indices == kNoConstant) {  // All its elements are zero.
    sparsity.indices =
        builder_.AddConstant({.type = builder_.TensorType(ElementType::kInt64, std::array{Dim::Number(0)})});
  }
  Constant& constant = builder_[values.constant];
  constant.type = builder_.TensorType(builder_.model()[constant.type].element, dims);
  constant.sparsity = builder_.AddSparsity(std::move(sparsity));
  return values;
}

ConstantId TensorReader::ConstantOf(const Attribute& attribute) {
  if (attribute.kind == AttributeKind::kTensor && !attribute.is_list) return ConstantId(attribute.word);
  const ElementType element = ElementOfItems(attribute.kind);
  if (element == ElementType::kUnknown) return kNoConstant;
  const std::span<const Word> items = builder_.model().items(attribute);
  std::string bytes;
  for (const Word word : items) {
    if (element == ElementType::kInt64) AppendRaw(bytes, word);
    if (element == ElementType::kFloat32) AppendRaw(bytes, static_cast<float>(ToDouble(word)));
    if (element == ElementType::kString) absl::StrAppend(&bytes, builder_.model()[StringId(word)]);
  }
  Constant constant{.file = kInModel, .encoding = element == ElementType::kString ? Encoding::kOpaque : Encoding::kRaw};
  const Dim length = Dim::Number(std::ssize(items));
  constant.type = builder_.TensorType(element, {&length, attribute.is_list ? 1U : 0U});
  constant.bytes = builder_.AddBytes(bytes);
  return builder_.AddConstant(constant);
}

}  // namespace oplens::onnx
