#include "core/readers/tflite/options.h"

#include <absl/strings/match.h>

#include "core/ir/fault_kinds.h"
#include "core/readers/tflite/flexbuffer.h"

namespace oplens::tflite {
namespace {

// Custom options larger than this hold weights or a compiled program, which opening a model must not read.
constexpr uint64_t kLargestDecodedOptions = 256 << 10;
constexpr string_view kCustomOptions = "custom_options";

bool Equal(const Attribute& a, const Attribute& b) {
  return a.name == b.name && a.kind == b.kind && a.is_list == b.is_list && a.word == b.word;
}

Word DecodeNumber(const StoredType& type, const char* stored) {
  uint64_t bits = 0;
  for (int i = 0; i < type.size; ++i) bits |= uint64_t{static_cast<uint8_t>(stored[i])} << (8 * i);
  if (type.kind == AttributeKind::kBool) return bits != 0;
  if (type.kind == AttributeKind::kFloat) return ToWord(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  const int unused = type.is_signed ? 64 - 8 * type.size : 0;
  return static_cast<Word>(bits << unused) >> unused;
}

}  // namespace

OptionsReader::OptionsReader(const ModelFile& file, const DialectEncoding& dialect, OpId op)
    : file_(file),
      builder_(file.builder),
      dialect_(dialect),
      op_(builder_[op]),
      is_custom_(builder_.model()[op_.domain] == kCustomDomain),
      encoding_(OptionsEncoding::Of(builder_.model().dialect(), *op_.schema)) {
  for (const OptionField& stored : encoding_.fields) {
    Field& field = fields_.emplace_back();
    field.fallback = {builder_.Intern(stored.name), stored.members.empty() ? stored.type.kind : AttributeKind::kString};
    for (const Attribute& fallback : builder_[op_.defaults]) {
      if (fallback.name == field.fallback.name) field.fallback = fallback;
    }
    for (const EnumMember& member : stored.members) field.members.push_back(builder_.Intern(member.name));
    field_limit_ = std::max<uint32_t>(field_limit_, stored.id + 1);
  }
}

bool OptionsReader::Read(const Table& op, Node& node) {
  attributes_.clear();
  gap_ = kEmptyString;
  const Table table = is_custom_ ? Table() : FindTable(op);
  is_custom_ ? ReadCustom(op) : ReadTable(table);
  if (!std::ranges::equal(attributes_, builder_[previous_], Equal)) previous_ = builder_.AddAttributes(attributes_);
  node.attributes = previous_;
  node.gap = gap_;
  return table || is_custom_ || fields_.empty();
}

Table OptionsReader::FindTable(const Table& op) {
  constexpr FieldId kMemberFields[] = {operator_field::kOptionsMember, operator_field::kOptions2Member};
  Table found;
  for (int i = 0; i < 2; ++i) {
    const uint8_t member = op.Get<uint8_t>(kMemberFields[i]);
    if (member == 0) continue;
    const Table options = op.Child(kMemberFields[i] + 1);
    const bool is_own = encoding_.union_number == i + 1 && encoding_.member == member;
    // The catalog does not tie empty tables to ops, and converters do not always pick the op's own.
    if (is_own || (dialect_.empty_tables[i][member] && fields_.empty())) {
      found = options;
    } else if (dialect_.empty_tables[i][member]) {
      continue;
    } else if (const string_view name = dialect_.TableName(i + 1, member); !name.empty()) {
      builder_.NoteFault(MakeFault(faults::kForeignOptions, NextNode(), kNoValue, "it has ", name, ", which ",
                                   op_.schema->name, " does not take, and so has no options"));
    } else {
      NoteGap("its options are table ", member, " of union ", i + 1, ", which the catalog does not list for this op");
    }
  }
  return found;
}

void OptionsReader::ReadTable(const Table& options) {
  for (size_t i = 0; i < fields_.size(); ++i) attributes_.push_back(ReadField(options, i));
  for (const DerivedAttribute& derived : encoding_.graphs) AddGraphs(derived);
  for (const DerivedAttribute& derived : encoding_.flexbuffers) AddFlexBuffer(options, derived);
  for (uint32_t id = field_limit_; id < options.field_limit(); ++id) {
    builder_.Spend(1);
    if (options.Has(id)) return NoteGap("its options have a field, number ", id, ", that is newer than the catalog");
  }
}

Attribute OptionsReader::ReadField(const Table& options, size_t index) {
  const OptionField& stored = encoding_.fields[index];
  Attribute attribute = fields_[index].fallback;
  if (!options.Has(stored.id)) return attribute;
  if (stored.is_list) {
    const string_view bytes = options.Bytes(stored.id, stored.type.size);
    builder_.Spend(bytes.size() / stored.type.size * sizeof(Word));
    std::vector<Word> items;
    for (size_t at = 0; at < bytes.size(); at += stored.type.size) items.push_back(Decode(index, bytes.data() + at));
    return builder_.ListAttribute(attribute.name, attribute.kind, items);
  }
  attribute.word = stored.type.kind == AttributeKind::kString
                       ? ToWord(builder_.Intern(options.Bytes(stored.id)))
                       : Decode(index, options.Stored(stored.id, stored.type.size).data());
  return attribute;
}

Word OptionsReader::Decode(size_t index, const char* stored) {
  const OptionField& field = encoding_.fields[index];
  const Word number = DecodeNumber(field.type, stored);
  if (field.members.empty()) return number;
  const auto member = std::ranges::find(field.members, number, &EnumMember::number);
  if (member != field.members.end()) return ToWord(fields_[index].members[member - field.members.begin()]);
  NoteGap("its ", field.name, " is ", number, ", a value that the catalog lacks");
  return ToWord(builder_.Intern(absl::StrCat(number)));
}

void OptionsReader::AddGraphs(const DerivedAttribute& derived) {
  Attribute graphs = attributes_[derived.field];
  for (const Word index : builder_.model().items(graphs)) {
    if (index >= 0 && index < file_.subgraphs.size()) continue;
    const std::string trouble = absl::StrCat("it refers to subgraph ", index, ", which the file lacks");
    builder_.NoteFault(MakeFault(faults::kDanglingSubgraph, NextNode(), kNoValue, trouble));
    return NoteGap(trouble);
  }
  graphs.name = builder_.Intern(derived.name);
  graphs.kind = AttributeKind::kGraph;
  attributes_.push_back(graphs);
}

void OptionsReader::AddFlexBuffer(const Table& options, const DerivedAttribute& derived) {
  if (const auto json = FlexBufferJson(options.Bytes(encoding_.fields[derived.field].id), builder_)) {
    AddText(derived.name, builder_.Intern(*json), AttributeKind::kJson);
  }
}

void OptionsReader::ReadCustom(const Table& op) {
  AddText("custom_code", op_.name);
  const ByteRange range =
      file_.Data(op, operator_field::kCustomOptions, operator_field::kLargeCustomOptionsOffset).value_or(ByteRange{});
  if (range.size == 0) return;
  file_.has_data_outside |= op.Range(operator_field::kCustomOptions).size == 0;
  const auto describe = [&](string_view what) {
    AddText(kCustomOptions, builder_.Intern(absl::StrCat(range.size, " bytes, ", what)));
  };
  if (absl::StartsWith(builder_.model()[op_.name], "Flex")) return describe("not decoded");
  if (range.size > kLargestDecodedOptions) return describe("too large to decode");
  const string_view bytes = file_.image.Bytes(range);
  // A struct has nothing to tell it by, so it comes second.
  if (const auto entries = FlexBufferAttributes(bytes, builder_.Intern(kCustomOptions), builder_)) {
    attributes_.insert(attributes_.end(), entries->begin(), entries->end());
  } else if (!ReadStruct(bytes)) {
    describe("in the op's own format");
  }
}

// The runtime's structs have grown over time, so bytes may be left over.
bool OptionsReader::ReadStruct(string_view bytes) {
  size_t size = 0;
  for (const OptionField& field : encoding_.fields) size += field.type.size;
  if (!encoding_.is_struct || bytes.size() < size) return false;
  for (size_t i = 0; i < fields_.size(); ++i) {
    attributes_.emplace_back(fields_[i].fallback).word = Decode(i, bytes.data());
    bytes.remove_prefix(encoding_.fields[i].type.size);
  }
  return true;
}

void OptionsReader::AddText(string_view name, StringId text, AttributeKind kind) {
  attributes_.push_back({builder_.Intern(name), kind, false, ToWord(text)});
}

}  // namespace oplens::tflite
