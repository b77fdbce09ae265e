#pragma once

#include <absl/functional/function_ref.h>

#include "core/ir/model.h"

namespace oplens {

// The shape that the catalog's rule gives `output`, whatever the file stores. Each size is a number or unknown, and
// nothing is an unknown rank. The caller supplies the inputs' types and elements, and the attributes that count as not
// set.
std::optional<std::vector<Dim>> InferShapeAlone(
    const Model& model, NodeId node, ValueId output, absl::FunctionRef<TypeId(ValueId)> type_of,
    absl::FunctionRef<std::optional<std::vector<int64_t>>(ValueId)> integers_of,
    absl::FunctionRef<bool(string_view)> ignores);

}  // namespace oplens
