#include "core/readers/onnx/scope.h"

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
    WarnOnce(builder_, "some values are defined twice", NameOf(id));
  }
}

ValueId Scope::FindHere(string_view name, uint32_t hash, ValueId before) const {
  const ValueId first = index_.Find(hash, [&](ValueId id) { return NameOf(id) == name; }).value_or(kNoValue);
  if (redefinitions_.empty()) return first;
  const auto later = redefinitions_.find(first);
  if (later == redefinitions_.end()) return first;
  const auto next = std::ranges::lower_bound(later->second, before);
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
