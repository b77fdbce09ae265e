#include "core/lineage/opaque_anchors.h"

#include <absl/container/flat_hash_set.h>

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"

namespace oplens::matching {
namespace {

bool IsComputedOrGiven(const Model& model, ValueId value) {
  return value != kNoValue && model[value].constant == kNoConstant &&
         (model[value].producer != kNoNode || model.topology().is_graph_input(value));
}

bool HaveLikeShapes(const Model& one, ValueId in_one, const Model& other, ValueId in_other) {
  const Type &first = one.type(in_one), &second = other.type(in_other);
  const auto may_be_equal = [](Dim a, Dim b) { return !a.is_number() || !b.is_number() || a == b; };
  return !first.has_rank || !second.has_rank || std::ranges::equal(one[first.dims], other[second.dims], may_be_equal);
}

// kNoValue for a name that several have.
absl::flat_hash_map<string_view, ValueId> MainValuesByName(const Model& model) {
  absl::flat_hash_map<string_view, ValueId> values;
  for (const ValueId value : model.values()) {
    if (model[value].graph != kMainGraph || model[value].name == kEmptyString || !IsComputedOrGiven(model, value))
      continue;
    if (const auto [entry, is_new] = values.try_emplace(model[model[value].name], value); !is_new)
      entry->second = kNoValue;
  }
  return values;
}

// The nodes from `results` back to `operands`. Absent if the way leads to another border.
std::optional<std::vector<NodeId>> NodesBetween(const Model& source, const absl::flat_hash_set<ValueId>& operands,
                                                std::span<const ValueId> results, const std::vector<bool>& is_border) {
  std::vector<NodeId> nodes;
  absl::flat_hash_set<NodeId> seen;
  const auto reach = [&](ValueId value) {
    if (const NodeId node = source[value].producer; node != kNoNode && seen.insert(node).second) nodes.push_back(node);
  };
  std::ranges::for_each(results, reach);
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const ValueId input : source.inputs(nodes[next])) {
      if (!IsComputedOrGiven(source, input) || operands.contains(input)) continue;
      if (is_border[Index(input)] && std::ranges::count(results, input) == 0) return std::nullopt;
      reach(input);
    }
  }
  return nodes;
}

// The constants that one node of the main graph reads, by their size.
using SoleWeights = absl::flat_hash_map<uint64_t, std::vector<std::pair<ConstantId, NodeId>>>;

SoleWeights SoleWeightsOf(const Model& model) {
  constexpr uint64_t kFewestBytes = 16;
  SoleWeights weights;
  for (const ValueId value : model.values()) {
    const ConstantId constant = model[value].constant;
    const std::span<const NodeId> readers = model.topology().consumers(value);
    if (constant == kNoConstant || readers.empty() || model[value].graph != kMainGraph) continue;
    if (const uint64_t size = model[constant].bytes.size; size >= kFewestBytes && size % sizeof(uint32_t) == 0) {
      weights[size].emplace_back(constant,
                                 readers.size() == 1 && model[readers[0]].graph == kMainGraph ? readers[0] : kNoNode);
    }
  }
  return weights;
}

// Equal for the same words in any order, since a backend lays filters out anew. Absent if they cannot be read, or if so
// few differ that any model might have them, as with a bias of zeros or a list of sizes.
std::optional<uint64_t> OrderlessHash(const Model& model, const Constant& constant, const Interrupt& interrupt) {
  constexpr uint64_t kChunkWords = 1 << 16, kOddMultiplier = 0x9e3779b97f4a7c15;
  constexpr size_t kFewestDistinct = 4;
  constexpr uint32_t kLargestSize = 1 << 20;
  std::vector<uint32_t> words;
  absl::flat_hash_set<uint32_t> distinct;
  uint64_t hash = constant.bytes.size;
  for (uint64_t offset = 0; offset < constant.bytes.size; offset += words.size() * sizeof(uint32_t)) {
    if (absl::Status status = interrupt(); !status.ok()) throw StatusError(std::move(status));
    words.resize(std::min(kChunkWords, (constant.bytes.size - offset) / sizeof(uint32_t)));
    if (!ReadStoredBytes(model, constant, offset,
                         {reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint32_t)})
             .ok()) {
      return std::nullopt;
    }
    for (const uint32_t word : words) {
      const uint64_t mixed = word * kOddMultiplier;
      hash += (mixed ^ mixed >> 32) * kOddMultiplier;
      if (distinct.size() < kFewestDistinct && word > kLargestSize) distinct.insert(word);
    }
  }
  return distinct.size() < kFewestDistinct ? std::nullopt : std::optional(hash);
}

// kNoNode for weights that several nodes read.
absl::flat_hash_map<uint64_t, NodeId> ReadersByHash(const Model& model, const SoleWeights& own,
                                                    const SoleWeights& others, const Interrupt& interrupt) {
  absl::flat_hash_map<uint64_t, NodeId> readers;
  for (const auto& [size, weights] : own) {
    if (!others.contains(size)) continue;
    for (const auto& [constant, reader] : weights) {
      const std::optional<uint64_t> hash = OrderlessHash(model, model[constant], interrupt);
      if (hash && !readers.try_emplace(*hash, reader).second) readers[*hash] = kNoNode;
    }
  }
  return readers;
}

// Whether most of the bytes of `made`'s constants are as many as those of a source constant, at some precision.
bool HaveLikeWeightSizes(const Model& source, const Model& made) {
  absl::flat_hash_set<uint64_t> sizes;
  for (const ConstantId id : IdRange<ConstantId>(0, source.constant_count())) {
    const uint64_t count = ElementCount(source, source[id].type).value_or(0);
    sizes.insert({count * 8, count * 4, count * 2, count, count / 2});
  }
  uint64_t like = 0, unlike = 0;
  for (const ConstantId id : IdRange<ConstantId>(0, made.constant_count())) {
    if (made[id].file != kInModel) (sizes.contains(made[id].bytes.size) ? like : unlike) += made[id].bytes.size;
  }
  return like >= unlike;
}

}  // namespace

std::vector<NodeLink> LinkByBorders(const Model& source, const Model& made) {
  const auto source_values = MainValuesByName(source);
  std::vector<ValueId> twins(made.value_count(), kNoValue);
  std::vector<bool> is_border(source.value_count());
  for (const auto& [name, value] : MainValuesByName(made)) {
    const auto twin = source_values.find(name);
    if (value == kNoValue || twin == source_values.end() || twin->second == kNoValue ||
        !HaveLikeShapes(made, value, source, twin->second))
      continue;
    twins[Index(value)] = twin->second;
    is_border[Index(twin->second)] = true;
  }
  for (const ValueId input : source[source[kMainGraph].inputs]) {
    if (input != kNoValue) is_border[Index(input)] = true;
  }
  std::vector<NodeLink> links;
  for (const NodeId node : made.nodes(kMainGraph)) {
    absl::flat_hash_set<ValueId> operands;
    std::vector<ValueId> results;
    for (const ValueId input : made.inputs(node)) {
      if (IsComputedOrGiven(made, input)) operands.insert(twins[Index(input)]);
    }
    for (const ValueId output : made.outputs(node)) {
      const ValueId twin = output == kNoValue ? kNoValue : twins[Index(output)];
      if (twin != kNoValue && source[twin].producer != kNoNode) results.push_back(twin);
    }
    const auto inside = operands.contains(kNoValue) ? std::nullopt : NodesBetween(source, operands, results, is_border);
    if (inside) {
      for (const NodeId held : *inside) links.push_back({node, held, Evidence::kName});
    }
  }
  return links;
}

std::vector<NodeLink> LinkByEqualWeights(const Model& source, const Model& made, const Interrupt& interrupt) {
  const SoleWeights olds = SoleWeightsOf(source), news = SoleWeightsOf(made);
  const auto old_readers = ReadersByHash(source, olds, news, interrupt);
  std::vector<NodeLink> links;
  for (const auto& [hash, reader] : ReadersByHash(made, news, olds, interrupt)) {
    const auto old_reader = old_readers.find(hash);
    if (reader != kNoNode && old_reader != old_readers.end() && old_reader->second != kNoNode) {
      links.push_back({reader, old_reader->second, Evidence::kWeights});
    }
  }
  std::ranges::sort(links, {}, [](const NodeLink& link) { return std::pair(link.source, link.made); });
  return links;
}

std::string WhyNotCompiledFrom(const Model& source, const Model& made, bool share_weights) {
  if (!source.dialect().IsOrExtends(made.dialect())) {
    return absl::StrCat("a compiled model is traced through the ", made.dialect().name(),
                        " model that its compiler read; add that as the last source");
  }
  const std::span<const ValueId> olds = source[source[kMainGraph].inputs], news = made[made[kMainGraph].inputs];
  if (olds.size() != news.size()) return absl::StrCat("it has ", news.size(), " inputs, and the source ", olds.size());
  for (size_t i = 0; i < olds.size(); ++i) {
    if (olds[i] == kNoValue || news[i] == kNoValue || HaveLikeShapes(source, olds[i], made, news[i])) continue;
    return absl::StrCat("its input ", i, " is ", TypeText(made, made[news[i]].type), ", and the source's ",
                        TypeText(source, source[olds[i]].type));
  }
  const std::span<const ValueId> old_outputs = source[source[kMainGraph].outputs];
  // A compiler may add outputs, for the state that the model updates.
  for (const ValueId old_output : old_outputs) {
    const auto is_like = [&](ValueId output) {
      return output != kNoValue && HaveLikeShapes(source, old_output, made, output);
    };
    if (share_weights || old_output == kNoValue || std::ranges::any_of(made[made[kMainGraph].outputs], is_like))
      continue;
    return absl::StrCat("it has no output of the type ", TypeText(source, source[old_output].type));
  }
  return share_weights || HaveLikeWeightSizes(source, made) ? ""
                                                            : "they have no tensor names, and no weights, in common";
}

}  // namespace oplens::matching
