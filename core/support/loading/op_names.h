#pragma once

#include "core/catalog/catalog.h"

namespace oplens {

// An op as a profile or a question names it.
struct NamedOp {
  const Dialect* dialect = nullptr;
  string_view domain;
  string_view name;
  std::span<const OpSchema> versions;  // Empty for a custom op, or one of a domain that the catalog lacks.
};

// Takes "ADD", "custom.MyOp" or "ai.onnx.ml.Scaler", which must outlive the result. The error suggests a name.
absl::StatusOr<NamedOp> FindNamedOp(const Dialect& dialect, string_view op);
// The same, after the dialect's name and a dot.
absl::StatusOr<NamedOp> FindQualifiedOp(string_view op);

}  // namespace oplens
