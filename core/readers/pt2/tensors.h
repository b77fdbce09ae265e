#pragma once

#include "core/readers/pt2/archive.h"

namespace oplens::pt2 {

// The schema's unions are objects with one key.
struct Choice {
  explicit Choice(const Json& object);

  string_view kind;  // Such as "as_tensor".
  const Json& value;
};

inline string_view Text(const Json& value) { return value.get_ref<const std::string&>(); }
inline int64_t Integer(const Json& value) {
  if (!value.is_number_integer())
    ThrowMalformed("the exported program has a ", value.type_name(), " where an integer belongs");
  return value.get<int64_t>();
}
// `list`, which must be one.
inline const Json::array_t& Items(const Json& list) { return list.get_ref<const Json::array_t&>(); }

// The name that the catalog's setting gives to an enum's number; empty if it has none.
string_view EnumName(const Dialect& dialect, const char* setting, const Json& number);
ElementType ReadElementType(const Dialect& dialect, const Json& number);
// Of a TensorMeta.
TypeId ReadTensorType(ModelBuilder& builder, const Json& meta);

// The parameters, buffers and constants of one program.
class Weights {
 public:
  Weights(Archive& archive, ModelBuilder& builder, string_view program);

  // The tensor of this path in the model, such as "stem.weight". One that is pickled or missing has no bytes.
  ConstantId Add(string_view path, TypeId type);
  // Warns of those whose elements cannot be read.
  void Finish();

 private:
  struct Folder {
    std::string path;
    Json config;
  };

  std::optional<Constant> Locate(const Folder& folder, const Json& payload, TypeId type);

  Archive& archive_;
  ModelBuilder& builder_;
  std::vector<Folder> folders_;
  bool is_little_endian_ = true;
  uint32_t unread_ = 0;
};

}  // namespace oplens::pt2
