#include "core/inference/infer_types.h"

#include "core/inference/input_shapes.h"
#include "core/inference/walker.h"

namespace oplens {

absl::Status InferTypes(ModelBuilder& builder, const InputShapes& input_shapes) {
  if (builder.model().graph_count() == 0) return absl::OkStatus();  // Finishing the model reports that.
  return CatchStatus([&]() -> absl::Status {
    OPLENS_RETURN_IF_ERROR(inference::FixInputShapes(builder, input_shapes));
    if (builder.model().dialect().Setting("infers_types")) inference::Walker(builder).InferAll();
    return absl::OkStatus();
  });
}

}  // namespace oplens
