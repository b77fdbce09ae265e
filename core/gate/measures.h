#pragma once

#include <span>

#include "core/cost/cost.h"

namespace oplens {

class SupportReport;

// What a policy's limits are held against.
struct Measurable {
  const Model& model;  // At the input shapes that its costs are for.
  const ModelCost& cost;
  std::span<const Fault> faults;
  std::string assumed_shapes;  // Those that stand in for a dynamic batch, if any do.
  std::span<const SupportReport* const> reports;
};

struct Measurement {
  Amount amount;
  std::string why_unknown;  // If `amount` is only a lower bound.
  std::string scope;        // What it holds for, such as ` in signature "decode"`. Follows the unit.
};

// Something about a whole model that a policy can put a limit on.
struct ModelMeasure {
  string_view key;   // In the policy.
  string_view unit;  // Follows a number.
  Measurement (*of)(const Measurable& subject);
};

std::span<const ModelMeasure> ModelMeasures();

}  // namespace oplens
