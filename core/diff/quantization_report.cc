#include "core/diff/quantization_report.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/diff/conventions.h"
#include "core/diff/counterparts.h"
#include "core/diff/stored_weights.h"
#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/lineage/lineage.h"

namespace oplens {
namespace {

using matching::Family;

bool IsNarrow(ElementType element) { return Info(element).family != ElementFamily::kOther && Info(element).bits <= 16; }

bool IsWideFloat(ElementType element) { return element == ElementType::kFloat32 || element == ElementType::kFloat64; }

// Matrices and filters, rather than biases, shapes and scales.
bool IsWeightTensor(const Model& model, ValueId value) {
  const Type& type = model.type(value);
  const bool is_matrix = std::ranges::count_if(model[type.dims], [](Dim dim) { return dim != Dim::Number(1); }) >= 2;
  constexpr uint64_t kFewestWeights = 8;
  return model[value].constant != kNoConstant && (IsNarrow(type.element) || IsWideFloat(type.element)) &&
         (is_matrix || type.dims.count >= 2) && matching::ElementsIn(model, value) >= (is_matrix ? 0 : kFewestWeights);
}

bool IsQuantized(const Model& model) {
  const auto is_quantized = [&](ValueId value) {
    return model[value].quantization != kNoQuantization ||
           (model[value].constant != kNoConstant && IsNarrow(model.type(value).element) &&
            IsWeightTensor(model, value));
  };
  const auto dequantizes = [&](OpId op) { return model[model[op].name] == "DequantizeLinear"; };
  return std::ranges::any_of(model.values(), is_quantized) || std::ranges::any_of(model.ops(), dequantizes);
}

// The weights that a node reads, whether stored as they are or converted on the way.
std::vector<StoredWeights> WeightsOf(const Model& model, NodeId node) {
  std::vector<StoredWeights> found;
  const OpSchema* schema = model.op(node).schema;
  for (size_t i = 0; i < model.inputs(node).size(); ++i) {
    if (schema && i < schema->inputs.size() && NamesAScale(schema->inputs[i].name)) continue;
    const std::optional<StoredWeights> weights = StoredWeights::Of(model, node, i);
    if (!weights || !IsWeightTensor(model, weights->value)) continue;
    const auto belongs = [&](const StoredWeights& other) {
      return other.scales == weights->value || other.zero_points == weights->value;
    };
    if (std::ranges::none_of(found, belongs)) found.push_back(*weights);
  }
  return found;
}

class Reporter {
 public:
  Reporter(const Counterparts& counterparts, bool ignores_weights, const Interrupt& interrupt)
      : counterparts_(counterparts),
        source_(counterparts.old_model),
        model_(counterparts.new_model),
        flow_(counterparts.matcher.after.flow),
        ignores_weights_(ignores_weights),
        interrupt_(interrupt) {
    for (const ValueId value : source_.values()) {
      if (IsWeightTensor(source_, value)) by_name_.try_emplace(source_[source_[value].name], value);
    }
  }

  QuantizationReport Report() && {
    std::vector<matching::StepId> steps(flow_.steps().begin(), flow_.steps().end());
    std::erase_if(steps, [&](matching::StepId step) { return flow_[step].node == kNoNode; });
    std::ranges::sort(steps, {}, [&](matching::StepId step) { return flow_[step].node; });
    for (const matching::StepId step : steps) Add(step);
    std::ranges::stable_sort(report_.float_ops, std::greater<>(), &QuantizationReport::FloatOp::count);
    std::ranges::stable_sort(report_.float_weights, std::greater<>(), &QuantizationReport::FloatWeights::bytes);
    std::ranges::stable_sort(report_.quantized_weights, std::greater<>(),
                             [](const auto& weights) { return weights.error ? weights.error->relative : -1; });
    return std::move(report_);
  }

 private:
  void Add(matching::StepId step) {
    counterparts_.matcher.Poll();
    const NodeId node = flow_[step].node;
    const Family family = flow_.kind(step).family;
    if (family == Family::kConversion || family == Family::kIdentity || family == Family::kConstant) return;
    bool has_quantized_weights = false;
    for (const StoredWeights& weights : WeightsOf(model_, node)) {
      has_quantized_weights |= weights.is_quantized();
      if (!seen_.insert(weights.value).second) continue;
      const TypeId type = model_[weights.value].type;
      if (weights.is_quantized()) {
        report_.quantized_weights.push_back(Measure(node, weights));
      } else {
        report_.float_weights.push_back({node, type, DenseBytes(model_, type).value_or(0)});
      }
    }
    const bool computes = family != Family::kMovement && family != Family::kShape && family != Family::kInput &&
                          family != Family::kControlFlow && family != Family::kState;
    if (!computes || flow_[step].role != matching::Role::kData || OnlyScales(node)) return;
    const auto has_input = [&](auto is_of_type) {
      return std::ranges::any_of(flow_.operands(step), [&](const matching::Operand& operand) {
        const bool is_data = operand.from != matching::kNoStep && flow_[operand.from].role == matching::Role::kData;
        return is_data && is_of_type(model_.type(operand.value).element);
      });
    };
    if (has_input([](ElementType element) { return IsNarrow(element); }) || IsBetweenConversions(node)) {
      ++report_.quantized_count;
    } else if (has_quantized_weights) {
      ++report_.weights_only_count;
    } else if (has_input(IsWideFloat)) {
      ++report_.float_count;
      const auto [position, is_new] = float_ops_.try_emplace(model_[model_.op(node).name], report_.float_ops.size());
      if (is_new) report_.float_ops.push_back({node});
      ++report_.float_ops[position->second].count;
    }
  }

  bool Converts(NodeId node) const { return node != kNoNode && IsInClass(model_, node, "quantization"); }

  // The multiplications that dynamic quantization adds.
  bool OnlyScales(NodeId node) const {
    const auto is_scale = [&](ValueId value) {
      if (value == kNoValue || !Converts(model_[value].producer)) return false;
      return model_.outputs(model_[value].producer)[0] != value;
    };
    const auto is_product = [&](ValueId value) {
      const NodeId producer = value == kNoValue ? kNoNode : model_[value].producer;
      return producer != kNoNode && IsInClass(model_, producer, "elementwise") &&
             std::ranges::any_of(model_.inputs(producer), is_scale);
    };
    return IsInClass(model_, node, "elementwise") &&
           (std::ranges::any_of(model_.inputs(node), is_scale) || std::ranges::any_of(model_.inputs(node), is_product));
  }

  // In QDQ form, a node between DequantizeLinear and QuantizeLinear stands for a quantized one. Where tensors carry
  // their own scales, the same pattern is a float island.
  bool IsBetweenConversions(NodeId node) const {
    const auto has_scales = [&](NodeId other) { return Converts(other) && model_.inputs(other).size() > 1; };
    bool is_dequantized = false;
    for (const ValueId value : model_.inputs(node)) {
      if (value == kNoValue || !IsWideFloat(model_.type(value).element)) continue;
      if (model_[value].constant != kNoConstant && !IsWeightTensor(model_, value)) continue;
      if (!has_scales(model_[value].producer)) return false;
      is_dequantized = true;
    }
    const std::span<const ValueId> outputs = model_.outputs(node);
    if (!is_dequantized || outputs.empty() || outputs[0] == kNoValue) return false;
    const auto consumers = model_.topology().consumers(outputs[0]);
    return !consumers.empty() && std::ranges::all_of(consumers, has_scales);
  }

  QuantizationReport::QuantizedWeights Measure(NodeId node, const StoredWeights& weights) {
    QuantizationReport::QuantizedWeights result{node, std::string(Info(weights.element).name)};
    result.note = ignores_weights_ ? "weights are left out" : "no float weights were found to match";
    for (const ValueId source : ignores_weights_ ? std::vector<ValueId>() : FindSources(node, weights)) {
      const absl::StatusOr<QuantizationReport::Error> error =
          MeasureError(model_, weights, source_, source, WasNormalized(source), interrupt_);
      if (result.error && !(error.ok() && error->relative < result.error->relative)) continue;
      result.source = std::string(source_[source_[source].name]);
      result.note = std::string(error.status().message());
      if (error.ok()) result.error = *error;
      if (error.ok() && error->is_fitted) result.note = "after folding the normalization";
      if (error.ok() && error->exceeds_rounding) result.note = "more than rounding explains";
      constexpr double kPlainlyRight = 0.1;
      if (error.ok() && error->relative < kPlainlyRight) break;
    }
    return result;
  }

  // Whether a normalization followed the convolution that reads the float weights, and is gone. A quantizer folds it
  // in.
  bool WasNormalized(ValueId source) const {
    const Topology& topology = source_.topology();
    const auto is_folded = [&](NodeId node) {
      const NodeId kept = counterparts_.nodes.NewOf(node);
      return IsInClass(source_, node, "normalization") &&
             (kept == kNoNode || !IsInClass(model_, kept, "normalization"));
    };
    return std::ranges::any_of(topology.consumers(source), [&](NodeId node) {
      const std::span<const ValueId> results = source_.outputs(node);
      return IsInClass(source_, node, "convolution") && !results.empty() && results[0] != kNoValue &&
             std::ranges::any_of(topology.consumers(results[0]), is_folded);
    });
  }

  // The float constants that the weights may have been made from, the likeliest first: the one whose name theirs
  // extends, and those of the nodes that theirs came from.
  std::vector<ValueId> FindSources(NodeId node, const StoredWeights& weights) {
    constexpr size_t kMostSources = 8;
    const uint64_t count = weights.packed_columns > 0
                               ? static_cast<uint64_t>(weights.packed_rows) * weights.packed_columns
                               : matching::ElementsIn(model_, weights.value);
    std::vector<ValueId> sources;
    const auto add = [&](ValueId value) {
      const bool fits = matching::ElementsIn(source_, value) == count && sources.size() < kMostSources;
      if (fits && std::ranges::count(sources, value) == 0) sources.push_back(value);
    };
    const auto add_weights_of = [&](NodeId source) {
      if (source == kNoNode) return;
      for (const StoredWeights& stored : WeightsOf(source_, source)) add(stored.value);
    };
    const string_view name = model_[model_[weights.value].name];
    for (const string_view stem : {name.substr(0, name.rfind('_')), name}) {
      if (const auto named = by_name_.find(stem); named != by_name_.end() && !stem.empty()) add(named->second);
    }
    add_weights_of(counterparts_.nodes.OldOf(node));
    if (!lineage_) lineage_.emplace(Lineage::Trace(source_, model_, interrupt_));
    if (!lineage_->ok()) throw StatusError(lineage_->status());
    for (const Lineage::Link& link : (*lineage_)->SourcesOf(node)) add_weights_of(link.source);
    return sources;
  }

  const Counterparts& counterparts_;
  const Model &source_, &model_;
  const matching::Flow& flow_;
  const bool ignores_weights_;
  const Interrupt& interrupt_;
  absl::flat_hash_map<string_view, ValueId> by_name_;
  std::optional<absl::StatusOr<Lineage>> lineage_;
  absl::flat_hash_set<ValueId> seen_;
  absl::flat_hash_map<string_view, size_t> float_ops_;
  QuantizationReport report_;
};

}  // namespace

std::optional<QuantizationReport> ReportQuantization(const Counterparts& counterparts, bool ignores_weights,
                                                     const Interrupt& interrupt) {
  if (!IsQuantized(counterparts.new_model) || IsQuantized(counterparts.old_model)) return std::nullopt;
  return Reporter(counterparts, ignores_weights, interrupt).Report();
}

}  // namespace oplens
