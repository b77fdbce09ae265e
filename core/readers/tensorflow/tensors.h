#pragma once

#include "core/readers/tensorflow/context.h"

namespace oplens::tensorflow {

// Reads a TensorShapeProto.
TypeId ReadShape(Context& context, ProtoReader shape, ElementType element = ElementType::kUnknown);

// Notes where the elements of a TensorProto are, without reading them.
ConstantId ReadTensor(Context& context, const ProtoReader& tensor);

// A string of the image, as a scalar that is not read.
ConstantId AddStringConstant(Context& context, ByteRange bytes);

// The field of a TensorProto that holds such elements when `tensor_content` does not.
uint32_t TypedFieldNumber(ElementType element);

}  // namespace oplens::tensorflow
