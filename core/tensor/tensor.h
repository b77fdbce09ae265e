#pragma once

#include "core/ir/tensor_data.h"

namespace oplens {

// A constant as the dense tensor of numbers that it stands for. Its methods throw StatusError.
class Tensor {
 public:
  // UNIMPLEMENTED, with the reason, for a packing that is not decoded.
  static absl::StatusOr<Tensor> Open(const Model& model, ValueId value, bool dequantize, Interrupt interrupt);

  uint64_t count() const { return count_; }

  // In row-major order; fewer than `most` if the tensor ends first. `bits` are those stored.
  struct Element {
    double number = 0;
    uint64_t bits = 0;
  };
  std::vector<Element> Slice(uint64_t first, uint64_t most) const;

  // Receives every element once, in no particular order, in whichever form is cheapest.
  struct Sink {
    absl::FunctionRef<void(std::span<const float>)> floats;
    absl::FunctionRef<void(std::span<const double>)> doubles;
    absl::FunctionRef<void(double number, uint64_t times)> repeated;
  };
  void Scan(const Sink& sink);

  // Tensors whose scans together cover this one's, and can run at once: up to `most` if it is large and plainly stored.
  std::vector<Tensor> Split(uint32_t most) const;

 private:
  Tensor(const Model& model, const Constant& constant, Interrupt interrupt);

  // Element i has the scale and zero point at i / run % size.
  struct Scaling {
    void Apply(std::span<double> numbers, uint64_t position) const;

    std::vector<double> scales;
    std::vector<double> zero_points;
    uint64_t run = 1;
  };

  absl::StatusOr<Scaling> ReadScaling(const Quantization& quantization) const;
  double Number(uint64_t bits, uint64_t position) const;
  uint64_t Position(uint64_t stored) const { return is_sparse() ? positions_[stored] : stored; }
  bool is_sparse() const { return constant_.sparsity != kNoSparsity; }
  uint64_t most_stored() const { return is_sparse() ? positions_.size() : count_; }
  // The bits of the elements that are not stored, given that `stored` are.
  uint64_t Filler(uint64_t stored) const;
  // Both return the index after the last stored element that they gave.
  uint64_t ScanTally(const Sink& sink);
  uint64_t ScanChunks(const Sink& sink) const;
  std::vector<uint64_t> CountBitPatterns() const;

  const Model& model_;
  const Constant& constant_;
  Interrupt interrupt_;
  ElementType element_;
  unsigned bits_;
  uint64_t count_ = 0;
  uint64_t scan_first_ = 0;  // The part of the elements that Scan covers.
  uint64_t scan_end_ = 0;
  std::vector<uint64_t> positions_;
  std::shared_ptr<const Scaling> scaling_;  // Null unless dequantizing.
  // For narrow elements, how often each bit pattern is stored. Counting is cheaper than decoding, and is done once.
  std::vector<uint64_t> tally_;
};

// Takes a constant's name, or GRAPH:INDEX:INPUT for an input of a node.
absl::StatusOr<ValueId> FindConstant(const Model& model, string_view name_or_address);

}  // namespace oplens
