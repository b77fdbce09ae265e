#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/readers/tflite/encoding.h"
#include "core/readers/tflite/model_file.h"

namespace oplens::tflite {

// Turns tensors into values, and their buffers into constants.
class TensorReader {
 public:
  TensorReader(const ModelFile& file, const DialectEncoding& dialect);

  void Read(const Table& tensor, GraphId graph);
  // Tells unknown ranks from scalars, once all tensors and the metadata are read.
  void Finish();

  // Why a node that uses the value is only partially known, if it is.
  StringId Gap(ValueId value) const {
    if (gaps_.empty()) return kEmptyString;
    const auto gap = gaps_.find(value);
    return gap == gaps_.end() ? kEmptyString : gap->second;
  }

 private:
  TypeId ReadType(ElementType element, Scalars<int32_t> shape);
  ConstantId ReadConstant(const Table& tensor, TypeId type);
  void CheckStrings(const Table& tensor, const Constant& constant);
  bool FindData(const Table& tensor, Constant& constant);
  void FindExternalData(uint32_t id, Constant& constant);
  SparsityId ReadSparsity(const Table& table);
  ConstantId ReadPositions(const Table& level, FieldId member_field);

  const ModelFile& file_;
  ModelBuilder& builder_;
  const DialectEncoding& dialect_;
  FileImage buffer_image_{builder_.files().main()};  // Recycled, since each buffer is looked at once.
  absl::flat_hash_map<ValueId, StringId> gaps_;
  absl::flat_hash_map<uint32_t, uint32_t> external_buffers_;  // From id to position.
  std::vector<ConstantId> by_buffer_;                         // The converter gives equal weights one buffer.
  std::vector<ValueId> rankless_;                             // Those with no dimensions, and without `has_rank`.
  bool states_ranks_ = false;
  bool has_any_dims_ = false;
  std::vector<Dim> dims_;
  TypeId previous_type_ = kUnknownType;  // That of `dims_`.
};

}  // namespace oplens::tflite
