#pragma once

#include "core/base/hash_index.h"
#include "core/ir/model.h"

namespace oplens {

// A model's values by name. The model must outlive it.
class ValueIndex {
 public:
  explicit ValueIndex(const Model& model);

  // Without a graph, the main graph's value if it has one; a name that only other graphs share is an error.
  absl::StatusOr<ValueId> Find(string_view name, std::optional<GraphId> graph) const;

 private:
  string_view NameOf(ValueId value) const { return (*model_)[(*model_)[value].name]; }

  const Model* model_;
  HashIndex<ValueId> first_;
  std::vector<ValueId> next_;  // Of the same name.
};

}  // namespace oplens
