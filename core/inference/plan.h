#pragma once

#include <climits>
#include <variant>

#include "core/catalog/op_schema.h"
#include "core/inference/term.h"

namespace oplens::inference {

class NodeContext;

using ShapeRule = void (*)(NodeContext& call);
// Computes an element of a result from the operands' elements at the same position.
using Fold = Term (*)(std::span<const Term> operands);

// One step of a catalog entry's `shape` section, which docs/maintainers/shape-rules.md describes. The views point into
// the entry.
struct ShapeStep {
  using Setting = std::variant<bool, int64_t, string_view>;
  template <typename Value>
  using ByName = std::vector<std::pair<string_view, Value>>;

  ShapeRule rule = nullptr;
  Fold fold = nullptr;
  std::vector<string_view> operands;
  bool reads_handle = false;  // The first operand stands for what it holds.
  std::vector<string_view> results;
  ByName<Setting> conditions;
  ByName<Setting> parameters;
  std::vector<string_view> element_sources;
  string_view type;
  ByName<string_view> match;
  ByName<string_view> give;
};

// What the catalog says of the results of one version of an op.
struct Plan {
  // For one of the schema's outputs: a fixed element type, or else the inputs that share its type variable.
  struct Element {
    ElementType fixed = ElementType::kUnknown;
    std::vector<uint32_t> like_inputs;
  };

  // Throws StatusError for a mistake in the entry.
  explicit Plan(const OpSchema& schema);

  std::vector<Element> elements;  // Empty if the op leaves the types to the file, or to its attributes.
  std::vector<ShapeStep> steps;
};

}  // namespace oplens::inference
