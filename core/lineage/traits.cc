#include "core/lineage/traits.h"

#include "core/ir/ir_text.h"
#include "core/summary/summary.h"

namespace oplens::matching {
namespace {

template <typename Make>
uint64_t Remembered(std::vector<uint64_t>& known, uint32_t size, uint32_t index, Make make) {
  if (known.empty()) known.resize(size);
  if (known[index] == 0) known[index] = make();
  return known[index];
}

}  // namespace

Traits::Traits(const Model& model, Calls calls) : Flow(model, calls), constants_(model) {}

uint64_t Traits::OpHash(StepId step) {
  const NodeId node = (*this)[step].node;
  if (node == kNoNode) return kind(step).operation;
  return Remembered(ops_, model().op_count(), Index(model()[node].op), [&] {
    // A function's name is often generated.
    const Op& op = model().op(node);
    return op.body != kNoGraph ? 1 : absl::HashOf(model()[op.domain], model()[op.name]);
  });
}

uint64_t Traits::TypeHash(TypeId type) {
  return Remembered(types_, model().type_count(), Index(type), [&] { return absl::HashOf(TypeText(model(), type)); });
}

uint64_t Traits::AttributeHash(const Attribute& attribute) {
  uint64_t hash = absl::HashOf(model()[attribute.name]);
  for (const Word word : model().items(attribute)) {
    switch (attribute.kind) {
      case AttributeKind::kString:
      case AttributeKind::kReference:
      case AttributeKind::kJson:
        hash = absl::HashOf(hash, model()[StringId(word)]);
        break;
      case AttributeKind::kType:
        hash = absl::HashOf(hash, TypeHash(TypeId(word)));
        break;
      case AttributeKind::kTensor:
        hash = absl::HashOf(hash, TypeHash(model()[ConstantId(word)].type));
        break;
      case AttributeKind::kGraph:
        break;
      default:
        hash = absl::HashOf(hash, word);
    }
  }
  return hash;
}

uint64_t Traits::NodeLabel(StepId step) {
  const NodeId node = (*this)[step].node;
  uint64_t options = 0;  // A sum, since their order means nothing.
  ForEachAttribute(model(), node, [&](const Attribute& attribute) { options += AttributeHash(attribute); });
  uint64_t hash = absl::HashOf(OpHash(step), options);
  for (const ValueId value : model().outputs(node)) {
    if (value != kNoValue) hash = absl::HashOf(hash, TypeHash(model()[value].type));
  }
  for (const Operand& operand : operands(step)) {
    if (operand.value == kNoValue) continue;
    const Value& value = model()[operand.value];
    hash = absl::HashOf(hash, value.constant == kNoConstant ? 0 : TypeHash(value.type));
  }
  return hash;
}

uint64_t Traits::Label(StepId step) {
  return Remembered(labels_, size(), Index(step), [&] {
    const ValueId port = (*this)[step].result;
    if ((*this)[step].node != kNoNode) return NodeLabel(step);
    return absl::HashOf(OpHash(step), TypeHash(port == kNoValue ? kUnknownType : model()[port].type));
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
  return absl::HashOf(constants_.Digest(model()[model()[value].constant], kSampleBytes));
}

uint64_t Traits::Fingerprint(StepId step) {
  constexpr uint64_t kMostBytes = 16 << 20;
  const ValueId weights = (*this)[step].weights;
  const ConstantId id = weights == kNoValue ? kNoConstant : model()[weights].constant;
  if (id == kNoConstant || !IsStoredPlainly(model(), model()[id]) || model()[id].bytes.size > kMostBytes) return 0;
  const auto [known, is_new] = fingerprints_.try_emplace(id);
  if (is_new) known->second = constants_.Digest(model()[id], kMostBytes);
  return known->second;
}

uint64_t Traits::Future(StepId step) {
  if (futures_.empty()) {
    futures_.resize(size());
    for (const StepId consumer : steps() | std::views::reverse) {
      const uint64_t after = absl::HashOf(Label(consumer), futures_[Index(consumer)]);
      for (uint32_t slot = 0; const Operand& operand : operands(consumer)) {
        if (operand.from < consumer) futures_[Index(operand.from)] += absl::HashOf(after, slot);
        ++slot;
      }
    }
  }
  return futures_[Index(step)];
}

}  // namespace oplens::matching
