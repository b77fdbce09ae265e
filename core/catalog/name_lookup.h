#pragma once

#include "core/catalog/catalog.h"
#include "core/catalog/element_type.h"

// The names that a filter, a policy or a profile may use. An error is NOT_FOUND, and suggests a name.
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

std::vector<string_view> ElementTypeNames();
// In any case.
absl::StatusOr<ElementType> FindElementType(string_view name);

// The class must be a shared one, or one of the dialect's.
absl::Status CheckClassExists(const Dialect& dialect, string_view class_name);

// Throws StatusError unless some version of one of the ops has a part of this name. `lacks` starts the message.
enum class OpPart : uint8_t { kOperand, kAttribute };
void ExpectPart(std::span<const NamedOp> ops, OpPart part, string_view name, string_view lacks);

// What an attribute can hold, in any version of the ops that have it.
struct AttributeRange {
  bool any_number = false;
  bool any_text = false;
  std::vector<string_view> texts;  // The members of enums, and the names of types.
};
AttributeRange RangeOf(std::span<const NamedOp> ops, string_view attribute);

// The dialects whose base is this one. Indexes none of them.
std::vector<string_view> DialectsThatExtend(string_view base);

}  // namespace oplens
