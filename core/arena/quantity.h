#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>

#include "core/cost/expression.h"
#include "core/ir/model.h"

namespace oplens {

// The width of a target's pointers, on which the sizes of the runtime's records depend.
enum class Target : uint8_t { k32, k64 };
inline constexpr std::array kTargets = {Target::k32, Target::k64};

// Ends the search for an arena's size. The text completes "The arena is unknown: ".
template <typename... Parts>
[[noreturn]] void ThrowUnknownArena(const Parts&... parts) {
  throw StatusError(absl::FailedPreconditionError(absl::StrCat(parts...)));
}

// Tensors as an interpreter that never resizes sees them: by the shapes that the file stores. All throw StatusError
// for a size that is not a number.
class StoredSizes {
 public:
  using Widths = absl::flat_hash_map<ElementType, uint64_t>;

  // `widths` has the bytes of the element types that do not take their number of bits.
  StoredSizes(const Model& model, const Widths& widths)
      : model_(model), widths_(widths), type_bytes_(model.type_count()) {}

  const Model& model() const { return model_; }
  std::span<const Dim> Dims(ValueId value) const;
  uint64_t Elements(ValueId value) const;
  uint64_t Width(ValueId value) const;
  uint64_t Bytes(ValueId value) const;
  // 0 unless it has both scales and zero points.
  uint32_t Scales(ValueId value) const;

  // A kernel has given its result another shape, of which only the number of elements is known.
  void Resize(ValueId value, uint64_t elements);

 private:
  const Model& model_;
  const Widths& widths_;
  absl::flat_hash_map<ValueId, uint64_t> resized_;
  mutable std::vector<std::optional<uint64_t>> type_bytes_;
};

// One operand, or all on a side: "in0", "out1", "inputs".
struct OperandName {
  static std::optional<OperandName> Parse(string_view text);
  // Empty if the node has no such operand. An omitted one is kNoValue.
  std::span<const ValueId> Of(const Model& model, NodeId node) const;

  bool is_output = false;
  std::optional<uint32_t> position;
};

// A number in terms of a node's operands and attributes, as docs/maintainers/arena.md describes it: "4*in1[0]", or
// "24|32" where it differs between 32-bit and 64-bit targets.
class Quantity {
 public:
  // Throws StatusError for a mistake in `text`.
  explicit Quantity(string_view text = "0");

  // Throws StatusError if the node does not tell. `node` is not looked at if there are no names.
  int64_t Of(const StoredSizes& sizes, NodeId node, Target target) const;
  // The same, but it also throws for a number that cannot be a size.
  uint64_t SizeOf(const StoredSizes& sizes, NodeId node, Target target) const;

 private:
  struct Name {
    explicit Name(string_view text);
    int64_t Of(const StoredSizes& sizes, NodeId node) const;
    int64_t OfDims(const StoredSizes& sizes, NodeId node, std::span<const Dim> dims) const;

    std::optional<OperandName> operand;
    std::string word;  // What is measured of the operand, or else an attribute.
    std::optional<int64_t> number;
    std::vector<Name> indices;  // One, or the two ends of a range.
  };
  struct Parsed {
    Expression expression;
    std::vector<Name> names;
    std::optional<int64_t> number;  // If that is all it is, as most are.
  };

  std::vector<Parsed> by_target_;  // Only one if they agree.
};

}  // namespace oplens
