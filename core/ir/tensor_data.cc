#include "core/ir/tensor_data.h"

#include <cstring>
#include <protozero/varint.hpp>

namespace oplens {
namespace {

static_assert(std::endian::native == std::endian::little, "Every format that oplens reads is little-endian.");

// Each element's bits, in the low end of a word.
std::optional<std::vector<int64_t>> ReadBits(const Model& model, const Constant& constant, uint64_t most) {
  const std::optional<uint64_t> count = ElementCount(model, constant.type);
  const size_t width = Info(model[constant.type].element).bits / 8;
  if (!count || *count > most || width == 0 || constant.sparsity != kNoSparsity) return std::nullopt;
  if (constant.encoding == Encoding::kOpaque) return std::nullopt;

  const bool raw = constant.encoding == Encoding::kRaw;
  std::string bytes(std::min(constant.bytes.size, *count * (raw ? width : protozero::max_varint_length)), '\0');
  if (!ReadStoredBytes(model, constant, 0, bytes).ok()) return std::nullopt;
  std::vector<int64_t> words;
  words.reserve(*count);
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  if (raw) {
    for (; static_cast<size_t>(end - at) >= width; at += width) std::memcpy(&words.emplace_back(), at, width);
  } else {
    try {
      while (at != end && words.size() < *count) words.push_back(protozero::decode_varint(&at, end));
    } catch (const protozero::exception&) {
      return std::nullopt;
    }
  }
  if (constant.repeats_last) words.resize(*count, words.empty() ? 0 : words.back());
  if (words.size() != *count) return std::nullopt;
  return words;
}

}  // namespace

std::optional<uint64_t> ElementCount(const Model& model, TypeId type) {
  if (!model[type].has_rank) return std::nullopt;
  uint64_t count = 1;
  for (const Dim dim : model[model[type].dims]) {
    if (!dim.is_number() || __builtin_mul_overflow(count, dim.number(), &count)) return std::nullopt;
  }
  return count;
}

std::optional<uint64_t> DenseBytes(const Model& model, TypeId type) {
  const std::optional<uint64_t> count = ElementCount(model, type);
  uint64_t bits = Info(model[type].element).bits;
  if (!count || bits == 0 || __builtin_mul_overflow(*count, bits, &bits)) return std::nullopt;
  return bits / 8 + (bits % 8 != 0);
}

absl::Status ReadStoredBytes(const Model& model, const Constant& constant, uint64_t offset, std::span<char> out) {
  if (!ByteRange{offset, out.size()}.Within(constant.bytes.size)) {
    return absl::OutOfRangeError("the constant stores fewer bytes than its shape needs");
  }
  if (constant.file != kInModel) return model.files()->Read(constant.file, constant.bytes.offset + offset, out);
  std::ranges::copy(model.copied_bytes({constant.bytes.offset + offset, out.size()}), out.begin());
  return absl::OkStatus();
}

std::optional<std::vector<int64_t>> ReadIntegers(const Model& model, ConstantId constant, uint64_t most) {
  if (constant == kNoConstant) return std::nullopt;
  const ElementType element = model[model[constant].type].element;
  if (!IsInteger(element) && element != ElementType::kBool) return std::nullopt;
  std::optional<std::vector<int64_t>> words = ReadBits(model, model[constant], most);
  if (words && Info(element).family == ElementFamily::kSigned) {
    const int unused = 64 - Info(element).bits;
    for (int64_t& word : *words) word = word << unused >> unused;
  }
  return words;
}

std::optional<std::vector<double>> ReadNumbers(const Model& model, ConstantId constant, uint64_t most) {
  if (constant == kNoConstant) return std::nullopt;
  const ElementType element = model[model[constant].type].element;
  const bool is_float = element == ElementType::kFloat32 || element == ElementType::kFloat64;
  const auto words = is_float ? ReadBits(model, model[constant], most) : ReadIntegers(model, constant, most);
  if (!words) return std::nullopt;
  std::vector<double> numbers;
  for (const int64_t word : *words) {
    numbers.push_back(element == ElementType::kFloat32   ? std::bit_cast<float>(static_cast<uint32_t>(word))
                      : element == ElementType::kFloat64 ? ToDouble(word)
                      : element == ElementType::kUint64  ? static_cast<double>(static_cast<uint64_t>(word))
                                                         : static_cast<double>(word));
  }
  return numbers;
}

}  // namespace oplens
