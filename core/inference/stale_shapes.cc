#include "core/inference/stale_shapes.h"

#include "core/ir/ir_text.h"

namespace oplens::inference {
namespace {

// The depth from which a stale record is believed.
constexpr uint32_t kBelieved = 2;
// The rounds of inference that loading a model takes at the least, and those that it takes with many optimisers.
constexpr uint32_t kFewRounds = 4;
constexpr uint32_t kManyRounds = 16;

bool IsInClass(const Op& op, string_view name) { return op.schema && op.schema->HasClass(name); }

}  // namespace

bool StaleShapes::Broadcast(TypeId a, TypeId b) const {
  const std::span<const Dim> first = types_.Dims(a), second = types_.Dims(b);
  const auto fit = [](Dim x, Dim y) {
    return x == y || !x.is_number() || !y.is_number() || x.number() == 1 || y.number() == 1;
  };
  const auto [left, right] = std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend(), fit);
  return left == first.rend() || right == second.rend();
}

bool StaleShapes::ComputesSizes(NodeId node) const {
  const std::span<const ValueId> inputs = model_.inputs(node);
  return std::ranges::any_of(inputs.subspan(std::min<size_t>(1, inputs.size())), [&](ValueId input) {
    if (input == kNoValue || model_[input].producer == kNoNode || model_[input].constant != kNoConstant) return false;
    return types_.Element(model_[input].type) == ElementType::kInt64;
  });
}

// Each round corrects one more record. So the nearer operand gets its true shape while the farther one is believed.
void StaleShapes::CheckClash(NodeId node, ValueId near, ValueId far) {
  const auto believed = beliefs_.find(far);
  if (near == kNoValue || believed == beliefs_.end() || believed->second.source != far) return;
  const auto own = beliefs_.find(near);
  const Belief nearer = own == beliefs_.end() ? Belief() : own->second;
  const bool is_seen = own == beliefs_.end() ? model_[near].producer == kNoNode || recorded_.contains(near)
                                             : nearer.source == near && nearer.is_correctable;
  if (!is_seen || believed->second.depth < nearer.depth + kBelieved || nearer.depth >= kManyRounds) return;
  // A record of another rank is dropped whole, which hurries the later ones.
  const auto [recorded, inferred] = stale_.at(far);
  if (types_.Dims(recorded).size() != types_.Dims(inferred).size() || Broadcast(model_[near].type, recorded)) return;
  Note(node, far, absl::StrCat("and meets ", TypeText(model_, model_[near].type)),
       nearer.depth < kFewRounds ? faults::kStaleShapeClash : faults::kLateShapeClash);
}

void StaleShapes::Visit(NodeId node) {
  Belief deepest;
  uint32_t least_depth = UINT32_MAX;
  const bool computes_sizes = ComputesSizes(node);
  bool is_correctable = !computes_sizes;
  for (const ValueId input : model_.inputs(node)) {
    const auto found = beliefs_.find(input);
    if (found == beliefs_.end()) continue;
    least_depth = std::min(least_depth, found->second.depth);
    is_correctable &= found->second.is_correctable;
    if (found->second.depth > deepest.depth) deepest = found->second;
  }
  const Op& op = model_.op(node);
  const bool is_nested = model_[model_[node].graph].kind == GraphKind::kNested;
  if (deepest.depth >= kBelieved) {
    if (const std::span<const ValueId> pair = model_.inputs(node);
        pair.size() == 2 && model_[node].graph == kMainGraph && IsInClass(op, "elementwise")) {
      CheckClash(node, pair[0], pair[1]);
      CheckClash(node, pair[1], pair[0]);
    }
    // At some time the nearer operand has its true shape, and the farther one still its recorded shape.
    const uint32_t lead = deepest.depth - least_depth;
    if (IsInClass(op, "elementwise") ? lead >= kBelieved && !deepest.broadcasts : lead > 0) {
      Note(node, deepest.source, "and meets a value that is corrected earlier");
    }
    if (IsInClass(op, "shape")) Note(node, deepest.source, "and its shape is read");
    if (is_nested) Note(node, deepest.source, "and a nested graph reads it");
  }
  for (const ValueId output : model_.outputs(node)) {
    if (const auto record = stale_.find(output); record != stale_.end()) {
      // A call stands for several nodes.
      const uint32_t depth = deepest.depth + (op.body != kNoGraph && deepest.depth > 0 ? kBelieved : 1);
      const auto [recorded, inferred] = record->second;
      beliefs_[output] = {depth, Broadcast(recorded, inferred), output, is_correctable};
      if (is_nested && depth >= kBelieved) Note(node, output, "inside a nested graph");
      if (computes_sizes) Note(node, output, "and its sizes are computed");
      if (depth >= kBelieved && types_.Dims(recorded).size() != types_.Dims(inferred).size()) {
        Note(node, output, "and so with another rank");
      }
    } else if (output != kNoValue && deepest.depth > 0 && !recorded_.contains(output)) {
      beliefs_[output] = deepest;  // Without a record of its own, it follows from those that are believed.
    }
  }
}

void StaleShapes::CheckSharedShapes() {
  absl::flat_hash_map<TypeId, ValueId> believed;  // The first value, by its recorded type.
  for (const ValueId value : model_.values()) {
    const auto belief = beliefs_.find(value);
    if (belief != beliefs_.end() && belief->second.source == value && belief->second.depth >= kBelieved) {
      believed.try_emplace(stale_.at(value).recorded, value);
    }
  }
  for (const ValueId value : model_.values()) {
    if (model_[value].producer == kNoNode || model_[value].constant != kNoConstant) continue;
    const auto own = stale_.find(value);
    const Record record = own == stale_.end() ? Record{model_[value].type, model_[value].type} : own->second;
    const auto other = believed.find(record.recorded);
    if (other == believed.end() || !types_.ShapesClash(record.inferred, stale_.at(other->second).inferred)) continue;
    Note(model_[other->second].producer, other->second, "like a value of another size");
  }
}

void StaleShapes::Note(NodeId node, ValueId value, string_view harm, const FaultKind& kind) {
  if (!noted_kinds_.insert(kind.name).second) return;
  findings_.Add(MakeFault(kind, node, value, Quoted(model_[model_[value].name]), " is wrongly recorded as ",
                          TypeText(model_, stale_.at(value).recorded), ", ", harm));
}

}  // namespace oplens::inference
