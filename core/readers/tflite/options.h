#pragma once

#include "core/readers/tflite/encoding.h"
#include "core/readers/tflite/model_file.h"

namespace oplens::tflite {

inline constexpr string_view kCustomDomain = "custom";

// Turns the options of one op's nodes into attributes.
class OptionsReader {
 public:
  // The op must have a schema.
  OptionsReader(const ModelFile& file, const DialectEncoding& dialect, OpId op);

  // Sets the node's attributes, and its gap if some options are not understood.
  // False if the op has options, but this operator has no table of them.
  bool Read(const Table& op, Node& node);

 private:
  // A field of the encoding, with its text interned.
  struct Field {
    Attribute fallback;  // Has the field's name and kind, and for a builtin its default.
    std::vector<StringId> members;
  };

  Table FindTable(const Table& op);
  void ReadTable(const Table& options);
  Attribute ReadField(const Table& options, size_t index);
  Word Decode(size_t index, const char* stored);
  void AddGraphs(const DerivedAttribute& derived);
  void AddFlexBuffer(const Table& options, const DerivedAttribute& derived);

  void ReadCustom(const Table& op);
  bool ReadStruct(string_view bytes);
  void AddText(string_view name, StringId text, AttributeKind kind = AttributeKind::kString);

  NodeId NextNode() const { return NodeId{builder_.model().node_count()}; }

  template <typename... Parts>
  void NoteGap(const Parts&... parts) {
    if (gap_ == kEmptyString) gap_ = builder_.Intern(absl::StrCat(parts...));
  }

  const ModelFile& file_;
  ModelBuilder& builder_;
  const DialectEncoding& dialect_;
  const Op op_;
  const bool is_custom_;
  const OptionsEncoding encoding_;
  std::vector<Field> fields_;
  uint32_t field_limit_ = 0;

  // Of the node being read.
  std::vector<Attribute> attributes_;
  StringId gap_ = kEmptyString;
  // Of the node before, which the next shares if they are equal.
  Slice<Attribute> previous_;
};

}  // namespace oplens::tflite
