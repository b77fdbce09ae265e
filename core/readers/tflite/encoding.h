#pragma once

#include <array>
#include <bitset>
#include <map>

#include "core/catalog/catalog.h"
#include "core/catalog/element_type.h"
#include "core/readers/tflite/fields.h"

// What the catalog says about how types and options are stored. docs/maintainers/readers.md describes the data.
namespace oplens::tflite {

// A type of FlatBuffers' schema language.
struct StoredType {
  string_view name;
  AttributeKind kind;
  uint8_t size;  // In bytes; for a string, of its offset.
  bool is_signed;
};

struct EnumMember {
  string_view name;
  int64_t number;
};

struct OptionField {
  string_view name;
  FieldId id = 0;
  StoredType type;
  bool is_list = false;
  std::vector<EnumMember> members;  // Empty unless it is an enum.
};

// An attribute that is worked out from an option.
struct DerivedAttribute {
  string_view name;
  size_t field;  // An index into `fields`.
};

// The options of one op.
struct OptionsEncoding {
  int union_number = 0;  // 1 or 2 for a builtin that has options.
  int member = 0;
  bool is_struct = false;  // A custom op's options are `fields` back to back.
  std::vector<OptionField> fields;
  std::vector<DerivedAttribute> graphs;
  std::vector<DerivedAttribute> flexbuffers;

  static OptionsEncoding Of(const Dialect& dialect, const OpSchema& op);
};

struct DialectEncoding {
  std::array<ElementType, 256> element_types{};  // By the byte that a tensor stores.
  std::array<std::bitset<256>, 2> empty_tables;  // For each union, the members that have no fields.
  const Dialect* dialect = nullptr;

  // Of a member that has fields; empty if no op has it. The first call reads the whole catalog.
  string_view TableName(int union_number, uint8_t member) const;

  static DialectEncoding Of(const Dialect& dialect);

  mutable std::map<std::pair<int, int>, string_view> table_names;  // For TableName.
};

}  // namespace oplens::tflite
