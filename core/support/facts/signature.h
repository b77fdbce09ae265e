#pragma once

#include "core/base/hash_index.h"
#include "core/ir/model.h"

namespace oplens {

// Numbers the distinct signatures of a model's nodes. Two nodes have the same one when no fact that reads at most
// Reads::kStorage can tell them apart, so a model of any size is judged only as often as it has different layers.
class Signatures {
 public:
  explicit Signatures(const Model& model) : model_(model) {}

  // Counts up from 0 as new ones are met. Absent for a new one once the table is full. `folds` is as in Subject.
  std::optional<uint32_t> Of(NodeId node, std::span<const uint8_t> folds);
  // Whether an operand of the last node asked about is quantized.
  bool has_quantization() const { return has_quantization_; }

 private:
  void Add(uint64_t word);
  void AddOperand(ValueId id, std::span<const uint8_t> folds);
  void AddAttribute(const Attribute& attribute);

  const Model& model_;
  std::vector<uint64_t> words_;
  uint64_t hash_ = 0;
  bool has_quantization_ = false;
  Pool<uint64_t> pool_;
  std::vector<Slice<uint64_t>> known_;
  HashIndex<uint32_t> index_;
};

}  // namespace oplens
