#pragma once

#include "core/inference/infer_types.h"

namespace oplens::inference {

// Sets the sizes of the main graph's inputs, and of every dimension in the model that shares a name with one of them.
absl::Status FixInputShapes(ModelBuilder& builder, const InputShapes& input_shapes);

}  // namespace oplens::inference
