#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/interrupt.h"
#include "core/ir/model.h"

namespace oplens {

class Counterparts;

// What quantizing did to a float model. Nodes and values are the quantized model's.
struct QuantizationReport {
  struct FloatOp {
    NodeId first;
    uint32_t count = 0;
  };
  struct FloatWeights {
    NodeId node;
    TypeId type;
    uint64_t bytes = 0;
  };
  struct Error {
    double relative = 0;  // The norm of the error over that of the float weights.
    double largest = 0;
    bool exceeds_rounding = false;  // On average it is more than one step.
    bool is_fitted = false;         // To float weights that were first rescaled.
  };
  struct QuantizedWeights {
    NodeId node;
    std::string type;
    std::string source;  // The float constant's name.
    std::optional<Error> error;
    std::string note;  // Why there is no error, or how to read it.
  };

  // Of the nodes that compute, rather than move or convert values.
  uint32_t quantized_count = 0, weights_only_count = 0, float_count = 0;
  std::vector<FloatOp> float_ops;                   // The commonest first.
  std::vector<FloatWeights> float_weights;          // The largest first.
  std::vector<QuantizedWeights> quantized_weights;  // The largest error first.
};

// Absent unless the new model is quantized and the old one is not. Throws StatusError when interrupted.
std::optional<QuantizationReport> ReportQuantization(const Counterparts& counterparts, bool ignores_weights,
                                                     const Interrupt& interrupt);

}  // namespace oplens
