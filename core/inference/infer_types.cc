#include "core/inference/infer_types.h"

namespace oplens {

absl::Status InferTypes(ModelBuilder&, const InputShapes& input_shapes) {
  return input_shapes.empty() ? absl::OkStatus() : absl::UnimplementedError("input shapes cannot be fixed yet");
}

}  // namespace oplens
