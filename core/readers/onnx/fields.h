#pragma once

#include <cstdint>

// The numbers of the protobuf fields that the reader uses, one namespace for each message.
namespace oplens::onnx {

namespace model_field {
enum : uint32_t {
  kIrVersion = 1,
  kProducerName = 2,
  kProducerVersion = 3,
  kDomain = 4,
  kModelVersion = 5,
  kDocString = 6,
  kGraph = 7,
  kOpsetImport = 8,
  kMetadata = 14,
  kTrainingInfo = 20,
  kFunction = 25,
};
}

namespace opset_field {
enum : uint32_t { kDomain = 1, kVersion = 2 };
}

namespace entry_field {
enum : uint32_t { kKey = 1, kValue = 2 };
}

namespace graph_field {
enum : uint32_t {
  kNode = 1,
  kName = 2,
  kInitializer = 5,
  kInput = 11,
  kOutput = 12,
  kValueInfo = 13,
  kSparseInitializer = 15,
};
}

namespace function_field {
enum : uint32_t {
  kName = 1,
  kInput = 4,
  kOutput = 5,
  kAttribute = 6,
  kNode = 7,
  kOpsetImport = 9,
  kDomain = 10,
  kAttributeWithDefault = 11,
  kValueInfo = 12,
  kOverload = 13,
};
}

namespace node_field {
enum : uint32_t {
  kInput = 1,
  kOutput = 2,
  kName = 3,
  kOpType = 4,
  kAttribute = 5,
  kDomain = 7,
  kOverload = 8,
  kMetadata = 9,
};
}

namespace attribute_field {
enum : uint32_t {
  kName = 1,
  kFloat = 2,
  kInt = 3,
  kString = 4,
  kTensor = 5,
  kGraph = 6,
  kFloats = 7,
  kInts = 8,
  kStrings = 9,
  kTensors = 10,
  kGraphs = 11,
  kTypeProto = 14,
  kTypeProtos = 15,
  kType = 20,
  kReference = 21,
  kSparseTensor = 22,
  kSparseTensors = 23,
};
}

namespace value_info_field {
enum : uint32_t { kName = 1, kType = 2 };
}

namespace type_field {
enum : uint32_t { kTensor = 1, kSequence = 4, kMap = 5, kSparseTensor = 8, kOptional = 9 };
}

// A tensor type and a map type both begin with an element type; a sequence and an optional have only a member.
namespace type_part_field {
enum : uint32_t { kElement = 1, kShape = 2, kMapMember = 2, kMember = 1 };
}

namespace shape_field {
enum : uint32_t { kDim = 1 };
}

namespace dim_field {
enum : uint32_t { kNumber = 1, kName = 2 };
}

namespace tensor_field {
enum : uint32_t {
  kDims = 1,
  kDataType = 2,
  kFloatData = 4,
  kInt32Data = 5,
  kStringData = 6,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};
}

namespace sparse_tensor_field {
enum : uint32_t { kValues = 1, kIndices = 2, kDims = 3 };
}

}  // namespace oplens::onnx
