#pragma once

#include "core/inference/element_codes.h"
#include "core/readers/onnx/common.h"

namespace oplens::onnx {

struct NamedConstant {
  string_view name;
  ConstantId constant = kNoConstant;
};

// Reads types, and finds where tensors keep their elements without reading those.
class TensorReader {
 public:
  explicit TensorReader(ModelBuilder& builder) : builder_(builder), elements_(builder.model().dialect()) {}

  TypeId ReadType(ProtoReader message, uint32_t depth = 0);
  NamedConstant ReadTensor(ProtoReader message);
  NamedConstant ReadSparseTensor(ProtoReader message);

  // The tensor that an attribute's own items make up: a scalar, or a vector for a list. kNoConstant if they make none.
  ConstantId ConstantOf(const Attribute& attribute);

 private:
  struct ExternalData;

  void ReadShape(ProtoReader message);
  void AddDims(const ProtoReader& field, std::vector<Dim>& dims);
  ByteRange CopyElements(ProtoReader message, uint32_t field);
  void Locate(const ExternalData& external, string_view name, Constant& constant);

  ModelBuilder& builder_;
  ElementCodes elements_;
  std::vector<Dim> dims_;  // Kept between calls to spare an allocation for each tensor.
};

}  // namespace oplens::onnx
