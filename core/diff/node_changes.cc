#include "core/diff/node_changes.h"

#include <absl/strings/str_join.h>

#include <map>

#include "core/diff/pair_steps.h"
#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

using matching::kNoStep;
using Aspect = Change::Aspect;

// "filter", "values 2", or "input 3" for one that the catalog does not name.
std::string OperandName(const Model& model, NodeId node, Side side, size_t position) {
  size_t rest = position;
  for (const OperandGroup& group : GroupOperands(model, node, side)) {
    if (rest < group.values.size() && group.schema) {
      return group.schema->arity == Arity::kVariadic ? absl::StrCat(group.schema->name, " ", rest) : group.schema->name;
    }
    rest -= std::min(rest, group.values.size());
  }
  return absl::StrCat(side == Side::kInputs ? "input " : "output ", position);
}

std::string OperandText(const Model& model, ValueId value) {
  if (value == kNoValue) return "";
  if (model[value].constant != kNoConstant) return absl::StrCat("constant ", TypeText(model, model[value].type));
  const std::string name = absl::StrCat("\"", model[model[value].name], "\"");
  return model[value].producer == kNoNode ? name : absl::StrCat(model.Address(model[value].producer), " ", name);
}

std::string OpText(const Model& model, const Op& op) {
  return absl::StrCat(model[op.domain], op.domain == kEmptyString ? "" : ".", model[op.name]);
}

std::string QuantizationOf(const Model& model, ValueId value) {
  return model[value].quantization == kNoQuantization ? "" : QuantizationText(model, model[model[value].quantization]);
}

bool AreQuantizedAlike(const Model& old_model, QuantizationId old_id, const Model& new_model, QuantizationId new_id) {
  if (old_id == kNoQuantization || new_id == kNoQuantization) return old_id == new_id;
  const Quantization &was = old_model[old_id], &is = new_model[new_id];
  const auto bits = [](float scale) { return std::bit_cast<uint32_t>(scale); };  // So that NaN equals itself.
  return was.kind == is.kind && was.block_size == is.block_size && (was.axis == is.axis || is.scales.count == 1) &&
         old_model[was.description] == new_model[is.description] &&
         std::ranges::equal(old_model[was.scales], new_model[is.scales], {}, bits, bits) &&
         std::ranges::equal(old_model[was.zero_points], new_model[is.zero_points]);
}

template <typename T>
T At(std::span<const T> items, size_t position, T otherwise) {
  return position < items.size() ? items[position] : otherwise;
}

}  // namespace

NodeComparer::NodeComparer(matching::Matcher& matcher, const Pairing& pairing, WeightComparer& weights)
    : matcher_(matcher),
      old_flow_(matcher.before.flow),
      new_flow_(matcher.after.flow),
      old_model_(old_flow_.model()),
      new_model_(new_flow_.model()),
      weights_(weights),
      pairing_(pairing) {}

std::vector<Change> NodeComparer::Compare(matching::StepId new_step) {
  matcher_.Poll();
  new_step_ = new_step;
  old_step_ = matcher_.after.Partner(new_step);
  new_node_ = new_flow_[new_step_].node;
  old_node_ = old_flow_[old_step_].node;
  CompareOps();
  if (old_flow_.OpHash(old_step_) == new_flow_.OpHash(new_step_)) CompareOptions();
  for (size_t i = 0; i < std::max(old_model_.inputs(old_node_).size(), new_model_.inputs(new_node_).size()); ++i) {
    CompareInput(i);
  }
  CompareControlInputs();
  CompareOutputs();
  return std::exchange(changes_, {});
}

void NodeComparer::CompareOps() {
  const Op &was = old_model_.op(old_node_), &is = new_model_.op(new_node_);
  if (old_flow_.OpHash(old_step_) != new_flow_.OpHash(new_step_)) {
    changes_.push_back({Aspect::kOp, "op", OpText(old_model_, was), OpText(new_model_, is)});
  } else if (was.version != is.version && new_model_.metadata().opsets.empty()) {  // An opset is reported once.
    changes_.push_back({Aspect::kOp, "version", absl::StrCat(was.version), absl::StrCat(is.version)});
  }
}

void NodeComparer::CompareOptions() {
  const auto holds_tensor = [](const Attribute& attribute) { return attribute.kind == AttributeKind::kTensor; };
  if (old_flow_.Label(old_step_) == new_flow_.Label(new_step_) &&
      std::ranges::none_of(new_model_[new_model_[new_node_].attributes], holds_tensor)) {
    return;
  }
  std::map<string_view, std::pair<const Attribute*, const Attribute*>> by_name;
  ForEachAttribute(old_model_, old_node_, [&](const Attribute& was) { by_name[old_model_[was.name]].first = &was; });
  ForEachAttribute(new_model_, new_node_, [&](const Attribute& is) { by_name[new_model_[is.name]].second = &is; });
  for (const auto& [name, both] : by_name) {
    if (!matching::IsBookkeeping(name)) CompareOption(both.first, both.second);
  }
}

void NodeComparer::CompareOption(const Attribute* was, const Attribute* is) {
  const auto name = [&] { return std::string(is ? new_model_[is->name] : old_model_[was->name]); };
  if (!was || !is || was->kind != is->kind || old_flow_.AttributeHash(*was) != new_flow_.AttributeHash(*is)) {
    changes_.push_back({Aspect::kOption, name(), was ? AttributeText(old_model_, *was) : "",
                        is ? AttributeText(new_model_, *is) : ""});
    return;
  }
  if (is->kind != AttributeKind::kTensor) return;
  const std::span<const Word> olds = old_model_.items(*was), news = new_model_.items(*is);
  for (size_t i = 0; i < std::min(olds.size(), news.size()); ++i)
    CompareConstants(ConstantId(olds[i]), ConstantId(news[i]), name);
}

void NodeComparer::CompareInput(size_t position) {
  const ValueId was = At(old_model_.inputs(old_node_), position, kNoValue);
  const ValueId is = At(new_model_.inputs(new_node_), position, kNoValue);
  if (was == kNoValue && is == kNoValue) return;
  const auto name = [&] {
    return is == kNoValue ? OperandName(old_model_, old_node_, Side::kInputs, position)
                          : OperandName(new_model_, new_node_, Side::kInputs, position);
  };
  const bool was_constant = was != kNoValue && old_model_[was].constant != kNoConstant;
  const bool is_constant = is != kNoValue && new_model_[is].constant != kNoConstant;
  if (was == kNoValue || is == kNoValue || was_constant != is_constant ||
      matching::IsRewired(matcher_, new_step_, position)) {
    changes_.push_back({Aspect::kInput, name(), OperandText(old_model_, was), OperandText(new_model_, is)});
    return;
  }
  // What a node or a port yields is compared there.
  const bool is_state = old_flow_.operands(old_step_)[position].from == kNoStep &&
                        new_flow_.operands(new_step_)[position].from == kNoStep;
  if (is_constant || is_state) CompareValues(was, is, name);
  if (is_constant) CompareConstants(old_model_[was].constant, new_model_[is].constant, name);
}

void NodeComparer::CompareControlInputs() {
  // Those that both models have, as nodes of the new one.
  std::vector<NodeId> olds, news;
  for (const NodeId node : old_model_[old_model_[old_node_].control_inputs]) {
    if (pairing_.NewOf(node) != kNoNode) olds.push_back(pairing_.NewOf(node));
  }
  for (const NodeId node : new_model_[new_model_[new_node_].control_inputs]) {
    if (pairing_.OldOf(node) != kNoNode) news.push_back(node);
  }
  std::ranges::sort(olds);
  std::ranges::sort(news);
  if (olds == news) return;
  const auto name = [&](std::string* out, NodeId node) { absl::StrAppend(out, new_model_[new_model_[node].name]); };
  changes_.push_back(
      {Aspect::kInput, "control inputs", absl::StrJoin(olds, ", ", name), absl::StrJoin(news, ", ", name)});
}

void NodeComparer::CompareOutputs() {
  const std::span<const ValueId> olds = old_model_.outputs(old_node_), news = new_model_.outputs(new_node_);
  if (olds.size() != news.size()) {
    changes_.push_back({Aspect::kType, "outputs", absl::StrCat(olds.size()), absl::StrCat(news.size())});
  }
  for (size_t i = 0; i < std::min(olds.size(), news.size()); ++i) {
    if (olds[i] == kNoValue || news[i] == kNoValue) continue;
    CompareValues(olds[i], news[i], [&] { return news.size() == 1 ? "output" : absl::StrCat("output ", i); });
  }
}

void NodeComparer::CompareValues(ValueId old_id, ValueId new_id, Subject subject) {
  const Value &was = old_model_[old_id], &is = new_model_[new_id];
  if (old_flow_.TypeHash(was.type) != new_flow_.TypeHash(is.type)) {
    changes_.push_back({Aspect::kType, subject(), TypeText(old_model_, was.type), TypeText(new_model_, is.type)});
  }
  if (!AreQuantizedAlike(old_model_, was.quantization, new_model_, is.quantization)) {
    Change change{Aspect::kQuantization, subject(), QuantizationOf(old_model_, old_id),
                  QuantizationOf(new_model_, new_id)};
    if (change.old_value == change.new_value) change.note = "some scales or zero points differ";
    changes_.push_back(std::move(change));
    return;
  }
  if (is.quantization == kNoQuantization) return;
  for (const auto tensor : {&Quantization::scale_tensor, &Quantization::zero_point_tensor}) {
    const ValueId old_tensor = old_model_[was.quantization].*tensor, new_tensor = new_model_[is.quantization].*tensor;
    if (old_tensor == kNoValue || new_tensor == kNoValue) continue;
    CompareConstants(old_model_[old_tensor].constant, new_model_[new_tensor].constant,
                     [&] { return subject() + "'s block quantization"; });
  }
}

// Constants of different types are not compared: the type is the change.
void NodeComparer::CompareConstants(ConstantId was, ConstantId is, Subject subject) {
  if (was == kNoConstant || is == kNoConstant) return;
  if (old_flow_.TypeHash(old_model_[was].type) != new_flow_.TypeHash(new_model_[is].type)) return;
  std::string difference = weights_.Compare(was, is);
  if (!difference.empty())
    changes_.push_back({.aspect = Aspect::kWeights, .subject = subject(), .note = std::move(difference)});
}

}  // namespace oplens
