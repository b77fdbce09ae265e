#include "core/lineage/traits.h"

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/summary/summary.h"

namespace oplens::matching {
namespace {

// `known` holds each hash plus one, so that a hash of 0 is remembered too.
template <typename Make>
uint64_t Remembered(std::vector<uint64_t>& known, uint32_t size, uint32_t index, Make make) {
  if (known.empty()) known.resize(size);
  if (known[index] == 0) known[index] = make() + 1;
  return known[index] - 1;
}

}  // namespace

bool AreIdentical(const Model& model, Slice<Attribute> one, Slice<Attribute> other) {
  if (one.count != other.count) return false;
  for (uint32_t i = 0; one.first != other.first && i < one.count; ++i) {
    const Attribute &a = model[one][i], &b = model[other][i];
    if (a.name != b.name || a.kind != b.kind || a.is_list != b.is_list || a.word != b.word) return false;
  }
  return true;
}

Traits::Traits(const Model& model, Calls calls)
    : Flow(model, calls), constants_(model), latest_options_(model.op_count()) {}

uint64_t Traits::OpHash(StepId step) {
  const NodeId node = (*this)[step].node;
  if (node == kNoNode) return kind(step).operation;
  return Remembered(ops_, model().op_count(), Index(model()[node].op), [&] {
    // A function's name is often generated.
    const Op& op = model().op(node);
    return op.body != kNoGraph ? 1 : StableHash(model()[op.domain], model()[op.name]);
  });
}

uint64_t Traits::TypeHash(TypeId type) {
  return Remembered(types_, model().type_count(), Index(type), [&] { return StableHash(TypeText(model(), type)); });
}

uint64_t Traits::AttributeHash(const Attribute& attribute) {
  uint64_t hash = StableHash(model()[attribute.name]);
  for (const Word word : model().items(attribute)) {
    switch (attribute.kind) {
      case AttributeKind::kString:
      case AttributeKind::kReference:
      case AttributeKind::kJson:
        hash = StableHash(hash, model()[StringId(word)]);
        break;
      case AttributeKind::kType:
        hash = StableHash(hash, TypeHash(TypeId(word)));
        break;
      case AttributeKind::kTensor:
        hash = StableHash(hash, TypeHash(model()[ConstantId(word)].type));
        break;
      case AttributeKind::kGraph:
        break;
      default:
        hash = StableHash(hash, word);
    }
  }
  return hash;
}

// A node often has the attributes of the previous one of its op.
uint64_t Traits::OptionsHash(NodeId node) {
  const Slice<Attribute> attributes = model()[node].attributes;
  std::optional<Options>& latest = latest_options_[Index(model()[node].op)];
  if (latest && AreIdentical(model(), latest->attributes, attributes)) return latest->hash;
  uint64_t sum = 0;  // Since their order means nothing.
  ForEachAttribute(model(), node, [&](const Attribute& attribute) {
    if (!IsBookkeeping(model()[attribute.name])) sum += AttributeHash(attribute);
  });
  latest = {attributes, sum};
  return sum;
}

uint64_t Traits::NodeLabel(StepId step) {
  const NodeId node = (*this)[step].node;
  uint64_t hash = StableHash(OpHash(step), OptionsHash(node));
  for (const ValueId value : model().outputs(node)) {
    if (value != kNoValue) hash = StableHash(hash, TypeHash(model()[value].type));
  }
  for (const Operand& operand : operands(step)) {
    if (operand.value == kNoValue) continue;
    const Value& value = model()[operand.value];
    hash = StableHash(hash, value.constant == kNoConstant ? 0 : TypeHash(value.type));
  }
  return hash;
}

uint64_t Traits::Label(StepId step) {
  return Remembered(labels_, size(), Index(step), [&] {
    const ValueId port = (*this)[step].result;
    if ((*this)[step].node != kNoNode) return NodeLabel(step);
    return StableHash(OpHash(step), TypeHash(port == kNoValue ? kUnknownType : model()[port].type));
  });
}

uint64_t Traits::Sample(StepId step) {
  return Remembered(samples_, size(), Index(step), [&] {
    const ValueId weights = (*this)[step].weights;
    uint64_t sum = Sample(weights) + Sample((*this)[step].result);
    for (const Operand& operand : operands(step)) {
      if (operand.value != weights) sum += Sample(operand.value);
    }
    return sum;
  });
}

uint64_t Traits::Sample(ValueId value) {
  constexpr uint64_t kSampleBytes = 128;
  if (value == kNoValue || model()[value].constant == kNoConstant) return 0;
  return StableHash(constants_.Digest(model()[model()[value].constant], kSampleBytes));
}

uint64_t Traits::Fingerprint(StepId step) {
  constexpr uint64_t kMostBytes = 16 << 20;
  const ValueId weights = (*this)[step].weights;
  const ConstantId id = weights == kNoValue ? kNoConstant : model()[weights].constant;
  if (id == kNoConstant || !IsStoredPlainly(model(), model()[id]) || model()[id].bytes.size > kMostBytes) return 0;
  const auto [known, is_new] = fingerprints_.try_emplace(id);
  if (!is_new) return known->second;
  const Constant& constant = model()[id];
  const uint64_t width = DigestWidth(model(), constant), digest = constants_.Digest(constant, kMostBytes);
  const bool is_uniform = digest == constants_.Digest(constant, width) * (constant.bytes.size / width);
  return known->second = is_uniform ? 0 : digest;
}

uint64_t Traits::Future(StepId step) {
  if (futures_.empty()) {
    futures_.resize(size());
    for (const StepId consumer : steps() | std::views::reverse) {
      const uint64_t after = StableHash(Label(consumer), futures_[Index(consumer)]);
      for (uint32_t slot = 0; const Operand& operand : operands(consumer)) {
        if (operand.from < consumer) futures_[Index(operand.from)] += StableHash(after, slot);
        ++slot;
      }
    }
  }
  return futures_[Index(step)];
}

}  // namespace oplens::matching
