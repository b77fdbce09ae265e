#include "core/readers/onnx/scope.h"

#include "core/ir/fault_kinds.h"

namespace oplens::onnx {

void Scope::UpdateIndex() {
  const std::vector<uint32_t> hashes = std::exchange(unindexed_, {});
  if (indexed_ == 0) index_ = HashIndex<ValueId>(hashes.size());
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (i + kLookAhead < hashes.size()) index_.Prefetch(hashes[i + kLookAhead]);
    const ValueId id{first_ + indexed_++};
    const ValueId first =
        index_.FindOrAdd(hashes[i], [&](ValueId other) { return NameOf(other) == NameOf(id); }, [&] { return id; });
    if (first == id || NameOf(id).empty()) continue;
    redefinitions_[first].push_back(id);
    NoteRedefinition(first, id);
  }
}

void Scope::NoteRedefinition(ValueId first, ValueId second) {
  const Model& model = builder_.model();
  const Value &a = model[first], &b = model[second];
  const auto note = [&](const FaultKind& kind, NodeId node, const auto&... what) {
    builder_.NoteFault(MakeFault(kind, node, second, Quoted(NameOf(second)), what...));
  };
  if (a.constant != kNoConstant && b.constant != kNoConstant) {
    note(faults::kDuplicateInitializer, b.producer, " is the name of two constants");
  } else if (IsInput(second)) {
    IsInput(first) ? note(faults::kDuplicateInput, kNoNode, " is listed twice among its graph's inputs")
                   : note(faults::kWrittenInput, a.producer, " is both its result and an input of its graph");
  } else if (a.constant != kNoConstant || b.constant != kNoConstant) {
    note(faults::kWrittenConstant, (a.constant == kNoConstant ? a : b).producer, " is both its result and a constant");
  } else {
    note(faults::kWrittenTwice, b.producer, " is also the result of node ", model.Address(a.producer));
  }
}

void Scope::NoteShadowedNames() {
  const Model& model = builder_.model();
  if (!outer_) return;
  for (const NodeId node : model.nodes(graph_)) {
    for (const ValueId output : model.outputs(node)) {
      const ValueId outer = output == kNoValue ? kNoValue : outer_->Find(NameOf(output), Hash(NameOf(output)));
      if (outer == kNoValue) continue;
      // What the enclosing graph defines only later is not in scope.
      NodeId owner = model[graph_].parent;
      while (model[owner].graph != model[outer].graph) owner = model[model[owner].graph].parent;
      if (model[outer].producer != kNoNode && model[outer].producer >= owner) continue;
      builder_.NoteFault(MakeFault(faults::kShadowedName, node, output, "its result ", Quoted(NameOf(output)),
                                   " has the name of a value of an enclosing graph"));
    }
  }
}

ValueId Scope::FindHere(string_view name, uint32_t hash, ValueId before) const {
  const ValueId first = index_.Find(hash, [&](ValueId id) { return NameOf(id) == name; }).value_or(kNoValue);
  if (redefinitions_.empty()) return first;
  const auto later = redefinitions_.find(first);
  if (later == redefinitions_.end()) return first;
  // Constants hold for the whole graph wherever they stand, so the last replaces the others.
  const auto is_constant = [&](ValueId id) { return builder_.model()[id].constant != kNoConstant; };
  if (is_constant(first) && is_constant(later->second.back())) return later->second.back();
  const auto next = std::ranges::lower_bound(later->second, before);
  // Inputs are defined last, but come before all else.
  if (first >= before && IsInput(later->second.back())) return later->second.back();
  return next == later->second.begin() ? first : *std::prev(next);
}

ValueId Scope::Find(string_view name, uint32_t hash, ValueId before) const {
  ValueId found = FindHere(name, hash, before);
  for (const Scope* scope = outer_; scope && found == kNoValue; scope = scope->outer_) {
    found = scope->FindHere(name, hash);
  }
  return found;
}

}  // namespace oplens::onnx
