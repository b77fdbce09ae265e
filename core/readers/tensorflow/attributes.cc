#include "core/readers/tensorflow/attributes.h"

#include "core/readers/tensorflow/conventions.h"
#include "core/readers/tensorflow/tensors.h"

namespace oplens::tensorflow {
namespace {

using enum AttributeKind;

// A longer string is a compiled module or engine, weights included, so it is left in the file as they are.
constexpr uint64_t kLongestText = 1 << 20;
// Longer ones seldom repeat.
constexpr size_t kLongestInternedText = 256;

}  // namespace

[[gnu::flatten]] std::optional<Attribute> AttributeReader::ReadEntry(ProtoReader entry, const OpSchema* schema) {
  string_view name;
  ByteRange value;
  while (entry.Next()) {
    if (entry.field() == kMapKey) name = entry.String();
    if (entry.field() == kMapValue) value = entry.Range();
  }
  // Constants have the same few attributes and are read anew each time, so comparing is quicker than hashing.
  StringId& recent = recent_names_[name.empty() ? 0 : static_cast<uint8_t>(name.front()) % recent_names_.size()];
  if (context_.model[recent] != name) recent = context_.builder.Intern(name);
  return Read(recent, {context_.window, value}, schema);
}

std::optional<Attribute> AttributeReader::Read(StringId name, ProtoReader value, const OpSchema* schema) {
  const auto single = [&](AttributeKind kind, Word word) { return Attribute{name, kind, false, word}; };
  while (value.Next()) {
    switch (value.field()) {
      case kValueList:
        return ReadList(name, value.Message(), schema);
      case kValueString:
        if (value.Range().size <= kLongestText) return single(kString, StringWord(value.String()));
        return single(kTensor, ToWord(AddStringConstant(context_, value.Range())));
      case kValueInt:
        return single(kInt, value.Int());
      case kValueFloat:
        return single(kFloat, ToWord(value.Float()));
      case kValueBool:
        return single(kBool, value.Int() != 0);
      case kValueType:
        return single(kType, TypeWord(value.Int()));
      case kValueShape:
        return single(kType, ToWord(ReadShape(context_, value.Message())));
      case kValueTensor:
        return single(kTensor, ToWord(ReadTensor(context_, value.Message())));
      case kValuePlaceholder:
        return single(kReference, StringWord(value.String()));
      case kValueFunction: {
        Word callee = CalleeWord(value);
        const AttributeKind kind = LinkFunctions({&callee, 1});
        return single(kind, callee);
      }
      default:
        break;
    }
  }
  // The earliest releases wrote an empty list as no value at all.
  const AttributeSchema* declared = DeclaredList(name, schema);
  return declared ? std::optional(context_.builder.ListAttribute(name, declared->kind, {})) : std::nullopt;
}

Attribute AttributeReader::ReadList(StringId name, ProtoReader list, const OpSchema* schema) {
  AttributeKind kind = kInt;
  items_.clear();
  const auto add = [&](AttributeKind item_kind, Word word) {
    if (!items_.empty() && item_kind != kind) {
      ThrowMalformed("the list \"", context_.model[name], "\" has items of different kinds");
    }
    context_.builder.Spend(sizeof word);
    kind = item_kind;
    items_.push_back(word);
  };
  while (list.Next()) {
    switch (list.field()) {
      case kListString:
        add(kString, StringWord(list.String()));
        break;
      case kListInt:
        list.ForEachInt([&](int64_t item) { add(kInt, item); });
        break;
      case kListFloat:
        list.ForEachFloat([&](float item) { add(kFloat, ToWord(item)); });
        break;
      case kListBool:
        list.ForEachInt([&](int64_t item) { add(kBool, item != 0); });
        break;
      case kListType:
        list.ForEachInt([&](int64_t code) { add(kType, TypeWord(code)); });
        break;
      case kListShape:
        add(kType, ToWord(ReadShape(context_, list.Message())));
        break;
      case kListTensor:
        add(kTensor, ToWord(ReadTensor(context_, list.Message())));
        break;
      case kListFunction:
        add(kGraph, CalleeWord(list));
        break;
      default:
        break;
    }
  }
  if (kind == kGraph) kind = LinkFunctions(items_);
  if (const AttributeSchema* declared = items_.empty() ? DeclaredList(name, schema) : nullptr) kind = declared->kind;
  return context_.builder.ListAttribute(name, kind, items_);
}

// Replaces the names by graphs, unless one of them names no function of the library.
AttributeKind AttributeReader::LinkFunctions(std::span<Word> names) {
  for (const Word word : names) {
    const string_view name = context_.model[StringId(word)];
    if (functions_.contains(name)) continue;
    if (!name.empty()) gap_ = context_.builder.Intern(absl::StrCat("the file has no function \"", name, "\""));
    return kString;
  }
  for (Word& word : names) word = ToWord(functions_.at(context_.model[StringId(word)]));
  return kGraph;
}

Word AttributeReader::StringWord(string_view text) {
  ModelBuilder& builder = context_.builder;
  return ToWord(text.size() <= kLongestInternedText ? builder.Intern(text) : builder.AddString(text));
}

Word AttributeReader::TypeWord(int64_t code) {
  const ElementType element = ElementOf(code);
  if (element == ElementType::kUnknown && code != 0) {
    gap_ = context_.builder.Intern(absl::StrCat("data type ", code, " is not in the catalog"));
  }
  return ToWord(context_.Unranked(element));
}

Word AttributeReader::CalleeWord(const ProtoReader& field) {
  return StringWord(StringIn(field.Message(), kCalleeName));
}

const AttributeSchema* AttributeReader::DeclaredList(StringId name, const OpSchema* schema) {
  if (!schema) return nullptr;
  context_.builder.Spend(schema->attributes.size());
  const AttributeSchema* declared = schema->FindAttribute(context_.model[name]);
  return declared && declared->is_list ? declared : nullptr;
}

}  // namespace oplens::tensorflow
