#include "core/readers/tflite/quantization.h"

#include <absl/strings/str_join.h>

#include "core/ir/fault_kinds.h"

namespace oplens::tflite {
namespace {

// Returns the sizes of a block or the quantized axes, whichever the scheme lists.
std::string ReadBlocks(const ModelFile& file, const Table& details, GraphId graph, Quantization& quantization) {
  const TensorRun& tensors = file.tensors[Index(graph)];
  quantization.scale_tensor = tensors.At(details.Get<int32_t>(blocks_field::kScaleTensor));
  quantization.zero_point_tensor = tensors.AtOrOmitted(details.Get<int32_t>(blocks_field::kZeroPointTensor));
  quantization.block_size = details.Get<int32_t>(blocks_field::kBlockSize);
  return absl::StrJoin(file.Items<int32_t>(details, blocks_field::kShapeOrAxes), ",");
}

void ReadDetails(const ModelFile& file, const Table& table, GraphId graph, Quantization& quantization) {
  const auto describe = [&](const auto&... parts) {
    quantization.kind = QuantizationKind::kOther;
    quantization.description = file.builder.Intern(absl::StrCat(parts...));
  };
  const uint8_t member = table.Get<uint8_t>(quantization_field::kDetailsMember);
  if (member >= file.flavor.quantization_details.size()) return describe("unknown scheme ", member);
  const Table details = table.Child(quantization_field::kDetails);
  switch (file.flavor.quantization_details[member]) {
    case QuantizationDetails::kNone:
      return;
    case QuantizationDetails::kCustom:
      return describe("custom");
    case QuantizationDetails::kBlockwise:
      quantization.kind = QuantizationKind::kBlockwise;
      if (const std::string shape = ReadBlocks(file, details, graph, quantization); !shape.empty()) {
        describe("blocks of [", shape, "]");
      }
      return;
    case QuantizationDetails::kMultiAxis:
      return describe("along axes [", ReadBlocks(file, details, graph, quantization), "]");
    case QuantizationDetails::kMx:
      quantization.axis = details.Get<int32_t>(mx_field::kAxis);
      return describe("MX along axis ", quantization.axis);
  }
}

}  // namespace

QuantizationId ReadQuantization(const ModelFile& file, const Table& table, GraphId graph, string_view tensor_name) {
  const std::vector<float> scales = file.Items<float>(table, quantization_field::kScales);
  if (scales.empty() && table.Get<uint8_t>(quantization_field::kDetailsMember) == 0) {
    if (!table.Vector<int64_t>(quantization_field::kZeroPoints).empty()) {
      file.builder.NoteFault(MakeFault(faults::kMissingScale, kNoNode, ValueId{file.builder.model().value_count()},
                                       Quoted(tensor_name), " has a zero point, but no scale"));
    }
    return kNoQuantization;
  }
  Quantization quantization{
      .axis = table.Get<int32_t>(quantization_field::kAxis),
      .scales = file.builder.AddFloats(scales),
      .zero_points = file.builder.AddIntegers(file.Items<int64_t>(table, quantization_field::kZeroPoints))};
  ReadDetails(file, table, graph, quantization);
  return file.builder.AddQuantization(quantization);
}

}  // namespace oplens::tflite
