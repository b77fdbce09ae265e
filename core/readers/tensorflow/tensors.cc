#include "core/readers/tensorflow/tensors.h"

#include <absl/container/inlined_vector.h>

#include <protozero/buffer_string.hpp>

#include "core/readers/tensorflow/conventions.h"

namespace oplens::tensorflow {
namespace {

// The repeated field that holds a type's elements when `tensor_content` does not.
struct TypedField {
  uint32_t number;
  Encoding encoding;
};

TypedField TypedFieldOf(ElementType element) {
  const ElementInfo& info = Info(element);
  if (info.family == ElementFamily::kComplex) {
    return {info.bits == 64 ? kTensorComplex64s : kTensorComplex128s, Encoding::kRaw};
  }
  if (info.family == ElementFamily::kFloat) {
    if (info.bits == 16) return {kTensorHalves, Encoding::kVarints};
    return {info.bits == 64 ? kTensorDoubles : info.bits == 32 ? kTensorFloats : kTensorFloat8s, Encoding::kRaw};
  }
  if (element == ElementType::kBool) return {kTensorBools, Encoding::kVarints};
  if (element == ElementType::kInt64) return {kTensorInt64s, Encoding::kVarints};
  if (element == ElementType::kUint32) return {kTensorUint32s, Encoding::kVarints};
  if (element == ElementType::kUint64) return {kTensorUint64s, Encoding::kVarints};
  if (IsInteger(element)) return {kTensorInts, Encoding::kVarints};
  return {kTensorStrings, Encoding::kOpaque};
}

void StoreCopy(Context& context, string_view bytes, Constant& constant) {
  constant.file = kInModel;
  constant.bytes = context.builder.AddBytes(bytes);
}

void Store(Context& context, ByteRange range, Constant& constant) {
  if (!context.image_is_file) return StoreCopy(context, context.window.Bytes(range), constant);
  constant.bytes = range;
}

template <typename Number>
void AppendRaw(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// Protobuf lets a writer spread a repeated number over many fields. This gives the bytes of one packed field.
std::string Pack(const ProtoReader& tensor, uint32_t field) {
  std::string bytes;
  ForEach(tensor, field, [&](const ProtoReader& part) {
    if (part.is_bytes()) {
      absl::StrAppend(&bytes, part.String());
    } else if (part.is_varint()) {
      protozero::add_varint_to_buffer(&bytes, part.Int());
    } else if (field == kTensorDoubles || field == kTensorComplex128s) {
      AppendRaw(bytes, part.Double());
    } else {
      AppendRaw(bytes, part.Float());
    }
  });
  return bytes;
}

void StoreTypedField(Context& context, const ProtoReader& tensor, TypedField field, Constant& constant) {
  std::optional<ByteRange> extent;
  bool is_packed = true;
  ForEach(tensor, field.number, [&](const ProtoReader& part) {
    is_packed = is_packed && part.is_bytes() && !extent;
    if (!part.is_bytes()) return;
    const ByteRange range = part.Range();
    extent = extent ? ByteRange{extent->offset, range.offset + range.size - extent->offset} : range;
  });
  constant.encoding = field.encoding;
  constant.repeats_last = true;
  if (is_packed || field.encoding == Encoding::kOpaque) return Store(context, extent.value_or(ByteRange{}), constant);
  StoreCopy(context, Pack(tensor, field.number), constant);
}

}  // namespace

uint32_t TypedFieldNumber(ElementType element) { return TypedFieldOf(element).number; }

[[gnu::flatten]] TypeId ReadShape(Context& context, ProtoReader shape, ElementType element) {
  absl::InlinedVector<Dim, 8> dims;
  // One dimension too many is enough for the builder to refuse the shape.
  while (shape.Next() && dims.size() <= context.builder.limits().rank) {
    if (shape.field() == kShapeDim) dims.push_back(Dim::Number(IntIn(shape.Message(), kDimSize)));
    if (shape.field() == kShapeUnknownRank && shape.Int()) return context.Unranked(element);
  }
  return context.builder.TensorType(element, dims);
}

[[gnu::flatten]] ConstantId ReadTensor(Context& context, const ProtoReader& tensor) {
  ElementType element = ElementType::kUnknown;
  ByteRange shape, content;
  for (ProtoReader field = tensor; field.Next();) {
    if (field.field() == kTensorType) element = ElementOf(field.Int());
    if (field.field() == kTensorShape) shape = field.Range();
    if (field.field() == kTensorContent) content = field.Range();
  }
  Constant constant{.type = ReadShape(context, {context.window, shape}, element)};
  if (content.size > 0) {
    Store(context, content, constant);
  } else {
    StoreTypedField(context, tensor, TypedFieldOf(element), constant);
  }
  // Besides strings and handles: TensorFlow does not pack elements narrower than a byte, as the IR's encodings do.
  if (Info(element).bits < 8) constant.encoding = Encoding::kOpaque;
  return context.builder.AddConstant(constant);
}

ConstantId AddStringConstant(Context& context, ByteRange bytes) {
  Constant constant{.type = context.builder.TensorType(ElementType::kString, {}), .encoding = Encoding::kOpaque};
  Store(context, bytes, constant);
  return context.builder.AddConstant(constant);
}

}  // namespace oplens::tensorflow
