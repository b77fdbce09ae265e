#include "core/lineage/weight_summary.h"

#include <cmath>

#include "core/lineage/flow.h"
#include "core/tensor/tensor.h"

namespace oplens::matching {
namespace {

// Absent for integers without a scale, and for floats too coarse to compare.
std::optional<double> RelativeRounding(ElementType element) {
  if (element == ElementType::kFloat32 || element == ElementType::kFloat64) return 1e-6;
  if (element == ElementType::kFloat16) return 5e-4;
  if (element == ElementType::kBfloat16) return 4e-3;
  return std::nullopt;
}

}  // namespace

WeightComparer::Summary WeightComparer::Summarize(const Model& model, ValueId weights) {
  const auto [known, is_new] = summaries_.try_emplace({&model, weights});
  const uint64_t count = ElementsIn(model, weights);
  if (!is_new || count == 0 || count > most_elements_ || model[weights].constant == kNoConstant) return known->second;
  const QuantizationId quantization = model[weights].quantization;
  const std::span<const float> scales =
      quantization == kNoQuantization ? std::span<const float>() : model[model[quantization].scales];
  const std::optional<double> rounding = RelativeRounding(model.type(weights).element);
  if (!rounding && scales.empty()) return {};

  Summary summary{.count = count, .is_quantized = !rounding};
  double least = INFINITY, most = -INFINITY;
  const auto add = [&](double number, uint64_t times) {
    const double total = number * static_cast<double>(times);
    summary.sum += total;
    summary.signed_squares += total * std::abs(number);
    summary.squares += total * number;
    least = std::min(least, number);
    most = std::max(most, number);
  };
  const auto add_all = [&](auto numbers) {
    for (const double number : numbers) add(number, 1);
  };
  const absl::Status read = CatchStatus([&]() -> absl::Status {
    OPLENS_TRY(tensor, Tensor::Open(model, weights, summary.is_quantized, NeverInterrupt));
    tensor.Scan({add_all, add_all, add});
    return absl::OkStatus();
  });
  if (!read.ok() || least >= most || !std::isfinite(summary.squares)) return {};
  // Rounding to a step leaves an error whose standard deviation is the step over the root of 12.
  summary.error = rounding ? *rounding * std::sqrt(summary.squares / static_cast<double>(count))
                           : std::ranges::max(scales) / std::sqrt(12.0);
  return known->second = summary;
}

Likeness WeightComparer::Compare(ValueId old_weights, ValueId new_weights) {
  const Summary was = Summarize(old_model_, old_weights);
  const Summary is = was.count == 0 ? Summary() : Summarize(new_model_, new_weights);
  if (is.count == 0) return Likeness::kUnknown;
  // Independent errors grow with the square root of their number. Five standard deviations are allowed.
  const double error = 5 * (was.error + is.error);
  const bool agree = was.count == is.count &&
                     std::abs(was.sum - is.sum) <= error * std::sqrt(static_cast<double>(is.count)) &&
                     std::abs(was.signed_squares - is.signed_squares) <= error * 2 * std::sqrt(was.squares);
  if (was.is_quantized || is.is_quantized) return agree ? Likeness::kClose : Likeness::kUnknown;
  return agree ? Likeness::kEqual : Likeness::kDifferent;
}

}  // namespace oplens::matching
