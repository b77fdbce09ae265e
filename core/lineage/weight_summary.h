#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/ir/model.h"

namespace oplens::matching {

enum class Likeness : uint8_t {
  kUnknown,  // Too large, unreadable, all one number, or quantized and not close, which a quantizer may cause.
  kEqual,    // Up to the rounding of floating-point numbers.
  kClose,    // Up to quantization. Unrelated weights pass about once in some hundreds.
  kDifferent,
};

// Compares weights by sums that neither a change of layout nor rounding moves by much. A converter transposes them,
// folds a batch norm in another order of operations, or stores them in fewer bits.
class WeightComparer {
 public:
  WeightComparer(const Model& old_model, const Model& new_model, uint64_t most_elements)
      : old_model_(old_model), new_model_(new_model), most_elements_(most_elements) {}

  Likeness Compare(ValueId old_weights, ValueId new_weights);

 private:
  struct Summary {
    uint64_t count = 0;  // 0 if they cannot be compared.
    double sum = 0;
    double signed_squares = 0;  // The sum of x * |x|.
    double squares = 0;
    double error = 0;  // How far a typical element may be from the number that it stands for.
    bool is_quantized = false;
  };

  Summary Summarize(const Model& model, ValueId weights);

  const Model &old_model_, &new_model_;
  uint64_t most_elements_;
  absl::flat_hash_map<std::pair<const Model*, ValueId>, Summary> summaries_;
};

}  // namespace oplens::matching
