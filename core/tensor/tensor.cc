#include "core/tensor/tensor.h"

#include <absl/strings/numbers.h>

#include <numeric>

#include "core/ir/number_formats.h"
#include "core/tensor/sparse_positions.h"

namespace oplens {
namespace {

constexpr unsigned kWidestTallied = 16;

absl::StatusOr<std::vector<double>> ReadScales(const Model& model, ValueId value) {
  constexpr uint64_t kMostScales = 1 << 26;
  auto scales = ReadNumbers(model, value == kNoValue ? kNoConstant : model[value].constant, kMostScales);
  if (scales) return *std::move(scales);
  return absl::InvalidArgumentError(absl::StrCat("its scales cannot be read, or number more than ", kMostScales));
}

}  // namespace

Tensor::Tensor(const Model& model, const Constant& constant, Interrupt interrupt)
    : model_(model),
      constant_(constant),
      interrupt_(std::move(interrupt)),
      element_(model[constant.type].element),
      bits_(Info(element_).bits) {}

absl::StatusOr<Tensor> Tensor::Open(const Model& model, ValueId value, bool dequantize, Interrupt interrupt) {
  if (value == kNoValue || model[value].constant == kNoConstant)
    return absl::InvalidArgumentError("it is not a constant");
  Tensor tensor(model, model[model[value].constant], std::move(interrupt));
  if (!IsDecodable(tensor.element_)) {
    const string_view name = Info(tensor.element_).name;
    return absl::UnimplementedError(
        absl::StrCat("elements of type ", name.empty() ? "unknown" : name, " are not decoded"));
  }
  if (tensor.constant_.encoding == Encoding::kOpaque)
    return absl::UnimplementedError("its packing or compression is not decoded");
  const std::optional<uint64_t> count = ElementCount(model, tensor.constant_.type);
  if (!count) return absl::InvalidArgumentError("its shape is unknown, or too large");
  tensor.scan_end_ = tensor.count_ = *count;
  if (tensor.is_sparse()) tensor.positions_ = SparsePositions(model, tensor.constant_);
  if (dequantize && model[value].quantization != kNoQuantization) {
    OPLENS_TRY(scaling, tensor.ReadScaling(model[model[value].quantization]));
    tensor.scaling_ = std::make_shared<const Scaling>(std::move(scaling));
  }
  return tensor;
}

absl::StatusOr<Tensor::Scaling> Tensor::ReadScaling(const Quantization& quantization) const {
  const std::span<const Dim> dims = model_[model_[constant_.type].dims];
  Scaling scaling;
  auto& [scales, zero_points, run] = scaling;
  bool fits = false;
  if (quantization.kind == QuantizationKind::kBlockwise) {
    OPLENS_TRY(read, ReadScales(model_, quantization.scale_tensor));
    scales = std::move(read);
    if (quantization.zero_point_tensor != kNoValue) {
      OPLENS_TRY(points, ReadScales(model_, quantization.zero_point_tensor));
      zero_points = std::move(points);
    }
    run = std::max(quantization.block_size, 1);
    fits = count_ % run == 0 && count_ / run == scales.size();
  } else if (quantization.kind == QuantizationKind::kAffine) {
    scales.assign(model_[quantization.scales].begin(), model_[quantization.scales].end());
    zero_points.assign(model_[quantization.zero_points].begin(), model_[quantization.zero_points].end());
    // Older converters give a bias the axis of its filter.
    const size_t axis = dims.size() == 1 ? 0 : static_cast<size_t>(quantization.axis);
    fits = scales.size() == 1 || (axis < dims.size() && dims[axis] == Dim::Number(std::ssize(scales)));
    for (size_t i = axis + 1; fits && scales.size() > 1 && i < dims.size(); ++i) run *= dims[i].number();
    if (scales.size() == 1) run = UINT64_MAX;
  } else {
    return absl::UnimplementedError("its kind of quantization is not decoded");
  }
  if (zero_points.size() <= 1) zero_points.resize(scales.size(), zero_points.empty() ? 0 : zero_points[0]);
  if (!fits || zero_points.size() != scales.size())
    return absl::InvalidArgumentError("its scales do not fit its shape");
  const bool zero_is_zero = std::ranges::all_of(zero_points, [](double point) { return point == 0; });
  if (scales.size() > 1 && is_sparse() && !zero_is_zero) {
    return absl::UnimplementedError("sparse elements with several zero points are not decoded");
  }
  return scaling;
}

// A stretch at a time, over which the scale either stays or moves on with each element, so that the loops vectorise.
void Tensor::Scaling::Apply(std::span<double> numbers, uint64_t position) const {
  size_t channel = position / run % scales.size();
  for (uint64_t in_run = position % run; !numbers.empty(); in_run = 0) {
    const size_t count = std::min<uint64_t>(numbers.size(), run == 1 ? scales.size() - channel : run - in_run);
    if (run == 1) {
      for (size_t i = 0; i < count; ++i) numbers[i] = scales[channel + i] * (numbers[i] - zero_points[channel + i]);
      channel = 0;
    } else {
      const double scale = scales[channel], zero_point = zero_points[channel];
      for (double& number : numbers.first(count)) number = scale * (number - zero_point);
      if (++channel == scales.size()) channel = 0;
    }
    numbers = numbers.subspan(count);
  }
}

double Tensor::Number(uint64_t bits, uint64_t position) const {
  double number = ToNumber(element_, bits);
  if (scaling_) scaling_->Apply({&number, 1}, position);
  return number;
}

uint64_t Tensor::Filler(uint64_t stored) const {
  if (stored < most_stored() && !constant_.repeats_last)
    ThrowMalformed("it stores fewer elements than its shape needs");
  uint64_t last = 0;
  if (constant_.repeats_last && stored > 0) {
    ForEachChunk(model_, constant_, stored - 1, stored, interrupt_, [&](const Chunk& chunk) {
      if (chunk.count > 0) last = BitsAt(chunk.bytes, bits_, chunk.count - 1);
    });
  }
  return last;
}

std::vector<Tensor::Element> Tensor::Slice(uint64_t first, uint64_t most) const {
  std::vector<Element> elements(std::min(most, count_ - std::min(first, count_)));
  if (elements.empty()) return elements;
  const uint64_t end = is_sparse() ? most_stored() : first + elements.size();
  const uint64_t stored =
      ForEachChunk(model_, constant_, is_sparse() ? 0 : first, end, interrupt_, [&](const Chunk& chunk) {
        for (uint64_t i = 0; i < chunk.count; ++i) {
          const uint64_t at = Position(chunk.first + i) - first;
          if (at < elements.size()) elements[at].bits = BitsAt(chunk.bytes, bits_, i);
        }
      });
  const uint64_t filler = stored < end ? Filler(stored) : 0;
  for (uint64_t position = first; Element& element : elements) {
    if (stored < end && position >= stored) element.bits = filler;
    element.number = Number(element.bits, position++);
  }
  return elements;
}

// Two bytes are counted at a time, whatever the width, and taken apart afterwards.
std::vector<uint64_t> Tensor::CountBitPatterns() const {
  std::vector<uint64_t> pairs(1 << kWidestTallied);
  std::vector<uint64_t> tally(size_t{1} << bits_);
  const uint64_t per_pair = kWidestTallied / bits_;
  const auto count = [&](const Chunk& chunk) {
    const uint64_t whole = chunk.count / per_pair;
    const std::span<const char> bytes = chunk.bytes;
    for (uint64_t i = 0; i < whole; ++i) ++pairs[StoredAt<uint16_t>(bytes, i)];
    for (uint64_t i = whole * per_pair; i < chunk.count; ++i) ++tally[BitsAt(bytes, bits_, i)];
  };
  ForEachChunk(model_, constant_, scan_first_, std::min(scan_end_, most_stored()), interrupt_, count);
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    for (unsigned shift = 0; shift < kWidestTallied; shift += bits_)
      tally[pair >> shift & (tally.size() - 1)] += pairs[pair];
  }
  return tally;
}

uint64_t Tensor::ScanTally(const Sink& sink) {
  if (tally_.empty()) tally_ = CountBitPatterns();
  for (size_t bits = 0; bits < tally_.size(); ++bits) {
    if (tally_[bits] > 0) sink.repeated(Number(bits, 0), tally_[bits]);
  }
  return std::accumulate(tally_.begin(), tally_.end(), scan_first_);
}

uint64_t Tensor::ScanChunks(const Sink& sink) const {
  constexpr uint64_t kBatch = 2048;  // Stays in the first cache from decoding to counting.
  std::vector<double> numbers;
  const auto decode = [&](const Chunk& chunk) {
    if (element_ == ElementType::kFloat32 && !scaling_) {
      return sink.floats({reinterpret_cast<const float*>(chunk.bytes.data()), chunk.count});
    }
    for (uint64_t first = 0; first < chunk.count; first += kBatch) {
      numbers.resize(std::min(kBatch, chunk.count - first));
      ToNumbers(element_, chunk.bytes, first, numbers);
      if (scaling_ && is_sparse()) {
        for (uint64_t stored = chunk.first + first; double& number : numbers)
          scaling_->Apply({&number, 1}, positions_[stored++]);
      } else if (scaling_) {
        scaling_->Apply(numbers, chunk.first + first);
      }
      sink.doubles(numbers);
    }
  };
  return ForEachChunk(model_, constant_, scan_first_, std::min(scan_end_, most_stored()), interrupt_, decode);
}

void Tensor::Scan(const Sink& sink) {
  constexpr uint64_t kWorthTallying = 1 << 17;
  const bool has_one_scale = !scaling_ || scaling_->scales.size() == 1;
  const bool tallies = bits_ <= kWidestTallied && has_one_scale && most_stored() >= kWorthTallying;
  const uint64_t stored = tallies ? ScanTally(sink) : ScanChunks(sink);
  if (stored < scan_end_) sink.repeated(Number(Filler(stored), 0), scan_end_ - stored);
}

std::vector<Tensor> Tensor::Split(uint32_t most) const {
  constexpr uint64_t kBytesWorthAThread = 1 << 20;
  const bool is_plain = IsStoredPlainly(model_, constant_);
  const uint64_t count = is_plain ? std::clamp<uint64_t>(constant_.bytes.size / kBytesWorthAThread, 1, most) : 1;
  std::vector<Tensor> parts(count, *this);
  for (uint64_t i = 1; i < count; ++i) parts[i - 1].scan_end_ = parts[i].scan_first_ = count_ / count / 8 * 8 * i;
  return parts;
}

absl::StatusOr<ValueId> FindConstant(const Model& model, string_view name_or_address) {
  const size_t colon = name_or_address.rfind(':');
  if (uint32_t input = 0;
      std::ranges::count(name_or_address, ':') == 2 && absl::SimpleAtoi(name_or_address.substr(colon + 1), &input)) {
    const absl::StatusOr<NodeId> node = model.FindNode(name_or_address.substr(0, colon));
    if (node.ok() && input < model.inputs(*node).size() && model.inputs(*node)[input] != kNoValue)
      return model.inputs(*node)[input];
  }
  ValueId found = kNoValue;
  for (const ValueId value : model.values()) {
    const bool is_constant = model[value].constant != kNoConstant;
    if (model[model[value].name] != name_or_address) continue;
    if (found == kNoValue || model[found].constant == kNoConstant) {
      found = value;
    } else if (is_constant && model[found].constant != model[value].constant) {
      return absl::InvalidArgumentError(
          absl::StrCat("several constants are named \"", name_or_address, "\"; give GRAPH:INDEX:INPUT instead"));
    }
  }
  if (found != kNoValue) return found;
  std::vector<string_view> names;
  for (const ValueId value : model.values()) {
    if (model[value].constant != kNoConstant) names.push_back(model[model[value].name]);
  }
  return absl::NotFoundError(absl::StrCat("no constant \"", name_or_address, "\"", DidYouMean(name_or_address, names)));
}

}  // namespace oplens
