#include "core/tensor/tensor.h"

#include <absl/strings/numbers.h>

#include <numeric>

#include "core/ir/tensor_data.h"
#include "core/tensor/number_formats.h"

namespace oplens {
namespace {

constexpr unsigned kWidestTallied = 16;

absl::StatusOr<std::vector<double>> NumbersOf(const Model& model, ValueId value, const Interrupt& interrupt) {
  constexpr uint64_t kMostScales = 1 << 26;
  OPLENS_TRY(tensor, Tensor::Open(model, value, false, interrupt));
  if (tensor.count() > kMostScales)
    return absl::ResourceExhaustedError(absl::StrCat("it has more than ", kMostScales, " scales"));
  std::vector<double> numbers;
  for (const Tensor::Element& element : tensor.Slice(0, tensor.count())) numbers.push_back(element.number);
  return numbers;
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
  if (dequantize && model[value].quantization != kNoQuantization)
    OPLENS_RETURN_IF_ERROR(tensor.PrepareDequantizing(model[value]));
  return tensor;
}

absl::Status Tensor::PrepareDequantizing(const Value& value) {
  const Quantization& quantization = model_[value.quantization];
  const std::span<const Dim> dims = model_[model_[constant_.type].dims];
  bool fits = false;
  if (quantization.kind == QuantizationKind::kBlockwise) {
    OPLENS_TRY(scales, NumbersOf(model_, quantization.scale_tensor, interrupt_));
    scales_ = std::move(scales);
    if (quantization.zero_point_tensor != kNoValue) {
      OPLENS_TRY(points, NumbersOf(model_, quantization.zero_point_tensor, interrupt_));
      zero_points_ = std::move(points);
    }
    run_ = std::max(quantization.block_size, 1);
    fits = count_ % run_ == 0 && count_ / run_ == scales_.size();
  } else if (quantization.kind == QuantizationKind::kAffine) {
    scales_.assign(model_[quantization.scales].begin(), model_[quantization.scales].end());
    zero_points_.assign(model_[quantization.zero_points].begin(), model_[quantization.zero_points].end());
    // Older converters give a bias the axis of its filter.
    const size_t axis = dims.size() == 1 ? 0 : static_cast<size_t>(quantization.axis);
    fits = scales_.size() == 1 || (axis < dims.size() && dims[axis] == Dim::Number(std::ssize(scales_)));
    for (size_t i = axis + 1; fits && scales_.size() > 1 && i < dims.size(); ++i) run_ *= dims[i].number();
  } else {
    return absl::UnimplementedError("its kind of quantization is not decoded");
  }
  if (zero_points_.size() <= 1) zero_points_.resize(scales_.size(), zero_points_.empty() ? 0 : zero_points_[0]);
  if (!fits || zero_points_.size() != scales_.size())
    return absl::InvalidArgumentError("its scales do not fit its shape");
  const bool zero_is_zero = std::ranges::all_of(zero_points_, [](double point) { return point == 0; });
  if (scales_.size() > 1 && is_sparse() && !zero_is_zero) {
    return absl::UnimplementedError("sparse elements with several zero points are not decoded");
  }
  return absl::OkStatus();
}

double Tensor::Number(uint64_t bits, uint64_t position) const {
  const double stored = ToNumber(element_, bits);
  if (scales_.empty()) return stored;
  const size_t channel = scales_.size() == 1 ? 0 : position / run_ % scales_.size();
  return scales_[channel] * (stored - zero_points_[channel]);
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

uint64_t Tensor::Tally() {
  if (tally_.empty()) {
    // Two bytes are counted at a time, whatever the width, and taken apart afterwards.
    std::vector<uint64_t> pairs(1 << kWidestTallied);
    std::vector<uint64_t> tally(size_t{1} << bits_);
    const uint64_t per_pair = kWidestTallied / bits_;
    ForEachChunk(model_, constant_, scan_first_, std::min(scan_end_, most_stored()), interrupt_,
                 [&](const Chunk& chunk) {
                   const uint64_t whole = chunk.count / per_pair;
                   for (uint64_t i = 0; i < whole; ++i) {
                     uint16_t pair;
                     std::memcpy(&pair, &chunk.bytes[i * sizeof pair], sizeof pair);
                     ++pairs[pair];
                   }
                   for (uint64_t i = whole * per_pair; i < chunk.count; ++i) ++tally[BitsAt(chunk.bytes, bits_, i)];
                 });
    for (size_t pair = 0; pair < pairs.size(); ++pair) {
      for (unsigned shift = 0; shift < kWidestTallied; shift += bits_)
        tally[pair >> shift & (tally.size() - 1)] += pairs[pair];
    }
    tally_ = std::move(tally);
  }
  return std::accumulate(tally_.begin(), tally_.end(), uint64_t{0});
}

void Tensor::Scan(const Sink& sink) {
  constexpr uint64_t kWorthTallying = 1 << 14;
  uint64_t stored = 0;
  if (bits_ <= kWidestTallied && scales_.size() <= 1 && most_stored() >= kWorthTallying) {
    stored = scan_first_ + Tally();
    for (size_t bits = 0; bits < tally_.size(); ++bits) {
      if (tally_[bits] > 0) sink.repeated(Number(bits, 0), tally_[bits]);
    }
  } else {
    std::vector<double> numbers;
    stored = ForEachChunk(model_, constant_, scan_first_, std::min(scan_end_, most_stored()), interrupt_,
                          [&](const Chunk& chunk) {
                            if (element_ == ElementType::kFloat32 && scales_.empty()) {
                              return sink.floats({reinterpret_cast<const float*>(chunk.bytes.data()), chunk.count});
                            }
                            numbers.resize(chunk.count);
                            for (uint64_t i = 0; i < chunk.count; ++i)
                              numbers[i] = Number(BitsAt(chunk.bytes, bits_, i), Position(chunk.first + i));
                            sink.doubles(numbers);
                          });
  }
  if (stored < scan_end_) sink.repeated(Number(Filler(stored), 0), scan_end_ - stored);
}

std::vector<Tensor> Tensor::Split(uint32_t most) const {
  constexpr uint64_t kBytesWorthAThread = 1 << 20;
  const bool is_plain = constant_.encoding == Encoding::kRaw && !is_sparse() &&
                        DenseBytes(model_, constant_.type) == constant_.bytes.size;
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
  std::vector<string_view> names;
  for (const ValueId value : model.values()) {
    const bool is_constant = model[value].constant != kNoConstant;
    if (is_constant) names.push_back(model[model[value].name]);
    if (model[model[value].name] != name_or_address) continue;
    if (found == kNoValue || model[found].constant == kNoConstant) {
      found = value;
    } else if (is_constant && model[found].constant != model[value].constant) {
      return absl::InvalidArgumentError(
          absl::StrCat("several constants are named \"", name_or_address, "\"; give GRAPH:INDEX:INPUT instead"));
    }
  }
  if (found != kNoValue) return found;
  return absl::NotFoundError(absl::StrCat("no constant \"", name_or_address, "\"", DidYouMean(name_or_address, names)));
}

}  // namespace oplens
