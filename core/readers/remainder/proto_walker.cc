#include "core/readers/remainder/proto_walker.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

namespace oplens::remainder {
namespace {

constexpr uint32_t kKey = 1, kValue = 2;  // Of an entry in a map.

std::optional<Sort> SortOf(Use use) {
  switch (use) {
    case Use::kCompared:
      return Sort::kOther;
    case Use::kFormat:
      return Sort::kFormat;
    case Use::kMetadata:
      return Sort::kMetadata;
    case Use::kOpaque:
      return Sort::kUnknown;
    default:
      return std::nullopt;
  }
}

bool IsZero(const ProtoReader& part) { return part.is_varint() ? part.Int() == 0 : part.Stored().size == 0; }

}  // namespace

ProtoSchema::ProtoSchema(std::vector<FieldRule> rules) : rules_(std::move(rules)) {
  for (const FieldRule& rule : rules_) {
    const size_t colon = rule.type.find(':');
    string_view type = rule.type.substr(colon + 1);
    Field field{.rule = &rule, .use = rule.use, .is_map = colon != string_view::npos};
    field.is_list = absl::ConsumeSuffix(&type, "[]");
    // DataType is TensorFlow's one enum among these.
    if (absl::ascii_isupper(type.front()) && type != "DataType") field.message = &messages_[type];
    std::vector<Field>& fields = messages_[rule.message].fields;
    fields.resize(std::max<size_t>(fields.size(), rule.number + 1));
    fields[rule.number] = field;
  }
}

void ProtoWalker::Walk(ProtoReader message, const Message& schema, const Site& site) {
  constexpr uint32_t kMostDepth = 400;  // A few messages for each level of nesting that the readers take.
  if (++depth_ > kMostDepth) ThrowMalformed("its messages nest too deeply");
  uint32_t previous = 0, repeats = 0;
  uint64_t seen = 0;
  while (message.Next()) {
    const uint32_t number = message.field();
    const Field& field = schema[number];
    repeats = std::exchange(previous, number) == number ? repeats + 1 : 0;
    // Protobuf merges a message that occurs twice, where the readers take the last.
    const uint64_t bit = field.message && !field.is_list && !field.is_map ? uint64_t{1} << number % 64 : 0;
    if ((seen & bit) != 0 && field.use != Use::kIgnored) ThrowMalformed("a message occurs twice");
    seen |= bit;
    WalkField(message, field, site, field.is_list ? int64_t{repeats} : -1);
  }
  --depth_;
}

void ProtoWalker::Visit(const ProtoReader& part, const Field& field, const Site& site, int64_t index) {
  if (!field.rule) return AddUnknown(part, site);
  if (field.use == Use::kSpecial) return WalkSpecial(part, field, site, index);
  Site inner = site.In(field.rule->name, field.message ? index : -1);
  if (!inner.sort) inner.sort = SortOf(field.use);
  if (field.is_map) return WalkEntry(part, field, inner);
  if (field.message) {
    if (inner.sort && part.Range().size == 0) collector_.Add(inner, *inner.sort, "empty");
    return Walk(part.Message(), *field.message, inner);
  }
  // Writers differ in whether they spell out a zero.
  if (field.use == Use::kDecoded || field.is_list || !IsZero(part)) AddScalar(part, field.rule->type, inner);
}

void ProtoWalker::WalkEntry(const ProtoReader& part, const Field& field, Site site) {
  std::optional<ProtoReader> value;
  for (ProtoReader entry = part.Message(); entry.Next();) {
    if (entry.field() == kKey && entry.is_bytes()) {
      site.key = entry.String();
    } else if (entry.field() == kKey) {
      site.index = entry.Int();
    } else if (entry.field() == kValue) {
      value = entry;
    } else {
      AddUnknown(entry, site);
    }
  }
  if (site.sort && IsIgnoredKey(site.key)) return;
  if (site.key.empty() && site.index < 0) site.index = 0;
  if (!value || (field.message && value->Range().size == 0)) {
    if (site.sort || field.message) collector_.Add(site, site.sort.value_or(Sort::kOther), "");
  } else if (field.message) {
    Walk(value->Message(), *field.message, site);
  } else if (site.sort) {
    AddScalar(*value, field.rule->type.substr(field.rule->type.find(':') + 1), site);
  }
}

void ProtoWalker::AddScalar(const ProtoReader& part, string_view type, const Site& site) {
  const auto add = [&](std::string text) { collector_.Add(site, *site.sort, std::move(text)); };
  if (absl::StartsWith(type, "float")) return part.ForEachFloat([&](float number) { add(NumberText(number)); });
  if (absl::StartsWith(type, "bytes") || absl::StartsWith(type, "double")) {
    return collector_.Add(site, *site.sort, image_, part.Stored());
  }
  const bool is_bool = absl::StartsWith(type, "bool");
  part.ForEachInt([&](int64_t number) { add(!is_bool ? absl::StrCat(number) : number != 0 ? "true" : "false"); });
}

void ProtoWalker::AddUnknown(const ProtoReader& part, const Site& site) {
  const std::string label = absl::StrCat("field ", part.field(), part.is_bytes() ? "" : " (a number)");
  if (part.is_varint()) return collector_.Add(site.In(label), Sort::kUnknown, absl::StrCat(part.Int()));
  collector_.Add(site.In(label), Sort::kUnknown, image_, part.Stored());
}

std::optional<ProtoReader> Find(ProtoReader message, uint32_t number) {
  std::optional<ProtoReader> found;
  while (message.Next()) {
    if (message.field() == number) found = message;
  }
  return found;
}

string_view TextIn(const ProtoReader& message, uint32_t number) {
  const std::optional<ProtoReader> found = Find(message, number);
  return found ? found->String() : string_view();
}

void ProtoWalker::AddStringLengths(ProtoReader message, uint32_t number, const Site& site) {
  std::string lengths;
  while (message.Next()) {
    if (message.field() == number) absl::StrAppend(&lengths, lengths.empty() ? "" : ",", message.Range().size);
  }
  // One name, however the format stores a constant.
  const Site root{site.owner};
  const bool is_constant = site.owner.kind == Place::Kind::kValue;
  collector_.Add((is_constant ? root : site).In("lengths of its strings"), Sort::kOther, std::move(lengths));
}

}  // namespace oplens::remainder
