#pragma once

#include "core/base/flatbuffer.h"

// The field ids of the tables that hold a model together, in the order of their schemas. A union takes two: the
// number of its member, then the member. The options of ops are in the catalog.
namespace oplens::tflite {

using flatbuffer::FieldId;
using flatbuffer::Scalars;
using flatbuffer::Table;
using flatbuffer::Tables;

namespace model_field {
enum : FieldId {
  kVersion,
  kOperatorCodes,
  kSubgraphs,
  kDescription,
  kBuffers,
  kMetadata = 6,
  kSignatures,
  kExternalGroups,
  kExternalBuffers,
};
}
namespace code_field {
enum : FieldId { kByteCode, kCustomCode, kVersion, kCode };
}
namespace subgraph_field {
enum : FieldId { kTensors, kInputs, kOutputs, kOperators, kName };
}
namespace tensor_field {
enum : FieldId {
  kShape,
  kType,
  kBuffer,
  kName,
  kQuantization,
  kIsVariable,
  kSparsity,
  kShapeSignature,
  kHasRank,
  kExternalBuffer = 10,  // In TFLite.
  kCompression = 10,     // In Circle.
};
}
namespace operator_field {
enum : FieldId {
  kCodeIndex,
  kInputs,
  kOutputs,
  kOptionsMember,
  kOptions,
  kCustomOptions,
  kIntermediates = 8,
  kLargeCustomOptionsOffset,
  kLargeCustomOptionsSize,
  kOptions2Member,
  kOptions2,
  kDebugIndex,
};
}
namespace buffer_field {
enum : FieldId { kData, kOffset, kSize };
}
namespace external_group_field {
enum : FieldId { kName };
}
namespace external_buffer_field {
enum : FieldId { kId, kGroup, kOffset, kLength, kPacking };
}
namespace quantization_field {
enum : FieldId { kScales = 2, kZeroPoints, kDetailsMember, kDetails, kAxis };
}
namespace blocks_field {  // Of blockwise and multi-axis quantization.
enum : FieldId { kScaleTensor, kZeroPointTensor, kBlockSize, kShapeOrAxes };
}
namespace mx_field {
enum : FieldId { kAxis };
}
namespace sparsity_field {
enum : FieldId { kTraversalOrder, kBlockMap, kLevels };
}
namespace level_field {
enum : FieldId { kIsCompressed, kDenseSize, kSegmentsMember, kSegments, kIndicesMember, kIndices };
}
namespace metadata_field {
enum : FieldId { kName, kBuffer };
}
namespace signature_field {
enum : FieldId { kInputs, kOutputs, kKey, kSubgraph = 4 };
}
namespace port_field {
enum : FieldId { kName, kTensor };
}

}  // namespace oplens::tflite
