#include "server/handlers/costs.h"

#include <absl/strings/str_join.h>

#include "core/structure/labels.h"
#include "core/validation/validate.h"
#include "server/handlers/describe.h"

namespace oplens {
namespace {

void DescribeGaps(const Model& model, std::span<const CostGap> gaps, v1::Figure figure, v1::Cost& out) {
  for (const CostGap& gap : gaps) {
    v1::CostGap& described = *out.add_gaps();
    described.set_figure(figure);
    SetText(described.mutable_reason(), gap.reason);
    SetText(described.mutable_remedy(), gap.remedy);
    described.set_count(static_cast<int32_t>(gap.count));
    if (gap.node == kNoNode) continue;
    described.set_node(model.Address(gap.node));
    SetText(described.mutable_op(), model[model.op(gap.node).name]);
    SetText(described.mutable_name(), model[model[gap.node].name]);
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<const std::vector<Fault>>> FaultsOf(const Call& call, const LoadedModel& loaded) {
  return loaded.Derived<std::vector<Fault>>("", call.interrupt(),
                                            [&] { return Validate(loaded.model(), call.interrupt()); });
}

absl::StatusOr<CostedModel> CostedModel::AtRunShapes(const Call& call, const LoadedModel& loaded) {
  const auto make = [&]() -> absl::StatusOr<RunShapes> {
    if (!RunShapes::NeedsFaults(loaded.model())) return RunShapes::Of(loaded.model(), {}, call.interrupt());
    OPLENS_TRY(faults, FaultsOf(call, loaded));
    return RunShapes::Of(loaded.model(), *faults, call.interrupt());
  };
  OPLENS_TRY(shapes, loaded.Derived<RunShapes>("", call.interrupt(), make));
  return CostedModel(loaded, shapes);
}

std::string CostedModel::AssumedText() const {
  constexpr size_t kLongest = 160;
  const auto append = [](std::string* text, const auto& shape) {
    absl::StrAppend(text, shape.first, "=", absl::StrJoin(shape.second, ","));
  };
  return Abridge(ToUtf8(absl::StrJoin(assumed(), " ", append)), kLongest);
}

absl::StatusOr<std::shared_ptr<const ModelCost>> CostedModel::Totals(const Call& call) const {
  return loaded_->Derived<ModelCost>("", call.interrupt(), [&] { return ModelCost(model()); });
}

absl::StatusOr<std::shared_ptr<const NodeCosts>> CostedModel::ByNode(const Call& call) const {
  return loaded_->Derived<NodeCosts>("", call.interrupt(), [&] { return NodeCosts(model()); });
}

void Describe(const Cost& cost, v1::Cost& out) {
  DescribeFigures(cost.parameters, cost.macs, out);
  if (const auto known = cost.constant_bytes.value()) out.set_constant_bytes(static_cast<int64_t>(*known));
}

void Describe(const Model& model, const CostGaps& gaps, v1::Cost& out) {
  DescribeGaps(model, gaps.parameters, v1::FIGURE_PARAMETERS, out);
  DescribeGaps(model, gaps.macs, v1::FIGURE_MACS, out);
  DescribeGaps(model, gaps.activations, v1::FIGURE_ACTIVATIONS, out);
}

void Describe(const Model& model, const RunCost& cost, v1::Cost& out) {
  DescribeFigures(cost.parameters, cost.macs, out);
  const auto peak = static_cast<int64_t>(cost.peak_activation_bytes.least());
  cost.peak_activation_bytes.is_known() ? out.set_peak_activation_bytes(peak)
                                        : out.set_peak_activation_bytes_at_least(peak);
  Describe(model, cost.gaps, out);
}

}  // namespace oplens
