#include "core/inference/infer_types.h"

#include "core/inference/input_shapes.h"
#include "core/inference/walker.h"
#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

// For a file that records every type, but writes an unknown rank as it does a scalar. The rules find the true scalars.
void ForgetScalarShapes(ModelBuilder& builder) {
  const Model& model = builder.model();
  for (const NodeId node : model.nodes(kMainGraph)) {
    for (const ValueId output : model.outputs(node)) {
      if (output == kNoValue || model.type(output).dims.count > 0) continue;
      builder[output].type = builder.TensorType(model.type(output).element);
    }
  }
}

// A runtime that is given the inputs' shapes starts with those that follow from them.
void UpdateInitialTypes(ModelBuilder& builder) {
  for (const ValueId id : builder.model().values()) {
    Value& value = builder[id];
    if (value.initial_type != kUnknownType && ElementCount(builder.model(), value.type))
      value.initial_type = value.type;
  }
}

}  // namespace

absl::Status InferTypes(ModelBuilder& builder, const InputShapes& input_shapes) {
  const Dialect& dialect = builder.model().dialect();
  if (builder.model().graph_count() == 0) return absl::OkStatus();  // Finishing the model reports that.
  return CatchStatus([&]() -> absl::Status {
    OPLENS_RETURN_IF_ERROR(inference::FixInputShapes(builder, input_shapes));
    const string_view when = dialect.TextSetting("infers_types");
    if (when == "always" || (when == "for_input_shapes" && !input_shapes.empty())) {
      if (dialect.Setting("scalars_may_be_unranked")) ForgetScalarShapes(builder);
      inference::Walker(builder).InferAll();
    }
    if (!input_shapes.empty()) UpdateInitialTypes(builder);
    return absl::OkStatus();
  });
}

}  // namespace oplens
