#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/readers/tensorflow/context.h"

namespace oplens::tensorflow {

// The functions of one GraphDef's library, by name.
using FunctionIds = absl::flat_hash_map<string_view, GraphId>;

// Turns AttrValue messages into attributes.
class AttributeReader {
 public:
  AttributeReader(Context& context, const FunctionIds& functions) : context_(context), functions_(functions) {}

  // Absent if the message holds no value. `schema`, which may be null, gives an empty list its kind.
  std::optional<Attribute> Read(StringId name, ProtoReader value, const OpSchema* schema);
  // The same for an entry of an attribute map.
  std::optional<Attribute> ReadEntry(ProtoReader entry, const OpSchema* schema);

  // What could not be understood since the last call; empty if nothing.
  StringId TakeGap() { return std::exchange(gap_, kEmptyString); }

 private:
  Attribute ReadList(StringId name, ProtoReader list, const OpSchema* schema);
  AttributeKind LinkFunctions(std::span<Word> names);
  Word StringWord(string_view text);
  Word TypeWord(int64_t code);
  Word CalleeWord(const ProtoReader& field);
  const AttributeSchema* DeclaredList(StringId name, const OpSchema* schema);

  Context& context_;
  const FunctionIds& functions_;
  std::vector<Word> items_;
  std::array<StringId, 32> recent_names_{};  // By their first letters.
  StringId gap_ = kEmptyString;
};

}  // namespace oplens::tensorflow
