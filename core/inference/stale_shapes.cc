#include "core/inference/stale_shapes.h"

#include "core/ir/ir_text.h"

namespace oplens::inference {
namespace {

// The depth from which a stale record is believed.
constexpr uint32_t kBelieved = 2;

bool IsInClass(const Op& op, string_view name) { return op.schema && op.schema->HasClass(name); }

}  // namespace

bool StaleShapes::Broadcasts(const Record& record) const {
  const std::span<const Dim> stated = model_[model_[record.recorded].dims];
  const std::span<const Dim> actual = model_[model_[record.inferred].dims];
  const auto fit = [](Dim a, Dim b) {
    return a == b || !a.is_number() || !b.is_number() || a.number() == 1 || b.number() == 1;
  };
  const auto [left, right] = std::mismatch(stated.rbegin(), stated.rend(), actual.rbegin(), actual.rend(), fit);
  return left == stated.rend() || right == actual.rend();
}

void StaleShapes::Visit(NodeId node) {
  Belief deepest;
  uint32_t least_depth = UINT32_MAX;
  for (const ValueId input : model_.inputs(node)) {
    const auto found = beliefs_.find(input);
    if (found == beliefs_.end()) continue;
    least_depth = std::min(least_depth, found->second.depth);
    if (found->second.depth > deepest.depth) deepest = found->second;
  }
  const Op& op = model_.op(node);
  const bool is_nested = model_[model_[node].graph].kind == GraphKind::kNested;
  if (deepest.depth >= kBelieved) {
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
      beliefs_[output] = {depth, Broadcasts(record->second), output};
      if (is_nested && depth >= kBelieved) Note(node, output, "inside a nested graph");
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

void StaleShapes::Note(NodeId node, ValueId value, string_view harm) {
  if (std::exchange(is_noted_, true)) return;
  findings_.Add(MakeFault(faults::kStaleShapeRun, node, value, Quoted(model_[model_[value].name]),
                          " is wrongly recorded as ", TypeText(model_, stale_.at(value).recorded), ", ", harm));
}

}  // namespace oplens::inference
