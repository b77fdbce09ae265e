#pragma once

#include <optional>
#include <span>

#include "core/ir/model.h"

namespace oplens {

// Something about a whole model that a policy can put a limit on.
struct ModelMeasure {
  string_view key;                                    // In the policy.
  string_view unit;                                   // Follows a number.
  std::optional<uint64_t> (*of)(const Model& model);  // Absent if the file does not tell.
  string_view remedy;                                 // For when it does not.
};

std::span<const ModelMeasure> ModelMeasures();

}  // namespace oplens
