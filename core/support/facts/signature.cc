#include "core/support/facts/signature.h"

namespace oplens {
namespace {

constexpr size_t kMostWords = 1 << 20;

constexpr uint64_t Pack(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

inline void Signatures::Add(uint64_t word) {
  words_.push_back(word);
  hash_ = (std::rotl(hash_, 23) ^ word) * 0x9E3779B97F4A7C15;
}

inline void Signatures::AddOperand(ValueId id, std::span<const uint8_t> folds) {
  if (id == kNoValue) return Add(UINT64_MAX);
  const Value& value = model_[id];
  const bool is_constant = value.constant != kNoConstant;
  const bool is_sparse = is_constant && model_[value.constant].sparsity != kNoSparsity;
  const bool is_quantized = value.quantization != kNoQuantization;
  Add(Pack(Index(value.type), Index(value.initial_type)));
  Add(Pack(folds.empty() ? 0 : folds[Index(id)],
           is_constant | is_sparse << 1 | value.is_variable << 2 | is_quantized << 3));
  if (!is_quantized) return;
  has_quantization_ = true;
  const Quantization& quantization = model_[value.quantization];
  Add(Pack(static_cast<uint32_t>(quantization.kind), Index(quantization.description)));
  Add(Pack(quantization.axis, quantization.block_size));
  Add(Pack(quantization.scales.count, quantization.zero_points.count));
}

inline void Signatures::AddAttribute(const Attribute& attribute) {
  const std::span<const Word> items = model_.items(attribute);
  Add(Pack(Index(attribute.name), static_cast<uint32_t>(attribute.kind) << 1 | attribute.is_list));
  if (attribute.is_list) Add(items.size());
  if (attribute.kind == AttributeKind::kGraph) return;
  for (const Word item : items) {
    Add(attribute.kind == AttributeKind::kTensor ? Index(model_[ConstantId(item)].type) : item);
  }
}

std::optional<uint32_t> Signatures::Of(NodeId id, std::span<const uint8_t> folds) {
  const Node& node = model_[id];
  words_.clear();
  hash_ = 0;
  has_quantization_ = false;
  Add(Index(node.op));
  Add(Pack(node.inputs.count, node.outputs.count));
  for (const ValueId value : model_[node.inputs]) AddOperand(value, folds);
  for (const ValueId value : model_[node.outputs]) AddOperand(value, folds);
  for (const Attribute& attribute : model_[node.attributes]) AddAttribute(attribute);

  const uint32_t hash = HashIndex<uint32_t>::Hash(hash_);
  const auto matches = [&](uint32_t known) { return std::ranges::equal(pool_[known_[known]], words_); };
  if (pool_.size() + words_.size() > kMostWords) return index_.Find(hash, matches);
  return index_.FindOrAdd(hash, matches, [&] {
    known_.push_back(pool_.AddAll(words_));
    return known_.size() - 1;
  });
}

}  // namespace oplens
