#include "core/lineage/name_index.h"

namespace oplens::matching {

void NameIndex::Add(StringId name, Kind kind, StepId step) {
  if (name == kEmptyString) return;
  const PartId root = flow_[step].root;
  const string_view text = flow_.model()[name];
  Entry& entry =
      entries_[index_.FindOrAdd(Hash(root, text), IsEntry(root, text), [&] { return entries_.Add({name, root}); })];
  StepId& named = entry.steps[Index(kind)];
  entry.is_shared[Index(kind)] |= named != kNoStep && named != step;
  named = step;
}

std::optional<StepId> NameIndex::Find(PartId root, string_view name, Kind kind) const {
  const std::optional<uint32_t> id = index_.Find(Hash(root, name), IsEntry(root, name));
  if (!id) return std::nullopt;
  const Entry& entry = entries_[*id];
  const uint32_t which = entry.steps[Index(kind)] != kNoStep ? Index(kind) : 1 - Index(kind);
  return entry.is_shared[which] ? kNoStep : entry.steps[which];
}

}  // namespace oplens::matching
