#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/cost/formula.h"
#include "core/ir/model.h"

namespace oplens {

// Reads dimensions as formulas in the names that the model's inputs have. Any other name, such as an exporter's
// `unk__12`, stands for a size that the caller does not choose, and is unknown.
class OpenSizes {
 public:
  explicit OpenSizes(const Model& model);

  Formula Of(Dim dim);
  Formula Product(std::span<const Dim> dims);
  bool Explains(const Type& type) { return type.has_rank && Product(model_[type.dims]).is_known(); }

 private:
  Formula Read(string_view name) const;

  const Model& model_;
  absl::flat_hash_set<string_view> chosen_;
  absl::flat_hash_map<Dim, Formula> read_;
};

}  // namespace oplens
