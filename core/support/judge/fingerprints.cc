#include "core/support/judge/fingerprints.h"

#include <absl/types/span.h>

#include "core/base/hash_index.h"
#include "core/ir/topology.h"
#include "core/support/facts/fact.h"

namespace oplens {
namespace {

constexpr uint64_t Pack(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

uint32_t StorageBits(const Constant& constant) {
  return (constant.sparsity != kNoSparsity) | constant.is_appended << 1 | constant.is_in_side_file() << 2;
}

// Spells out all that goes into a node's fingerprint.
class FingerprintWriter {
 public:
  FingerprintWriter(const Model& model, std::span<const uint8_t> folds)
      : model_(model), topology_(model.topology()), folds_(folds) {}

  // Good until the next call. Flattened, since this is most of the time that judging takes.
  [[gnu::flatten]] std::span<const uint64_t> Write(NodeId id) {
    const Node& node = model_[id];
    words_.clear();
    has_quantization_ = false;
    words_.push_back(Pack(Index(node.op), (node.graph == kMainGraph) | model_.intermediates(id).empty() << 1 |
                                              model_.lacks_options(id) << 2));
    words_.push_back(Pack(node.inputs.count, node.outputs.count));
    for (const ValueId value : model_[node.inputs]) WriteOperand(value);
    for (const ValueId value : model_[node.outputs]) {
      WriteOperand(value);
      if (value != kNoValue) words_.push_back(std::min<size_t>(topology_.consumers(value).size(), kManyConsumers));
    }
    for (const Attribute& attribute : model_[node.attributes]) WriteAttribute(attribute);
    return words_;
  }
  bool has_quantization() const { return has_quantization_; }

 private:
  void WriteOperand(ValueId id) {
    if (id == kNoValue) return words_.push_back(UINT64_MAX);
    const Value& value = model_[id];
    const bool is_constant = value.constant != kNoConstant;
    const uint32_t storage = is_constant ? StorageBits(model_[value.constant]) : 0;
    const bool is_quantized = value.quantization != kNoQuantization;
    words_.push_back(Pack(Index(value.type), Index(value.initial_type)));
    words_.push_back(Pack(folds_.empty() ? 0 : folds_[Index(id)],
                          is_constant | value.is_variable << 1 | is_quantized << 2 | topology_.is_graph_input(id) << 3 |
                              topology_.is_graph_output(id) << 4 | storage << 5));
    if (!is_quantized) return;
    has_quantization_ = true;
    const Quantization& quantization = model_[value.quantization];
    words_.push_back(Pack(static_cast<uint32_t>(quantization.kind), Index(quantization.description)));
    words_.push_back(Pack(quantization.axis, quantization.block_size));
    words_.push_back(Pack(quantization.scales.count, quantization.zero_points.count));
  }

  void WriteAttribute(const Attribute& attribute) {
    const std::span<const Word> items = model_.items(attribute);
    words_.push_back(Pack(Index(attribute.name), static_cast<uint32_t>(attribute.kind) << 1 | attribute.is_list));
    if (attribute.is_list) words_.push_back(items.size());
    if (attribute.kind == AttributeKind::kGraph) return;
    for (const Word item : items) {
      words_.push_back(attribute.kind == AttributeKind::kTensor ? Index(model_[ConstantId(item)].type) : item);
    }
  }

  const Model& model_;
  const Topology& topology_;
  std::span<const uint8_t> folds_;
  std::vector<uint64_t> words_;
  bool has_quantization_ = false;
};

}  // namespace

Fingerprints::Fingerprints(const Model& model, std::span<const uint8_t> folds) {
  constexpr size_t kMostWords = 1 << 20;
  FingerprintWriter writer(model, folds);
  Pool<uint64_t> pool;
  std::vector<Slice<uint64_t>> known;
  HashIndex<uint32_t> index;
  std::vector<uint32_t> last_of_op(model.op_count(), kNone);  // Layers repeat, which spares most of the hashing.
  of_node.reserve(model.node_count());
  for (const NodeId node : model.nodes()) {
    const std::span<const uint64_t> words = writer.Write(node);
    const auto matches = [&](uint32_t other) { return std::ranges::equal(pool[known[other]], words); };
    const auto add = [&] {
      known.push_back(pool.AddAll(words));
      is_quantized.push_back(writer.has_quantization());
      samples.push_back(node);
      return known.size() - 1;
    };
    uint32_t& found = last_of_op[Index(model[node].op)];
    if (found == kNone || !matches(found)) {
      const uint32_t hash = index.Hash(absl::MakeConstSpan(words));
      found = pool.size() + words.size() > kMostWords ? index.Find(hash, matches).value_or(kNone)
                                                      : index.FindOrAdd(hash, matches, add);
      if (found == kNone) samples.push_back(node);
    }
    of_node.push_back(found);
  }
}

}  // namespace oplens
