#pragma once

#include <map>

#include "core/ir/model_builder.h"

namespace oplens {

// Sizes for inputs of the main graph, by name.
using InputShapes = std::map<std::string, std::vector<int64_t>>;

// Fixes the inputs' shapes, then fills in the types that the file leaves out, as far as the catalog's rules go.
absl::Status InferTypes(ModelBuilder& builder, const InputShapes& input_shapes);

}  // namespace oplens
