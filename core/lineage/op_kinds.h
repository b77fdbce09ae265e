#pragma once

#include "core/ir/model.h"
#include "core/lineage/hash.h"

// What ops of different dialects have in common, from the catalog's `classes` and `same_as`, and from
// `data/conversions.json`.
namespace oplens::matching {

enum class Family : uint8_t {
  kOther,
  kInput,
  kOutput,
  kConstant,
  kIdentity,
  kState,
  kRandom,
  kShape,
  kControlFlow,
  kConvolution,
  kMatMul,
  kRecurrent,
  kAttention,
  kPooling,
  kNormalization,
  kConversion,  // Casts and quantization.
  kActivation,
  kElementwise,
  kMovement,
};

struct OpKind {
  uint64_t operation = 0;  // Equal for ops that compute the same: `Logistic` and `Sigmoid`.
  uint64_t group = 0;      // Also equal for ops that a converter turns into one another: `Div` and `Mul`.
  Family family = Family::kOther;
  bool folds_into_producer = false;  // Into its weights, its bias or the type of its result.
  bool fuses_as_activation = false;
  bool splits_off_consumer = false;  // Some dialects need a node for what others have as an option.
  bool only_reshapes = false;
  bool rescales = false;            // Folding it changes a neighbour's weights.
  bool repacks_weights = false;     // It stores weights in another form, so that their number cannot be compared.
  bool wraps_any_op = false;        // Converters add it around other ops, to change a layout or a type.
  bool idles_on_same_type = false;  // It does nothing if its result has the type of its operand.
  bool is_quantizer = false;
  // The other op groups that converters decompose it into. Null if it may become anything, as a normalization does.
  const std::vector<uint64_t>* pieces = nullptr;

  bool MayBecome(const OpKind& piece) const { return pieces && std::ranges::count(*pieces, piece.group) > 0; }

  // Ops that survive any conversion, and that others are fused into: convolutions and matrix products.
  bool is_anchor() const { return family >= Family::kConvolution && family <= Family::kAttention; }
  // Ops that converters insert and drop freely, such as a cast or a reshape.
  bool is_adapter() const {
    return family == Family::kIdentity || family == Family::kConversion || family == Family::kMovement;
  }
  bool is_port() const { return family == Family::kInput || family == Family::kOutput; }
};

OpKind KindOf(const Model& model, const Op& op);
OpKind PortKind(Family input_or_output);

// Whether the option holds only generated names, or repeats the node's types.
bool IsBookkeeping(string_view option);

// The name without what a converter is known to put in front.
string_view WithoutAddedPrefix(string_view name);

// Whether the dialect has high-level ops, which every converter breaks down and numbers afresh.
bool IsDecomposedByConverters(const Dialect& dialect);

// Whether the dialect's converter makes a repeated name unique by appending a number.
bool NumbersRepeatedNames(const Dialect& dialect);

}  // namespace oplens::matching
