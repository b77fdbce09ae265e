#pragma once

#include "core/base/flatbuffer.h"
#include "core/ir/model_builder.h"

namespace oplens::pte {

using flatbuffer::FieldId;
using flatbuffer::Table;
using flatbuffer::Tables;

// Where a program keeps its bulk: in the FlatBuffer, or in segments after it.
class Segments {
 public:
  Segments(FileImage& image, const Table& program);

  ByteRange At(uint32_t index) const;
  // Where the bytes of the constant with this `data_buffer_idx` start, and all that follow in their buffer.
  ByteRange OfConstant(uint32_t index) const;
  ByteRange OfDelegate(const Table& delegate) const;
  // The weights that delegates fetch by a key.
  const absl::flat_hash_map<std::string, ByteRange>& named() const { return named_; }

 private:
  FileImage& image_;
  Table program_;
  uint64_t base_ = 0;
  absl::flat_hash_map<std::string, ByteRange> named_;
};

// A method's table of values. An instruction may write a slot again, so each write makes a new value of the IR, and a
// read finds the latest.
class Slots {
 public:
  enum class Kind : uint8_t {
    kNull = 1,
    kInt,
    kBool,
    kDouble,
    kTensor,
    kString,
    kIntList,
    kDoubleList,
    kBoolList,
    kTensorList,
    kOptionalTensorList,
  };

  Slots(ModelBuilder& builder, const Segments& segments, Tables values, GraphId graph);

  Kind KindOf(int64_t slot) const;
  bool IsTensorList(int64_t slot) const {
    return KindOf(slot) == Kind::kTensorList || KindOf(slot) == Kind::kOptionalTensorList;
  }
  // The slots of a list of tensors, with -1 for None; or else just this one.
  std::vector<int32_t> Members(int32_t slot) const;
  // Whether it has contents by now, other than those of a number in the file.
  bool IsFilled(int64_t slot) const;

  ValueId Read(int64_t slot);
  ValueId Write(int64_t slot);
  // Absent for None. Adds the nodes that compute any part of it at run time to `producers`.
  std::optional<Attribute> AsAttribute(int64_t slot, StringId name, const AttributeSchema* schema,
                                       std::vector<NodeId>& producers);

 private:
  Table Contents(int64_t slot) const;
  ValueId Add(int64_t slot, bool is_written);
  void DescribeTensor(const Table& tensor, bool is_written, Value& value);
  ConstantId AddNumber(int64_t slot, TypeId type);
  std::string ComputedName(int64_t slot, std::vector<NodeId>& producers) const;

  ModelBuilder& builder_;
  const Segments& segments_;
  Tables values_;
  GraphId graph_;
  std::vector<ValueId> latest_;
};

}  // namespace oplens::pte
