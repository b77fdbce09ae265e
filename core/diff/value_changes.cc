#include "core/diff/value_changes.h"

#include <algorithm>
#include <bit>

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

using Aspect = Change::Aspect;

std::string QuantizationOf(const Model& model, ValueId value) {
  return model[value].quantization == kNoQuantization ? "" : QuantizationText(model, model[model[value].quantization]);
}

bool AreQuantizedAlike(const Model& old_model, QuantizationId old_id, const Model& new_model, QuantizationId new_id) {
  if (old_id == kNoQuantization || new_id == kNoQuantization) return old_id == new_id;
  const Quantization &was = old_model[old_id], &is = new_model[new_id];
  const auto bits = [](float scale) { return std::bit_cast<uint32_t>(scale); };  // So that NaN equals itself.
  return was.kind == is.kind && was.block_size == is.block_size && was.axis == is.axis &&
         (was.scale_tensor == kNoValue) == (is.scale_tensor == kNoValue) &&
         (was.zero_point_tensor == kNoValue) == (is.zero_point_tensor == kNoValue) &&
         old_model[was.description] == new_model[is.description] &&
         std::ranges::equal(old_model[was.scales], new_model[is.scales], {}, bits, bits) &&
         std::ranges::equal(old_model[was.zero_points], new_model[is.zero_points]);
}

// Scalars, text, and short lists of indices.
bool IsSetting(const Model& model, TypeId type) {
  constexpr uint64_t kMostIndices = 64;
  const ElementType element = model[type].element;
  const bool is_index =
      element == ElementType::kInt32 || element == ElementType::kInt64 || element == ElementType::kBool;
  return element == ElementType::kString || model[type].dims.count == 0 ||
         (is_index && ElementCount(model, type).value_or(0) <= kMostIndices);
}

TypeId InitialType(const Value& value) { return value.initial_type == kUnknownType ? value.type : value.initial_type; }

}  // namespace

std::string OperandText(const Model& model, ValueId value) {
  if (value == kNoValue) return "";
  if (model[value].constant != kNoConstant) return absl::StrCat("constant ", TypeText(model, model[value].type));
  std::string name = absl::StrCat("\"", model[model[value].name], "\"");
  const NodeId producer = model[value].producer;
  if (producer == kNoNode) return name;
  const std::span<const ValueId> results = model.outputs(producer);
  const std::string which = absl::StrCat(" result ", std::ranges::find(results, value) - results.begin());
  return absl::StrCat(model.Address(producer), results.size() == 1 ? "" : which, " ", name);
}

ValueComparer::ValueComparer(Counterparts& counterparts, WeightComparer& weights, RemainderComparer& remainders,
                             Aspects ignored)
    : counterparts_(counterparts),
      weights_(weights),
      remainders_(remainders),
      old_flow_(counterparts.matcher.before.flow),
      new_flow_(counterparts.matcher.after.flow),
      old_model_(counterparts.old_model),
      new_model_(counterparts.new_model),
      ignores_weights_(ignored.Has(Aspect::kWeights)) {}

bool ValueComparer::CompareOperands(ValueId was, ValueId is, NameMaker subject, Changes& changes) {
  if (!counterparts_.AreSame(was, is)) {
    Change& change = changes.emplace_back(
        Change{Aspect::kInput, subject(), OperandText(old_model_, was), OperandText(new_model_, is)});
    if (change.old_value == change.new_value) change.note = "another value of the same name";
    return false;
  }
  if (is != kNoValue && (new_model_[is].constant != kNoConstant || counterparts_.IsStored(is))) {
    CompareWhole(was, is, subject, changes);
  }
  return true;
}

void ValueComparer::CompareWhole(ValueId was, ValueId is, NameMaker subject, Changes& changes) {
  CompareRecords(was, is, subject, changes);
  const ConstantId old_constant = old_model_[was].constant, new_constant = new_model_[is].constant;
  if ((old_constant == kNoConstant) != (new_constant == kNoConstant)) {
    changes.push_back({Aspect::kInput, subject(), OperandText(old_model_, was), OperandText(new_model_, is)});
  } else if (new_constant != kNoConstant) {
    // A quantized bias is a short list of int32 too.
    const bool is_trained = new_model_[is].quantization != kNoQuantization;
    if (is_trained && ignores_weights_) return;
    const size_t count = changes.size();
    CompareConstants(old_constant, new_constant, subject, changes);
    if (is_trained && changes.size() > count) changes.back().is_setting = false;
  }
}

void ValueComparer::CompareRecords(ValueId old_id, ValueId new_id, NameMaker subject, Changes& changes) {
  const Value &was = old_model_[old_id], &is = new_model_[new_id];
  const auto add = [&](string_view what, TypeId old_type, TypeId new_type) {
    changes.push_back(
        {Aspect::kType, absl::StrCat(subject(), what), TypeText(old_model_, old_type), TypeText(new_model_, new_type)});
  };
  if (!AreSame(was.type, is.type)) {
    add("", was.type, is.type);
  } else if ((InitialType(was) != was.type || InitialType(is) != is.type) &&
             !AreSame(InitialType(was), InitialType(is))) {
    add(" at the start", InitialType(was), InitialType(is));
  }
  if (was.is_variable != is.is_variable) {
    changes.push_back({Aspect::kType, subject(), was.is_variable ? "variable" : "", is.is_variable ? "variable" : ""});
  }
  if (was.quantization != kNoQuantization || is.quantization != kNoQuantization) {
    CompareQuantization(old_id, new_id, subject, changes);
  }
  remainders_.Compare(old_id, new_id, subject, changes);
}

void ValueComparer::CompareQuantization(ValueId was, ValueId is, NameMaker subject, Changes& changes) {
  const QuantizationId old_id = old_model_[was].quantization, new_id = new_model_[is].quantization;
  if (!AreQuantizedAlike(old_model_, old_id, new_model_, new_id)) {
    Change change{Aspect::kQuantization, subject(), QuantizationOf(old_model_, was), QuantizationOf(new_model_, is)};
    if (change.old_value == change.new_value) change.note = "some scales or zero points differ, or their axis";
    changes.push_back(std::move(change));
    return;
  }
  if (std::exchange(is_in_scales_, true)) return;  // Scales have no scales, and a file may claim a circle of them.
  for (const auto tensor : {&Quantization::scale_tensor, &Quantization::zero_point_tensor}) {
    const ValueId old_tensor = old_model_[old_id].*tensor, new_tensor = new_model_[new_id].*tensor;
    if (new_tensor == kNoValue) continue;
    CompareOperands(old_tensor, new_tensor, [&] { return subject() + "'s block quantization"; }, changes);
  }
  is_in_scales_ = false;
}

void ValueComparer::CompareConstants(ConstantId was, ConstantId is, NameMaker subject, Changes& changes) {
  const TypeId old_type = old_model_[was].type, new_type = new_model_[is].type;
  if (!AreSame(old_type, new_type)) {  // The type is the change, and is mostly the value's too.
    if (std::ranges::count(changes, Aspect::kType, &Change::aspect) > 0) return;
    return changes.push_back(
        {Aspect::kType, subject(), TypeText(old_model_, old_type), TypeText(new_model_, new_type)});
  }
  if (ignores_weights_ && !IsSetting(new_model_, new_type)) return;
  std::string difference = weights_.Compare(was, is);
  if (difference.empty()) return;
  changes.push_back({.aspect = Aspect::kWeights,
                     .subject = subject(),
                     .note = std::move(difference),
                     .is_setting = IsSetting(new_model_, new_type)});
}

}  // namespace oplens
