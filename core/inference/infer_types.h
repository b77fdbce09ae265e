#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>

#include "core/ir/model_builder.h"

namespace oplens {

// Sizes for inputs of the main graph or of a signature, by name.
using InputShapes = std::map<std::string, std::vector<int64_t>>;

// Fixes the inputs' shapes, then fills in the types that the file leaves out, as far as the catalog's rules go.
// Notes the faults that it meets, in a dialect whose types are always inferred.
absl::Status InferTypes(ModelBuilder& builder, const InputShapes& input_shapes);

// A small tensor's elements, row-major: `integers` for integers and booleans, otherwise `reals`.
struct KnownElements {
  std::vector<int64_t> integers;
  std::vector<double> reals;
};
using KnownValues = absl::flat_hash_map<ValueId, KnownElements>;

// For a model that was changed: infers its types anew, in any dialect, and notes no faults. Returns the results of
// nodes, outside functions, whose elements are the same on every run. Those are int32, int64 and bool tensors of up to
// 128 elements, and float32 and float64 scalars and vectors of up to 8. Throws StatusError.
KnownValues InferValues(ModelBuilder& builder);
// The same, at least for the results of the flagged nodes, which must need no elements from the others.
KnownValues InferValuesOf(ModelBuilder& builder, const std::vector<bool>& nodes);

}  // namespace oplens
