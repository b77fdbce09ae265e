#pragma once

#include <optional>
#include <vector>

#include "core/diff/quantization_report.h"

namespace oplens {

// A node's weights as the file stores them, with what turns them into the numbers that they stand for. The scales may
// belong to the tensor (TFLite), to a DequantizeLinear on the way (QDQ), to the node itself (QLinearConv), or to a
// multiplication after it (MatMulInteger).
struct StoredWeights {
  // Absent if the operand is no stored tensor.
  static std::optional<StoredWeights> Of(const Model& model, NodeId node, size_t operand);

  bool is_quantized() const { return element != ElementType::kFloat32 && element != ElementType::kFloat64; }

  ValueId value = kNoValue;
  ElementType element = ElementType::kUnknown;  // Not the value's if the graph quantizes it, or if it is packed.
  ValueId scales = kNoValue;                    // kNoValue for the value's own quantization, if it has any.
  ValueId zero_points = kNoValue;
  std::optional<int64_t> axis;  // Absent if the file does not say.
  int64_t block_size = 0;
  // For MatMulNBits: the [K, N] matrix is stored as N rows, each padded to whole blocks.
  int64_t packed_rows = 0, packed_columns = 0;
};

// How far the weights are from a float constant with as many elements, as it is or transposed. An error says why that
// is not known. With `was_rescaled`, each output channel of the float constant is first scaled to fit. Throws
// StatusError when interrupted.
absl::StatusOr<QuantizationReport::Error> MeasureError(const Model& model, const StoredWeights& weights,
                                                       const Model& float_model, ValueId source, bool was_rescaled,
                                                       const Interrupt& interrupt);

}  // namespace oplens
