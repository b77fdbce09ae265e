#include "core/lineage/alignment_costs.h"

namespace oplens::matching {
namespace {

enum class ShapeMatch : uint8_t { kOtherSize, kSameSize, kPermuted, kSame };

// A size that is not a number equals any other such size.
ShapeMatch CompareShapes(const Model& old_model, ValueId old_value, const Model& new_model, ValueId new_value) {
  if (old_value == kNoValue || new_value == kNoValue) return ShapeMatch::kSameSize;
  const Type &old_type = old_model.type(old_value), &new_type = new_model.type(new_value);
  if (!old_type.has_rank || !new_type.has_rank) return ShapeMatch::kSameSize;
  const std::span<const Dim> was = old_model[old_type.dims], is = new_model[new_type.dims];
  const auto same = [](Dim one, Dim other) { return one.is_number() ? one == other : !other.is_number(); };
  if (std::ranges::equal(was, is, same)) return ShapeMatch::kSame;
  constexpr size_t kUsualRank = 8;
  if (was.size() <= kUsualRank && std::ranges::is_permutation(was, is)) return ShapeMatch::kPermuted;
  const uint64_t old_size = ElementsIn(old_model, old_value), new_size = ElementsIn(new_model, new_value);
  return old_size == 0 || new_size == 0 || old_size == new_size ? ShapeMatch::kSameSize : ShapeMatch::kOtherSize;
}

// Such as `x.to(torch.float32)` on floats, or a reshape to the shape that it has.
bool ChangesNothing(const Flow& flow, StepId step) {
  const OpKind& kind = flow.kind(step);
  if (kind.family == Family::kIdentity) return true;
  if (!kind.idles_on_same_type || flow.operands(step).empty() || flow[step].result == kNoValue) return false;
  const ValueId input = flow.operands(step)[0].value;
  const Model& model = flow.model();
  return input != kNoValue && model.type(input).has_rank && model[input].type == model[flow[step].result].type;
}

Cost AdapterCost(const Flow& old_flow, StepId old_step, const OpKind& kind, ShapeMatch shapes) {
  const OpKind& old_kind = old_flow.kind(old_step);
  // Converters put these around any op, to suit its kernel.
  constexpr Cost kWrapper = 4;
  if (ChangesNothing(old_flow, old_step)) return kind.wraps_any_op ? kWrapper + 1 : kFarFetched;
  if (old_kind.group == kind.group) {
    if (shapes == ShapeMatch::kSame) return 0;
    // Reshapes in a row are merged into the last, so one of another shape is more likely a piece of the next op.
    if (kind.wraps_any_op) return 3;
    return shapes == ShapeMatch::kOtherSize ? 2 : 1;
  }
  // A transpose becomes a reshape only as a whole, when it moves axes of size 1.
  if (old_kind.MayBecome(kind) && (!old_kind.wraps_any_op || shapes == ShapeMatch::kSame)) return 1;
  if (!old_kind.pieces) return kind.wraps_any_op ? 1 : 2;
  return kind.wraps_any_op ? kWrapper : kUnlikely;
}

Cost ComputingCost(const Flow& old_flow, StepId old_step, const Flow& new_flow, StepId new_step, ShapeMatch shapes) {
  const OpKind &old_kind = old_flow.kind(old_step), &kind = new_flow.kind(new_step);
  const Step &was = old_flow[old_step], &is = new_flow[new_step];
  if (ChangesNothing(old_flow, old_step)) return kImpossible;
  if (old_kind.group != kind.group) {
    if (old_kind.MayBecome(kind)) return 1;
    if (kind.is_anchor() && old_kind.is_adapter()) return kFarFetched;
    // A normalization may become any ops, so without this cost every unexplained step after it would be called a piece
    // of it.
    const bool never_multiplies = old_kind.family == Family::kNormalization || old_kind.family == Family::kActivation;
    if (kind.is_anchor() && never_multiplies) return 2 * kBrokenEdge;
    if (!old_kind.pieces) return kind.is_anchor() && !old_kind.is_anchor() ? 4 : 2;
    return kind.is_anchor() || old_kind.is_adapter() ? kFarFetched : kUnlikely;
  }
  Cost cost = (shapes == ShapeMatch::kOtherSize ? 2 : 0) + (was.data_operands == is.data_operands ? 0 : 2);
  if (!kind.is_anchor()) return cost + (old_kind.operation == kind.operation ? 0 : 1);
  const uint64_t old_weights = ElementsIn(old_flow.model(), was.weights),
                 weights = ElementsIn(new_flow.model(), is.weights);
  if (old_weights != 0 && weights != 0 && old_weights != weights && !kind.repacks_weights) cost += kUnlikely;
  return cost;
}

}  // namespace

Cost PieceCost(const Flow& old_flow, StepId old_step, const Flow& new_flow, StepId new_step) {
  const OpKind &old_kind = old_flow.kind(old_step), &kind = new_flow.kind(new_step);
  const ShapeMatch shapes =
      CompareShapes(old_flow.model(), old_flow[old_step].result, new_flow.model(), new_flow[new_step].result);
  if (old_flow[old_step].is_inlined) return kImpossible;
  if (old_kind.is_port() || kind.is_port()) {
    return old_kind.family != kind.family ? kImpossible : shapes == ShapeMatch::kOtherSize ? 4 : 0;
  }
  const Cost cost = kind.is_adapter() ? AdapterCost(old_flow, old_step, kind, shapes)
                                      : ComputingCost(old_flow, old_step, new_flow, new_step, shapes);
  // Any op may need sizes or constants that are computed on the side.
  if (new_flow[new_step].role != Role::kData) return std::min(cost, 3);
  return cost + (old_flow[old_step].role == Role::kData ? 0 : 2);
}

Cost EntryCost(const OpKind& old_kind, const OpKind& kind) {
  // A bias is added after the product, not before it.
  return old_kind.is_anchor() && old_kind.pieces && !kind.is_adapter() && !kind.is_anchor() ? 4 : 0;
}

Cost StayCost(const OpKind& old_kind, const OpKind& earlier, const OpKind& kind) {
  // A convolution does not become two in a row.
  const bool repeats =
      old_kind.pieces && !kind.is_adapter() && kind.group == old_kind.group && earlier.group == kind.group;
  return repeats ? kFarFetched : 0;
}

bool HaveSameShape(const Flow& old_flow, StepId old_step, const Flow& new_flow, StepId new_step) {
  return CompareShapes(old_flow.model(), old_flow[old_step].result, new_flow.model(), new_flow[new_step].result) ==
         ShapeMatch::kSame;
}

Cost SkipCost(const Flow& old_flow, StepId old_step) {
  const OpKind& kind = old_flow.kind(old_step);
  if (kind.is_port() || old_flow[old_step].is_inlined) return kImpossible;
  if (ChangesNothing(old_flow, old_step) || kind.family == Family::kConversion) return 0;
  if (kind.is_adapter()) return kind.wraps_any_op ? 1 : 2;
  if (kind.is_anchor()) return kUnlikely;
  return (kind.folds_into_producer || kind.fuses_as_activation) && old_flow[old_step].data_operands <= 1 ? 2 : 3;
}

}  // namespace oplens::matching
