#pragma once

#include "core/cost/cost.h"
#include "core/cost/run_shapes.h"
#include "oplens/v1/model.pb.h"
#include "server/handlers/call.h"

namespace oplens {

absl::StatusOr<std::shared_ptr<const std::vector<Fault>>> FaultsOf(const Call& call, const LoadedModel& loaded);

// A model at the input shapes that its costs are for. Every reply takes its costs from one, so they all agree. Its
// nodes are numbered as in the model that the call opened. Good until the call ends.
class CostedModel {
 public:
  // For a request with `input_shapes`, which `loaded` was opened with.
  template <typename Request>
  static absl::StatusOr<CostedModel> Open(const Call& call, const Request& request, const LoadedModel& loaded) {
    return request.input_shapes().empty() ? AtRunShapes(call, loaded)
                                          : CostedModel(loaded, std::make_shared<RunShapes>());
  }

  const Model& model() const { return shapes_->model ? *shapes_->model : loaded_->model(); }
  // The shapes that stand in for a dynamic batch, also as "image=1,48,48,3".
  const InputShapes& assumed() const { return shapes_->assumed; }
  std::string AssumedText() const;

  absl::StatusOr<std::shared_ptr<const ModelCost>> Totals(const Call& call) const;
  absl::StatusOr<std::shared_ptr<const NodeCosts>> ByNode(const Call& call) const;

 private:
  CostedModel(const LoadedModel& loaded, std::shared_ptr<const RunShapes> shapes)
      : loaded_(&loaded), shapes_(std::move(shapes)) {}
  static absl::StatusOr<CostedModel> AtRunShapes(const Call& call, const LoadedModel& loaded);

  const LoadedModel* loaded_;
  std::shared_ptr<const RunShapes> shapes_;
};

// For any message with the fields of a Cost for these two.
template <typename Message>
void DescribeFigures(Amount parameters, const Formula& macs, Message& out) {
  const auto least = static_cast<int64_t>(parameters.least());
  parameters.is_known() ? out.set_parameters(least) : out.set_parameters_at_least(least);
  if (const auto known = macs.amount().value()) return out.set_macs(static_cast<int64_t>(*known));
  if (const std::string text = macs.Text(); text != "0") {
    *(macs.is_known() ? out.mutable_macs_formula() : out.mutable_macs_at_least()) = ToUtf8(text);
  }
}

void Describe(const Cost& cost, v1::Cost& out);
void Describe(const Model& model, const CostGaps& gaps, v1::Cost& out);
void Describe(const Model& model, const RunCost& cost, v1::Cost& out);

}  // namespace oplens
