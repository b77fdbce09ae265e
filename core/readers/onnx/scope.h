#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/readers/onnx/common.h"

namespace oplens::onnx {

// The names of one graph's values. A large graph's table outgrows the cache, where each lookup waits for memory. So
// definitions are only noted while the graph is read and are indexed in one sweep that fetches ahead, and most
// operands, being results of the last few nodes, never need the table.
class Scope {
 public:
  // Lookups in a sweep fetch this many items ahead.
  static constexpr size_t kLookAhead = 16;

  // No other graph may add values until this one is complete.
  Scope(ModelBuilder& builder, GraphId graph, const Scope* outer)
      : builder_(builder), graph_(graph), outer_(outer), first_(builder.model().value_count()) {}

  static uint32_t Hash(string_view name) { return HashIndex<ValueId>::Hash(name); }

  // Adds a value.
  ValueId Define(string_view name) {
    const ValueId id = builder_.AddValue({.name = builder_.AddString(name), .graph = graph_});
    unindexed_.push_back(Hash(name));
    return id;
  }

  // kNoValue unless the name is among the last few defined, and is no constant, which a later one may replace.
  ValueId FindRecent(string_view name) const {
    constexpr uint32_t kRecent = 4;
    const uint32_t count = builder_.model().value_count();
    for (uint32_t age = 1; age <= std::min(kRecent, count - first_); ++age) {
      const ValueId id{count - age};
      if (NameOf(id) == name) return builder_.model()[id].constant == kNoConstant ? id : kNoValue;
    }
    return kNoValue;
  }

  // Lets `FindHere` and `Find` see all that was defined so far.
  void UpdateIndex();
  // Notes a fault for each result that hides a value of an enclosing graph.
  void NoteShadowedNames();
  void Prefetch(uint32_t hash) const { index_.Prefetch(hash); }

  // Both give kNoValue for no match. Of several definitions of a name, the last one that precedes `before` counts.
  ValueId FindHere(string_view name, uint32_t hash, ValueId before = kNoValue) const;
  // Goes on to the enclosing graphs.
  ValueId Find(string_view name, uint32_t hash, ValueId before = kNoValue) const;

 private:
  string_view NameOf(ValueId id) const { return builder_.model()[builder_.model()[id].name]; }
  bool IsInput(ValueId id) const {
    return builder_.model()[id].producer == kNoNode && builder_.model()[id].constant == kNoConstant;
  }
  void NoteRedefinition(ValueId first, ValueId second);

  ModelBuilder& builder_;
  GraphId graph_;
  const Scope* outer_;
  uint32_t first_;
  uint32_t indexed_ = 0;
  std::vector<uint32_t> unindexed_;  // The hashes of the names of the newest values.
  HashIndex<ValueId> index_;
  absl::flat_hash_map<ValueId, std::vector<ValueId>> redefinitions_;  // By the first definition; ascending.
};

}  // namespace oplens::onnx
