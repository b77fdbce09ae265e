#pragma once

#include <absl/functional/function_ref.h>

#include <array>

#include "core/ir/model_builder.h"
#include "core/readers/tflite/fields.h"

namespace oplens::tflite {

enum class QuantizationDetails : uint8_t { kNone, kCustom, kBlockwise, kMultiAxis, kMx };

// Where the containers of TFLite and Circle differ. Their ops and types differ in the catalog.
struct Flavor {
  string_view identifier;
  bool has_negative_opcodes;
  bool has_external_buffers;  // Otherwise that field of a tensor says how it is compressed.
  FieldId subgraph_debug_index;
  std::array<QuantizationDetails, 4> quantization_details;  // By member of the union.
};

inline constexpr Flavor kTflite = {
    .identifier = "TFL3",
    .has_negative_opcodes = false,
    .has_external_buffers = true,
    .subgraph_debug_index = 5,
    .quantization_details = {QuantizationDetails::kNone, QuantizationDetails::kCustom, QuantizationDetails::kBlockwise,
                             QuantizationDetails::kMultiAxis}};
inline constexpr Flavor kCircle = {.identifier = "CIR0",
                                   .has_negative_opcodes = true,
                                   .has_external_buffers = false,
                                   .subgraph_debug_index = 6,
                                   .quantization_details = {QuantizationDetails::kNone, QuantizationDetails::kCustom,
                                                            QuantizationDetails::kMx, QuantizationDetails::kBlockwise}};

// The values that one subgraph's tensors became.
struct TensorRun {
  uint32_t first = 0;
  uint32_t count = 0;

  ValueId At(int64_t index) const {
    if (index < 0 || index >= count) ThrowMalformed("tensor ", index, " does not exist: there are ", count);
    return ValueId(first + index);
  }
  ValueId AtOrOmitted(int64_t index) const { return index == -1 ? kNoValue : At(index); }
};

// What every part of the reader works on.
struct ModelFile {
  FileImage& image;
  ModelBuilder& builder;
  const Flavor& flavor;
  Table root{image, 0};
  Tables subgraphs = root.Children(model_field::kSubgraphs);
  Tables buffers = root.Children(model_field::kBuffers);
  std::vector<TensorRun> tensors;  // By subgraph.
  // Some runtimes see only what the FlatBuffer itself holds.
  mutable bool has_constants_inside = false;
  mutable bool has_data_outside = false;  // Constants or custom options.

  // Data that is either a vector of `table`, or after the FlatBuffer, at the offset that the field `offset` holds and
  // of the size that the next field holds. Absent if it is neither.
  std::optional<ByteRange> Data(const Table& table, FieldId vector, FieldId offset) const;
  std::optional<ByteRange> Buffer(uint32_t index) const;

  // Copies of a field, charged to the builder: any number of tables may share it.
  std::string Text(const Table& table, FieldId field) const;
  template <typename T>
  std::vector<T> Items(const Table& table, FieldId field) const {
    const Scalars<T> items = table.Vector<T>(field);
    builder.Spend(items.bytes().size());
    return items.Copy();
  }

  void Warn(std::string warning) const;
  // For a part that the model is of use without. If `read` finds it malformed, that becomes a warning.
  void ReadOrWarn(string_view part, absl::FunctionRef<void()> read) const;
};

// Whether the error is the file's fault, rather than a limit or an interruption.
inline bool IsMalformed(const StatusError& error) { return absl::IsInvalidArgument(error.status); }

}  // namespace oplens::tflite
