#include "core/structure/value_index.h"

namespace oplens {

ValueIndex::ValueIndex(const Model& model)
    : model_(&model), first_(model.value_count()), next_(model.value_count(), kNoValue) {
  for (const ValueId value : model.values()) {
    const string_view name = NameOf(value);
    const ValueId first =
        first_.FindOrAdd(first_.Hash(name), [&](ValueId id) { return NameOf(id) == name; }, [&] { return value; });
    if (first != value) next_[Index(value)] = std::exchange(next_[Index(first)], value);
  }
}

absl::StatusOr<ValueId> ValueIndex::Find(string_view name, std::optional<GraphId> graph) const {
  const std::optional<ValueId> first = first_.Find(first_.Hash(name), [&](ValueId id) { return NameOf(id) == name; });
  std::vector<ValueId> found;
  for (ValueId value = first.value_or(kNoValue); value != kNoValue; value = next_[Index(value)]) found.push_back(value);
  const auto is_elsewhere = [&](ValueId value) { return (*model_)[value].graph != graph.value_or(kMainGraph); };
  if (graph || !std::ranges::all_of(found, is_elsewhere)) std::erase_if(found, is_elsewhere);
  if (found.size() == 1) return found[0];
  if (!found.empty()) {
    const bool one_graph =
        std::ranges::all_of(found, [&](ValueId value) { return (*model_)[value].graph == (*model_)[found[0]].graph; });
    return absl::InvalidArgumentError(
        absl::StrCat(found.size(), " values are named \"", name, "\"", one_graph ? "" : "; give a graph"));
  }
  if (first) return absl::NotFoundError(absl::StrCat("no value \"", name, "\" in graph ", Index(*graph)));
  std::vector<string_view> names;
  for (const ValueId value : model_->values()) names.push_back(NameOf(value));
  return absl::NotFoundError(absl::StrCat("no value \"", name, "\"", DidYouMean(name, names)));
}

}  // namespace oplens
