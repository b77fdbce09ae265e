#include "core/catalog/name_lookup.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "core/base/json_fields.h"
#include "core/base/suggestion.h"

namespace oplens {
namespace {

using nlohmann::json;

// Empty if the attribute is no enum, or the catalog does not list its members.
std::vector<string_view> EnumMembers(const Dialect& dialect, const OpSchema& op, string_view attribute) {
  std::vector<string_view> members;
  const json* encoding = op.Section("encoding");
  if (!encoding) return members;
  for (const auto& [fields, enums] : {std::pair("fields", "enums"), {"struct", "struct_enums"}}) {
    for (const json& field : ArrayAt(*encoding, fields)) {
      if (TextAt(field, "name") != attribute || !field.contains("enum")) continue;
      const json& numbers = dialect.Setting(enums)->at(TextAt(field, "enum"));
      for (const auto& [name, number] : numbers.get_ref<const json::object_t&>()) members.emplace_back(name);
    }
  }
  return members;
}

void AddNames(const OpSchema& op, OpPart part, std::vector<string_view>& names) {
  if (part == OpPart::kOperand) {
    for (const auto* side : {&op.inputs, &op.outputs}) {
      for (const OperandSchema& operand : *side) names.emplace_back(operand.name);
    }
    return;
  }
  for (const AttributeSchema& attribute : op.attributes) {
    names.emplace_back(attribute.name);
    if (!attribute.alias.empty()) names.emplace_back(attribute.alias);
  }
}

}  // namespace

absl::StatusOr<NamedOp> FindNamedOp(const Dialect& dialect, string_view op) {
  constexpr string_view kCustom = "custom.";  // A custom code may have dots of its own.
  const size_t dot = absl::StartsWith(op, kCustom) ? kCustom.size() - 1 : op.rfind('.');
  NamedOp found{&dialect, dot == string_view::npos ? "" : op.substr(0, dot), op.substr(dot + 1)};
  found.versions = dialect.Versions(found.domain, found.name);
  if (!found.versions.empty() || absl::StartsWith(op, kCustom)) return found;

  std::vector<string_view> names;
  for (const auto& [domain, name] : dialect.OpNames()) {
    if (domain == found.domain) names.push_back(name);
  }
  // Anyone may add a domain, except to a format that numbers its ops.
  if (names.empty() && !found.domain.empty() && dialect.FindOp(0) == nullptr) return found;
  return absl::NotFoundError(absl::StrCat(dialect.name(), " has no op \"", op, "\"", DidYouMean(found.name, names)));
}

absl::StatusOr<NamedOp> FindQualifiedOp(string_view op) {
  OPLENS_TRY(dialect, Dialect::Find(op.substr(0, op.find('.'))));
  return FindNamedOp(*dialect, op.substr(op.find('.') + 1));
}

std::vector<string_view> ElementTypeNames() {
  std::vector<string_view> names;
  for (const ElementInfo& info : std::span(kElementTypes).subspan(1)) names.push_back(info.name);
  return names;
}

absl::StatusOr<ElementType> FindElementType(string_view name) {
  if (const std::optional<ElementType> type = ParseElementType(absl::AsciiStrToLower(name))) return *type;
  return absl::NotFoundError(absl::StrCat("no element type \"", name, "\"", SuggestOrList(name, ElementTypeNames())));
}

absl::Status CheckClassExists(const Dialect& dialect, string_view class_name) {
  std::vector<string_view> names(SharedClasses().begin(), SharedClasses().end());
  if (std::ranges::find(names, class_name) != names.end()) return absl::OkStatus();
  for (const auto& [domain, op] : dialect.OpNames()) {
    const std::vector<string_view> classes = dialect.ClassesOf(domain, op);
    if (std::ranges::count(classes, class_name) > 0) return absl::OkStatus();
    names.insert(names.end(), classes.begin(), classes.end());
  }
  const std::string suggestion = DidYouMean(class_name, names);
  return absl::NotFoundError(absl::StrCat(
      "no class \"", class_name, "\"",
      suggestion.empty() ? absl::StrCat("; all dialects have ", absl::StrJoin(SharedClasses(), ", ")) : suggestion));
}

void ExpectPart(std::span<const NamedOp> ops, OpPart part, string_view name, string_view lacks) {
  std::vector<string_view> known;
  for (const NamedOp& op : ops) {
    for (const OpSchema& version : op.versions) AddNames(version, part, known);
  }
  if (std::ranges::count(known, name) > 0) return;
  const std::string guess = SuggestOrList(name, known);
  if (part == OpPart::kAttribute) ThrowMalformed(lacks, " attribute \"", name, "\"", guess);
  ThrowMalformed(lacks, " operand \"", name, "\"", guess.empty() ? "; name one by its position, as inputs[0]" : guess);
}

AttributeRange RangeOf(std::span<const NamedOp> ops, string_view attribute) {
  using enum AttributeKind;
  AttributeRange range;
  for (const NamedOp& op : ops) {
    for (const OpSchema& version : op.versions) {
      const AttributeSchema* declared = version.FindAttribute(attribute);
      if (!declared) continue;
      const AttributeKind kind = declared->kind;
      if (kind == kBool || kind == kInt || kind == kUint || kind == kFloat || kind == kDouble) {
        range.any_number = true;
        continue;
      }
      const bool is_type = kind == kType || kind == kTensor;
      const auto members = is_type ? ElementTypeNames() : EnumMembers(*op.dialect, version, declared->name);
      range.any_text |= members.empty();
      range.texts.insert(range.texts.end(), members.begin(), members.end());
    }
  }
  return range;
}

std::vector<string_view> DialectsThatExtend(string_view base) {
  const std::string setting = absl::StrCat(R"("extends": ")", base, "\"");
  std::vector<string_view> dialects = Dialect::Names();
  std::erase_if(dialects, [&](string_view dialect) {
    const string_view text = CatalogFile(absl::StrCat(dialect, ".ops.json"));
    return !absl::StrContains(text.substr(0, text.find(",\n{")), setting);
  });
  return dialects;
}

}  // namespace oplens
