#include "core/lineage/name_index.h"

namespace oplens::matching {

void NameIndex::Add(StringId name, Kind kind, StepId step) {
  constexpr size_t kBatch = 32;
  if (name == kEmptyString) return;
  waiting_.push_back({name, kind, step, Hash(flow_[step].root, flow_.model()[name])});
  index_.Prefetch(waiting_.back().hash);
  if (waiting_.size() == kBatch) Flush();
}

void NameIndex::Flush() {
  for (const Waiting& added : waiting_) {
    const PartId root = flow_[added.step].root;
    const auto make = [&] { return entries_.Add({added.name, root}); };
    Entry& entry = entries_[index_.FindOrAdd(added.hash, IsEntry(root, flow_.model()[added.name]), make)];
    StepId& named = entry.steps[Index(added.kind)];
    entry.is_shared[Index(added.kind)] |= named != kNoStep && named != added.step;
    named = added.step;
  }
  waiting_.clear();
}

// Names are mostly asked for in the order in which they were added, and the next entry is in the cache.
std::optional<uint32_t> NameIndex::FindEntry(PartId root, string_view name) {
  const bool is_next = next_ < entries_.size() && IsEntry(root, name)(next_);
  const std::optional<uint32_t> id = is_next ? next_ : index_.Find(Hash(root, name), IsEntry(root, name));
  if (id) next_ = *id + 1;
  return id;
}

std::optional<StepId> NameIndex::Find(PartId root, string_view name, Kind kind) {
  const std::optional<uint32_t> id = FindEntry(root, name);
  if (!id) return std::nullopt;
  const Entry& entry = entries_[*id];
  const uint32_t which = entry.steps[Index(kind)] != kNoStep ? Index(kind) : 1 - Index(kind);
  return entry.is_shared[which] ? kNoStep : entry.steps[which];
}

}  // namespace oplens::matching
