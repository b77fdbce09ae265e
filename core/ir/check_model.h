#pragma once

#include "core/ir/model_builder.h"

namespace oplens {

// Whether the model is well formed: indices in range, graphs nested as a tree. Whether its nodes obey their ops'
// schemas is another matter, which does not keep a model from opening.
absl::Status CheckModel(const Model& model, const ModelLimits& limits);

}  // namespace oplens
