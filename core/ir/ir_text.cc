#include "core/ir/ir_text.h"

#include <cmath>

namespace oplens {
namespace {

// Text is bare on its own, and quoted as an item of a list.
void AppendItem(std::string& out, const Model& model, AttributeKind kind, Word word, bool in_list) {
  const auto append_text = [&](string_view text) {
    in_list ? AppendJsonString(out, text) : absl::StrAppend(&out, text);
  };
  switch (kind) {
    case AttributeKind::kBool:
      return absl::StrAppend(&out, word ? "true" : "false");
    case AttributeKind::kInt:
      return absl::StrAppend(&out, word);
    case AttributeKind::kUint:
      return absl::StrAppend(&out, static_cast<uint64_t>(word));
    case AttributeKind::kFloat:
    case AttributeKind::kDouble: {
      const double number = ToDouble(word);
      // JSON has no such numbers; these are protobuf's names for them.
      if (std::isnan(number)) return append_text("NaN");
      if (std::isinf(number)) return append_text(number > 0 ? "Infinity" : "-Infinity");
      return absl::StrAppend(
          &out, kind == AttributeKind::kFloat ? NumberText(static_cast<float>(number)) : NumberText(number));
    }
    case AttributeKind::kString:
      return append_text(model[StringId(word)]);
    case AttributeKind::kType:
      return append_text(TypeText(model, TypeId(word)));
    case AttributeKind::kTensor:
      return append_text(TypeText(model, model[ConstantId(word)].type));
    case AttributeKind::kGraph:
      return append_text(GraphText(model, GraphId(word)));
    case AttributeKind::kReference:
      return append_text(absl::StrCat("@", model[StringId(word)]));
    case AttributeKind::kJson:
      return absl::StrAppend(&out, model[StringId(word)]);
  }
}

}  // namespace

void AppendDim(std::string& out, const Model& model, Dim dim) {
  if (dim.is_number()) return absl::StrAppend(&out, dim.number());
  absl::StrAppend(&out, dim.is_named() ? model[dim.name()] : "?");
}

std::string TypeText(const Model& model, TypeId id) {
  const Type& type = model[id];
  std::string text;
  for (const auto& [kind, opening] : kContainerOpenings) {
    if (kind == type.kind) text = std::string(opening);
  }
  absl::StrAppend(&text, Info(type.element).name);
  if (type.kind == TypeKind::kMap) text += ',';
  if (type.member != kUnknownType) text += TypeText(model, type.member);
  if (type.has_rank) {
    text += '[';
    for (bool first = true; const Dim dim : model[type.dims]) {
      if (!std::exchange(first, false)) text += ',';
      AppendDim(text, model, dim);
    }
    text += ']';
  }
  if (type.kind != TypeKind::kTensor) text += '>';
  return text;
}

std::string ShapelessText(const Model& model, TypeId id) {
  const Type& type = model[id];
  const string_view element = Info(type.element).name;
  if (type.kind == TypeKind::kTensor) return std::string(element);
  const string_view opening =
      std::ranges::find(kContainerOpenings, type.kind, &std::pair<TypeKind, string_view>::first)->second;
  const std::string member =
      type.kind == TypeKind::kSparseTensor ? std::string(element) : ShapelessText(model, type.member);
  if (member.empty() || (type.kind == TypeKind::kMap && element.empty())) return "";
  return type.kind == TypeKind::kMap ? absl::StrCat(opening, element, ",", member, ">")
                                     : absl::StrCat(opening, member, ">");
}

std::string AttributeText(const Model& model, const Attribute& attribute) {
  std::string text = attribute.is_list ? "[" : "";
  for (bool first = true; const Word word : model.items(attribute)) {
    if (!std::exchange(first, false)) text += ',';
    AppendItem(text, model, attribute.kind, word, attribute.is_list);
  }
  if (attribute.is_list) text += ']';
  return text;
}

std::string GraphText(const Model& model, GraphId graph) {
  const string_view name = model[model[graph].name];
  return name.empty() ? absl::StrCat("#", Index(graph)) : std::string(name);
}

std::string QualifiedName(const Model& model, const Op& op) {
  const string_view domain = op.schema ? op.schema->domain : model[op.domain];
  return absl::StrCat(model.dialect(op).name(), ".", domain, domain.empty() ? "" : ".",
                      op.schema ? op.schema->name : model[op.name]);
}

}  // namespace oplens
