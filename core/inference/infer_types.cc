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

KnownValues ElementsFound(inference::Walker& walker) {
  const Model& model = walker.model();
  KnownValues values;
  for (const auto& [value, terms] : walker.facts().elements()) {
    const Value& record = model[value];
    if (record.constant != kNoConstant || record.producer == kNoNode || !walker.LastVisitHolds(record.graph)) continue;
    if (ElementCount(model, record.type) != terms.size()) continue;
    if (!std::ranges::all_of(terms, &inference::Term::is_number)) continue;
    KnownElements& elements = values[value];
    for (const inference::Term term : terms) {
      term.is_integer() ? elements.integers.push_back(term.integer()) : elements.reals.push_back(term.real());
    }
  }
  return values;
}

}  // namespace

absl::Status InferTypes(ModelBuilder& builder, const InputShapes& input_shapes) {
  const Dialect& dialect = builder.model().dialect();
  if (builder.model().graph_count() == 0) return absl::OkStatus();  // Finishing the model reports that.
  return CatchStatus([&]() -> absl::Status {
    OPLENS_RETURN_IF_ERROR(inference::FixInputShapes(builder, input_shapes));
    builder.metadata().has_given_shapes |= !input_shapes.empty();
    const string_view when = dialect.TextSetting("infers_types");
    if (when == "always" || (when == "for_input_shapes" && !input_shapes.empty())) {
      if (dialect.Setting("scalars_may_be_unranked")) ForgetScalarShapes(builder);
      inference::Walker walker(builder.model(), builder, inference::Purpose::kFillIn);
      walker.InferAll();
      if (when == "always") {  // Other dialects are checked when someone asks.
        for (Fault& fault : walker.findings().Take()) builder.NoteFault(std::move(fault));
      }
    }
    if (!input_shapes.empty()) UpdateInitialTypes(builder);
    return absl::OkStatus();
  });
}

KnownValues InferValues(ModelBuilder& builder) {
  const Model& model = builder.model();
  if (model.dialect().Setting("scalars_may_be_unranked")) ForgetScalarShapes(builder);
  inference::Walker walker(model, builder, inference::Purpose::kFillIn);
  walker.InferAll();
  UpdateInitialTypes(builder);
  return ElementsFound(walker);
}

KnownValues InferValuesOf(ModelBuilder& builder, const std::vector<bool>& nodes) {
  const Model& model = builder.model();
  const auto is_inner = [&](NodeId node) { return nodes[Index(node)] && model[node].graph != kMainGraph; };
  const bool has_types = model.dialect().TextSetting("infers_types") == "always";
  if (!has_types || std::ranges::any_of(model.nodes(), is_inner)) return InferValues(builder);
  inference::Walker walker(model, builder, inference::Purpose::kFillIn);
  walker.InferOnly(nodes);
  return ElementsFound(walker);
}

}  // namespace oplens
