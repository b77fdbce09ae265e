#pragma once

#include "core/base/hash_index.h"
#include "core/lineage/flow.h"

namespace oplens::matching {

// The steps of a flow by name. Each root has names of its own, since a SavedModel traces a layer once for each.
class NameIndex {
 public:
  enum class Kind : uint8_t { kNode, kValue };

  NameIndex(const Flow& flow, size_t expected) : flow_(flow), index_(expected) {}

  // Names are added in batches, so that their slots can be fetched ahead. Call `Flush` after the last.
  void Add(StringId name, Kind kind, StepId step);
  void Flush();
  // Absent if no step has the name, and kNoStep if several do. If no name of this kind matches, tries the other kind.
  std::optional<StepId> Find(PartId root, string_view name, Kind kind);

 private:
  struct Entry {
    StringId name;
    PartId root;
    StepId steps[2] = {kNoStep, kNoStep};  // By kind.
    bool is_shared[2] = {};
  };

  struct Waiting {
    StringId name;
    Kind kind;
    StepId step;
    uint32_t hash;
  };

  std::optional<uint32_t> FindEntry(PartId root, string_view name);
  static uint32_t Hash(PartId root, string_view name) { return HashIndex<uint32_t>::Hash(std::pair(name, root)); }
  auto IsEntry(PartId root, string_view name) const {
    return [=, this](uint32_t id) { return entries_[id].root == root && flow_.model()[entries_[id].name] == name; };
  }

  const Flow& flow_;
  HashIndex<uint32_t> index_;
  Pool<Entry> entries_;
  std::vector<Waiting> waiting_;
  uint32_t next_ = 0;  // The entry after the one last found.
};

}  // namespace oplens::matching
