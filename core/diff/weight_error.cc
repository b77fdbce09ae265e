#include <algorithm>
#include <cmath>

#include "core/diff/stored_weights.h"
#include "core/ir/number_formats.h"
#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

using Error = QuantizationReport::Error;

constexpr uint64_t kMostElements = uint64_t{1} << 28;  // The float weights are held in memory, one tensor at a time.

// Gives `visit` all elements of a dense constant in order, a batch at a time, read as `element`.
void ForEachBatch(const Model& model, ValueId value, ElementType element, const Interrupt& interrupt,
                  absl::FunctionRef<void(std::span<const double>)> visit) {
  if (value == kNoValue || model[value].constant == kNoConstant) ThrowMalformed("its scales are not constant");
  const Constant& constant = model[model[value].constant];
  const ElementType stored = model[constant.type].element;
  const uint64_t count = ElementCount(model, constant.type).value_or(UINT64_MAX);
  if (count > kMostElements) ThrowMalformed("it has more than ", kMostElements, " elements");
  if (!IsDecodable(stored) || constant.encoding == Encoding::kOpaque || constant.sparsity != kNoSparsity) {
    ThrowMalformed("it is sparse or packed in a way that is not decoded");
  }
  constexpr uint64_t kBatch = 2048;
  std::vector<double> numbers;
  const auto decode = [&](const Chunk& chunk) {
    const uint64_t size = chunk.count * Info(stored).bits / Info(element).bits;
    for (uint64_t first = 0; first < size; first += kBatch) {
      numbers.resize(std::min(kBatch, size - first));
      ToNumbers(element, chunk.bytes, first, numbers);
      visit(numbers);
    }
  };
  if (ForEachChunk(model, constant, 0, count, interrupt, decode) < count)
    ThrowMalformed("some elements are not stored");
}

std::vector<float> ReadFloats(const Model& model, ValueId value, const Interrupt& interrupt,
                              std::optional<ElementType> element = std::nullopt) {
  std::vector<float> floats;
  ForEachBatch(model, value, element.value_or(model.type(value).element), interrupt,
               [&](std::span<const double> numbers) { floats.insert(floats.end(), numbers.begin(), numbers.end()); });
  return floats;
}

// The weights as [outer, length, inner] around the quantized axis.
struct Scaling {
  std::vector<float> scales = {1}, zero_points = {0};
  uint64_t length = 1, inner = 1;
  uint64_t block_size = 0;  // If set, the scales are [outer, blocks, inner]; otherwise [length].

  uint64_t blocks() const { return (length + block_size - 1) / block_size; }
  uint64_t IndexAt(uint64_t position) const {
    if (scales.size() == 1) return 0;
    const uint64_t row = position / inner;
    if (block_size == 0) return row % length;
    return (row / length * blocks() + row % length / block_size) * inner + position % inner;
  }
};

// MatMulNBits packs its zero points too, with each row padded to a byte.
void FitPacked(const Model& model, const StoredWeights& weights, const Interrupt& interrupt, Scaling& scaling) {
  const unsigned bits = Info(weights.element).bits;
  if (weights.block_size <= 0 || weights.packed_rows <= 0) ThrowMalformed("its blocks do not fit its shape");
  scaling.block_size = weights.block_size;
  const uint64_t blocks = scaling.scales.size() / weights.packed_rows;
  scaling.length = blocks * scaling.block_size;
  if (scaling.length < static_cast<uint64_t>(weights.packed_columns)) ThrowMalformed("its blocks do not fit its shape");
  if (weights.zero_points == kNoValue) scaling.zero_points = {static_cast<float>(1U << (bits - 1))};
  if (weights.zero_points == kNoValue || !IsInteger(model.type(weights.zero_points).element)) return;
  const std::vector<float> padded = ReadFloats(model, weights.zero_points, interrupt, weights.element);
  const uint64_t row = padded.size() / weights.packed_rows;
  scaling.zero_points.clear();
  for (uint64_t i = 0; i < padded.size() && row > 0; ++i) {
    if (i % row < blocks) scaling.zero_points.push_back(padded[i]);
  }
}

void FitAxis(std::span<const Dim> dims, std::optional<int64_t> stated, Scaling& scaling) {
  const int64_t rank = std::ssize(dims);
  const int64_t axis = rank == 1 ? 0 : stated.value_or(rank) + (stated.value_or(0) < 0 ? rank : 0);
  if (axis < 0 || axis >= rank) ThrowMalformed("the axis of its scales is not known");
  scaling.length = dims[axis].number();
  for (const Dim dim : dims.subspan(axis + 1)) scaling.inner *= dim.number();
}

Scaling ReadScaling(const Model& model, StoredWeights weights, uint64_t count, const Interrupt& interrupt) {
  Scaling scaling;
  if (const QuantizationId id = model[weights.value].quantization; id != kNoQuantization) {
    const Quantization& own = model[id];
    if (own.kind == QuantizationKind::kOther) ThrowMalformed("its kind of quantization is not decoded");
    scaling.scales.assign(model[own.scales].begin(), model[own.scales].end());
    scaling.zero_points.assign(model[own.zero_points].begin(), model[own.zero_points].end());
    weights.scales = own.scale_tensor;
    weights.zero_points = own.zero_point_tensor;
    weights.block_size = own.block_size;
    weights.axis = own.kind == QuantizationKind::kBlockwise ? -1 : own.axis;
  } else if (weights.scales == kNoValue && Info(weights.element).family != ElementFamily::kFloat) {
    ThrowMalformed("its scales were not found");
  }
  if (weights.scales != kNoValue) scaling.scales = ReadFloats(model, weights.scales, interrupt);
  if (weights.zero_points != kNoValue) scaling.zero_points = ReadFloats(model, weights.zero_points, interrupt);
  if (weights.packed_columns > 0) {
    FitPacked(model, weights, interrupt, scaling);
  } else if (scaling.scales.size() > 1) {
    scaling.block_size = std::max<int64_t>(weights.block_size, 0);
    FitAxis(model[model[model[model[weights.value].constant].type].dims], weights.axis, scaling);
  }
  if (scaling.zero_points.size() <= 1) {
    scaling.zero_points.resize(scaling.scales.size(), scaling.zero_points.empty() ? 0 : scaling.zero_points[0]);
  }
  const bool fits =
      scaling.length > 0 && scaling.inner > 0 && scaling.zero_points.size() == scaling.scales.size() &&
      count % scaling.length == 0 &&
      (scaling.scales.size() == 1 ||
       scaling.scales.size() == (scaling.block_size == 0 ? scaling.length : count / scaling.length * scaling.blocks()));
  if (!fits) ThrowMalformed("its scales do not fit its shape");
  return scaling;
}

class ErrorMeter {
 public:
  ErrorMeter(const Model& model, const StoredWeights& weights, std::vector<float> floats, const Interrupt& interrupt)
      : model_(model), weights_(weights), floats_(std::move(floats)), interrupt_(interrupt) {
    const TypeId type = model[model[weights.value].constant].type;
    const bool is_packed = weights.packed_columns > 0;
    stored_ = is_packed ? weights.element : model[type].element;
    const uint64_t count = ElementCount(model, type).value_or(0) * Info(model[type].element).bits /
                           std::max<uint64_t>(Info(stored_).bits, 1);
    scaling_ = ReadScaling(model, weights, count, interrupt);
    const std::span<const Dim> dims = model[model[type].dims];
    columns_ = is_packed ? weights.packed_columns : dims.size() == 2 ? dims[1].number() : count;
    padded_columns_ = is_packed ? scaling_.length : columns_;
    if (columns_ == 0 || count % padded_columns_ != 0 || count / padded_columns_ * columns_ != floats_.size()) {
      ThrowMalformed("it has another number of elements");
    }
  }

  Error Measure(bool transposes) const {
    double errors = 0, norm = 0, largest = 0, steps = 0;
    ForEachElement(transposes, [&](uint64_t index, double number, double scale) {
      const double exact = floats_[index], error = number - exact;
      errors += error * error;
      norm += exact * exact;
      steps += scale * scale;
      largest = std::max(largest, std::abs(error));
    });
    const double relative = errors == 0 ? 0 : std::sqrt(errors / norm);
    if (!std::isfinite(relative)) ThrowMalformed("the float weights are all zero, or some are not finite");
    return {relative, largest, IsInteger(weights_.element) && errors > steps};
  }

  // By least squares, for each index of the first dimension.
  void FitChannels(uint64_t channels) {
    const uint64_t size = floats_.size() / channels;
    std::vector<double> products(channels), squares(channels);
    ForEachElement(false, [&](uint64_t index, double number, double) {
      const double exact = floats_[index];
      products[index / size] += number * exact;
      squares[index / size] += exact * exact;
    });
    for (uint64_t i = 0; i < floats_.size(); ++i) {
      if (squares[i / size] > 0) floats_[i] *= static_cast<float>(products[i / size] / squares[i / size]);
    }
  }

 private:
  // Gives `visit` each element's index among the floats, its dequantized number, and its scale.
  template <typename Visit>
  void ForEachElement(bool transposes, Visit visit) const {
    const int bits = Info(weights_.element).bits;
    const bool rounds = stored_ != weights_.element;  // The file has floats, which the graph quantizes.
    const double lowest = Info(weights_.element).family == ElementFamily::kSigned ? -std::ldexp(0.5, bits) : 0;
    const double highest = lowest + std::ldexp(1, bits) - 1;
    const uint64_t rows = floats_.size() / columns_;
    uint64_t position = 0, row = 0, column = 0;
    ForEachBatch(model_, weights_.value, stored_, interrupt_, [&](std::span<const double> numbers) {
      for (double number : numbers) {
        const uint64_t index = scaling_.IndexAt(position++);
        const double scale = scaling_.scales[index], zero_point = scaling_.zero_points[index];
        if (rounds) number = std::clamp(std::nearbyint(number / scale) + zero_point, lowest, highest);
        if (column < columns_)
          visit(transposes ? column * rows + row : row * columns_ + column, (number - zero_point) * scale, scale);
        if (++column < padded_columns_) continue;
        column = 0;
        ++row;
      }
    });
  }

  const Model& model_;
  const StoredWeights& weights_;
  std::vector<float> floats_;
  const Interrupt& interrupt_;
  ElementType stored_;
  Scaling scaling_;
  uint64_t columns_, padded_columns_;
};

}  // namespace

absl::StatusOr<Error> MeasureError(const Model& model, const StoredWeights& weights, const Model& float_model,
                                   ValueId source, bool was_rescaled, const Interrupt& interrupt) {
  const absl::StatusOr<Error> measured = CatchStatus([&]() -> absl::StatusOr<Error> {
    ErrorMeter meter(model, weights, ReadFloats(float_model, source, interrupt), interrupt);
    if (weights.packed_columns > 0) return meter.Measure(true);
    const std::span<const Dim> dims = model[model.type(weights.value).dims];
    const std::span<const Dim> float_dims = float_model[float_model.type(source).dims];
    if (was_rescaled && !dims.empty() && std::ranges::equal(dims, float_dims)) {
      if (const Error plain = meter.Measure(false); !plain.exceeds_rounding) return plain;
      meter.FitChannels(dims[0].number());
      Error fitted = meter.Measure(false);
      fitted.is_fitted = true;
      return fitted;
    }
    const bool may_be_transposed = dims.size() == 2 && std::ranges::equal(dims, float_dims | std::views::reverse);
    const auto is_long = [](Dim dim) { return dim != Dim::Number(1); };
    if (!may_be_transposed &&
        !std::ranges::equal(dims | std::views::filter(is_long), float_dims | std::views::filter(is_long))) {
      ThrowMalformed("the float weights have another layout");
    }
    if (!may_be_transposed || dims[0] != dims[1]) return meter.Measure(may_be_transposed);
    // A quantizer turns Gemm into MatMul, and a square matrix does not show it.
    constexpr double kPlainlyRight = 0.1;
    const Error direct = meter.Measure(false);
    return direct.relative < kPlainlyRight ? direct
                                           : std::ranges::min(direct, meter.Measure(true), {}, &Error::relative);
  });
  if (absl::Status status = interrupt(); !status.ok()) throw StatusError(std::move(status));
  return measured;
}

}  // namespace oplens
