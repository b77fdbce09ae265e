#pragma once

#include <span>
#include <string>

#include "core/catalog/element_type.h"
#include "core/catalog/op_schema.h"

// What the catalog tells the reader. docs/maintainers/readers.md describes the data.
namespace oplens::tensorflow {

struct DataType {
  std::string name;  // "DT_FLOAT".
  int code = 0;
  ElementType element = ElementType::kUnknown;
};

std::span<const DataType> DataTypes();
// A reference type has the elements of the type that it refers to. Unknown for a code that the catalog lacks.
ElementType ElementOf(int64_t code);

// Whether a source file belongs to TensorFlow or Keras rather than to the model's author.
bool IsFrameworkFile(string_view path);

// An op's `encoding` section. The first three name attributes, and are empty where they do not apply.
struct OpConventions {
  std::string value;         // The tensor that is its result.
  std::string shape;         // The shape of its result.
  std::string calls;         // The function to which it hands all its work.
  int64_t scalar_since = 0;  // In graphs of earlier versions, a `shape` without dimensions means any shape.
  bool is_variable = false;
};

OpConventions ConventionsOf(const OpSchema& schema);

}  // namespace oplens::tensorflow
