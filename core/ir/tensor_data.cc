#include "core/ir/tensor_data.h"

#include <protozero/varint.hpp>

#include "core/ir/number_formats.h"

namespace oplens {
namespace {

constexpr uint64_t kChunkBytes = 128 << 10;  // Stays in the cache between the read and the visit.

void Check(const absl::Status& status) {
  if (!status.ok()) throw StatusError(status);
}

// Each varint is one element, or one byte of elements narrower than that.
uint64_t ForEachVarintChunk(const Model& model, const Constant& constant, uint64_t end, const Interrupt& interrupt,
                            absl::FunctionRef<void(const Chunk&)> visit) {
  const unsigned bits = Info(model[constant.type].element).bits;
  std::string encoded;
  std::string packed;
  uint64_t next = 0;
  for (uint64_t offset = 0; offset < constant.bytes.size && next < end;) {
    Check(interrupt());
    encoded.resize(std::min(kChunkBytes, constant.bytes.size - offset));
    Check(ReadStoredBytes(model, constant, offset, encoded));
    const char* at = encoded.data();
    const char* const limit = at + encoded.size();
    const bool is_last = offset + encoded.size() == constant.bytes.size;
    packed.clear();
    try {
      while (limit - at >= (is_last ? 1 : protozero::max_varint_length)) {
        const uint64_t word = protozero::decode_varint(&at, limit);
        packed.append(reinterpret_cast<const char*>(&word), std::max(bits / 8, 1U));
      }
    } catch (const protozero::exception&) {
      ThrowMalformed("its elements are damaged");
    }
    offset += at - encoded.data();
    const uint64_t count = std::min(packed.size() * 8 / bits, end - next);
    visit({packed, next, count});
    next += count;
  }
  return next;
}

template <typename Element>
std::optional<std::vector<Element>> ReadElements(const Model& model, ConstantId id, uint64_t most,
                                                 Element (*decode)(ElementType, uint64_t bits)) {
  const Constant& constant = model[id];
  const ElementType type = model[constant.type].element;
  const std::optional<uint64_t> count = ElementCount(model, constant.type);
  if (!count || *count > most || !IsDecodable(type)) return std::nullopt;
  if (constant.sparsity != kNoSparsity || constant.encoding == Encoding::kOpaque) return std::nullopt;

  std::vector<Element> elements;
  elements.reserve(std::min(*count, constant.bytes.size));
  const auto append = [&](const Chunk& chunk) {
    for (uint64_t i = 0; i < chunk.count; ++i)
      elements.push_back(decode(type, BitsAt(chunk.bytes, Info(type).bits, i)));
  };
  try {
    ForEachChunk(model, constant, 0, *count, NeverInterrupt, append);
  } catch (const StatusError&) {
    return std::nullopt;
  }
  if (constant.repeats_last) elements.resize(*count, elements.empty() ? 0 : elements.back());
  if (elements.size() != *count) return std::nullopt;
  return elements;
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

bool IsStoredPlainly(const Model& model, const Constant& constant) {
  return constant.encoding == Encoding::kRaw && constant.sparsity == kNoSparsity &&
         DenseBytes(model, constant.type) == constant.bytes.size;
}

absl::Status ReadStoredBytes(const Model& model, const Constant& constant, uint64_t offset, std::span<char> out) {
  if (!ByteRange{offset, out.size()}.Within(constant.bytes.size)) {
    return absl::OutOfRangeError("the constant stores fewer bytes than its shape needs");
  }
  if (constant.file != kInModel) return model.files()->Read(constant.file, constant.bytes.offset + offset, out);
  std::ranges::copy(model.copied_bytes({constant.bytes.offset + offset, out.size()}), out.begin());
  return absl::OkStatus();
}

uint64_t ForEachChunk(const Model& model, const Constant& constant, uint64_t first, uint64_t end,
                      const Interrupt& interrupt, absl::FunctionRef<void(const Chunk&)> visit) {
  if (constant.encoding == Encoding::kVarints) return ForEachVarintChunk(model, constant, end, interrupt, visit);
  const unsigned bits = Info(model[constant.type].element).bits;
  end = std::min(end, std::min(constant.bytes.size, UINT64_MAX / 8) * 8 / bits);
  std::string bytes;
  for (uint64_t next = first / 8 * 8; next < end;) {  // Eight elements of any width end on a byte.
    Check(interrupt());
    const uint64_t count = std::min(kChunkBytes * 8 / bits, end - next);
    bytes.resize((count * bits + 7) / 8);
    Check(ReadStoredBytes(model, constant, next * bits / 8, bytes));
    visit({bytes, next, count});
    next += count;
  }
  return end;
}

std::optional<std::vector<int64_t>> ReadIntegers(const Model& model, ConstantId constant, uint64_t most) {
  if (constant == kNoConstant) return std::nullopt;
  const ElementType element = model[model[constant].type].element;
  if (!IsInteger(element) && element != ElementType::kBool) return std::nullopt;
  return ReadElements(model, constant, most, ToInteger);
}

std::optional<std::vector<double>> ReadNumbers(const Model& model, ConstantId constant, uint64_t most) {
  return constant == kNoConstant ? std::nullopt : ReadElements(model, constant, most, ToNumber);
}

}  // namespace oplens
