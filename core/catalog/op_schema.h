#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/text.h"

namespace oplens {

enum class Arity : uint8_t { kOne, kOptional, kVariadic };

struct OperandSchema {
  std::string name;
  Arity arity = Arity::kOne;
  // An element type, one of the op's type variables, or an attribute that holds the type or types. Empty if unstated.
  std::string type;
  // For a variadic operand, the attribute whose value (or, for a list, length) is the number of members. Without one
  // it takes the operands that the others leave.
  std::string count;
  bool heterogeneous = false;  // The members of a variadic operand may differ in type.
  bool numbered = false;       // The members are labelled `name0`, `name1`, ... rather than all alike.
};

enum class AttributeKind : uint8_t {
  kBool,
  kInt,
  kUint,
  kFloat,
  kDouble,
  kString,     // Also an enum, by the name of its member.
  kType,       // An element type, a shape, or both.
  kTensor,     // A constant.
  kGraph,      // A nested graph or a function.
  kReference,  // Inside a function, the name of the caller's attribute that supplies the value.
  kJson,       // Nested data, as JSON text.
};

struct AttributeSchema {
  using Item = std::variant<int64_t, double, std::string>;  // A type is its text, a boolean 0 or 1.

  std::string name;
  std::string alias;  // The name that the dialect being extended gives it, where that differs.
  AttributeKind kind = AttributeKind::kInt;
  bool is_list = false;
  bool required = false;
  std::optional<std::vector<Item>> default_items;
};

// How a summary shows one or more attributes: `stride(h,w)` for `stride_h` and `stride_w`.
struct Label {
  std::string text;
  std::vector<std::string> fields;
};

struct TypeVariable {
  std::string name;
  std::vector<std::string> allowed;  // Types without shapes: "float32", "sequence<int64>".
};

// Narrows membership of a class to the nodes whose attribute passes a test.
struct ClassCondition {
  std::string class_name;
  std::string attribute;
  std::optional<std::string> is_not;  // The attribute's text must differ from this.
  std::optional<uint32_t> length;     // The attribute must be a list of this many items.
};

// Other operands that an op has when an attribute has this value.
struct OperandVariant {
  std::string attribute;
  std::string value;
  std::vector<OperandSchema> inputs;
  std::vector<OperandSchema> outputs;
};

// One version of one op: what it is, and nothing about who can run it. docs/maintainers/catalog.md describes the data.
struct OpSchema {
  std::string domain;
  std::string name;
  std::optional<int> code;  // Its number in formats that number their ops.
  int since = 0;            // The first opset with this version.
  bool deprecated = false;
  bool has_signature = false;  // False for an op that is known by name alone.
  std::vector<OperandSchema> inputs;
  std::vector<OperandSchema> outputs;
  std::vector<OperandVariant> variants;
  std::vector<AttributeSchema> attributes;
  std::vector<TypeVariable> type_variables;
  std::vector<Label> labels;
  std::vector<std::string> classes;
  std::vector<ClassCondition> class_conditions;
  std::shared_ptr<const nlohmann::json> entry;

  // Throws StatusError for an unknown key or a value of the wrong kind.
  static OpSchema Parse(nlohmann::json entry);

  const AttributeSchema* FindAttribute(string_view name_or_alias) const;
  bool HasClass(string_view class_name) const;

  // A part of the entry that one module alone interprets ("encoding", "shape", ...), or null.
  const nlohmann::json* Section(const char* key) const;
};

}  // namespace oplens
