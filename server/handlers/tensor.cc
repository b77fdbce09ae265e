#include "core/tensor/statistics.h"
#include "oplens/v1/tensor.pb.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"

namespace oplens::handlers {
namespace {

constexpr int32_t kUsualValues = 16;
constexpr int32_t kMostValues = 100'000;
constexpr int32_t kUsualBins = 20;
constexpr int32_t kMostBins = 1024;

void DescribeStatistics(const Statistics& statistics, v1::TensorStatistics& out) {
  out.set_zero_count(static_cast<int64_t>(statistics.zeros));
  out.set_nan_count(static_cast<int64_t>(statistics.nans));
  out.set_infinity_count(static_cast<int64_t>(statistics.infinities));
  if (statistics.finite == 0) return;
  out.set_min(statistics.min);
  out.set_max(statistics.max);
  out.set_mean(statistics.mean);
  out.mutable_histogram()->Add(statistics.histogram.begin(), statistics.histogram.end());
}

absl::Status DescribeElements(const Call& call, const Model& model, ValueId value, const v1::GetTensorRequest& request,
                              v1::GetTensorResponse& reply) {
  OPLENS_TRY(tensor, Tensor::Open(model, value, request.dequantize(), call.interrupt()));
  reply.set_element_count(static_cast<int64_t>(tensor.count()));
  reply.set_dequantized(request.dequantize() && model[value].quantization != kNoQuantization);
  const ElementType type = model[model[model[value].constant].type].element;
  for (const Tensor::Element& element :
       tensor.Slice(request.first(), request.has_count() ? request.count() : kUsualValues)) {
    reply.add_values(element.number);
    if (reply.dequantized()) continue;
    if (type == ElementType::kInt64) reply.add_exact_values(absl::StrCat(static_cast<int64_t>(element.bits)));
    if (type == ElementType::kUint64) reply.add_exact_values(absl::StrCat(element.bits));
  }
  if (!request.omit_statistics()) {
    DescribeStatistics(Statistics(tensor, request.bins() ? request.bins() : kUsualBins), *reply.mutable_statistics());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status GetTensor(Call& call, const v1::GetTensorRequest& request, v1::GetTensorResponse& reply) {
  if (request.first() < 0 || request.count() < 0 || request.count() > kMostValues) {
    return absl::InvalidArgumentError(absl::StrCat("ask for 0 to ", kMostValues, " values, from position 0 or later"));
  }
  if (request.bins() < 0 || request.bins() > kMostBins) {
    return absl::InvalidArgumentError(absl::StrCat("ask for 1 to ", kMostBins, " bins"));
  }
  OPLENS_RETURN_IF_ERROR(call.CheckMayReadWeights("a constant's values are weights"));
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  OPLENS_TRY(value, FindConstant(model, request.tensor()));
  Describe(model, value, Detail::kInList, *reply.mutable_tensor());
  const absl::Status status = CatchStatus([&] { return DescribeElements(call, model, value, request, reply); });
  if (absl::IsUnimplemented(status)) SetText(reply.mutable_undecoded(), status.message());
  FitInReply(reply);
  return absl::IsUnimplemented(status) ? absl::OkStatus() : About(absl::StrCat("\"", request.tensor(), "\""), status);
}

}  // namespace oplens::handlers
