#include "core/compiled/compiled.h"

#include <nlohmann/json.hpp>

#include "core/ir/tensor_data.h"

namespace oplens {

std::span<const EmbeddedFile> CompiledOpFiles();

namespace {

using nlohmann::json;

const std::string& TextIn(const json& object, const char* key) { return object.at(key).get_ref<const std::string&>(); }

const json* CompiledOpEntry(const Model& model, const Op& op) {
  if (op.domain == kEmptyString) return nullptr;
  static const json* const entries = new json(json::parse(CompiledOpFiles().front().contents));
  for (const json& entry : *entries) {
    if (TextIn(entry, "op") == model[op.name] && TextIn(entry, "domain") == model[op.domain]) return &entry;
  }
  return nullptr;
}

// The exact device, from a word at the start of the compiled program.
std::optional<string_view> VariantIn(const Model& model, NodeId node, const json& layout) {
  const auto input = layout.at("input").get<size_t>(), offset = layout.at("offset").get<size_t>();
  const std::span<const ValueId> inputs = model.inputs(node);
  if (input >= inputs.size() || inputs[input] == kNoValue || model[inputs[input]].constant == kNoConstant)
    return std::nullopt;
  const Constant& program = model[model[inputs[input]].constant];
  uint32_t word = 0;
  std::string head(offset + sizeof word, '\0');
  if (program.bytes.size < head.size() || !ReadStoredBytes(model, program, 0, head).ok() ||
      !head.starts_with(TextIn(layout, "starts"))) {
    return std::nullopt;
  }
  std::memcpy(&word, head.data() + offset, sizeof word);
  const std::string code =
      absl::StrCat(absl::Hex(word & std::stoul(TextIn(layout, "mask"), nullptr, 16), absl::kZeroPad8));
  if (!layout.at("names").contains(code)) return std::nullopt;
  return TextIn(layout.at("names"), code.c_str());
}

}  // namespace

bool IsOpaque(const Model& model, const Op& op) { return CompiledOpEntry(model, op) != nullptr; }

std::vector<bool> OpaqueOps(const Model& model) {
  std::vector<bool> is_opaque;
  is_opaque.reserve(model.op_count());
  for (const OpId op : model.ops()) is_opaque.push_back(IsOpaque(model, model[op]));
  return is_opaque;
}

std::optional<CompiledTarget> TargetOf(const Model& model, NodeId node) {
  constexpr size_t kLongestName = 200;
  const json* entry = CompiledOpEntry(model, model.op(node));
  if (!entry) return std::nullopt;
  CompiledTarget target{TextIn(*entry, "target"), TextIn(*entry, "compiler")};
  if (entry->contains("target_attribute")) {
    const Attribute* stated = model.FindAttribute(node, TextIn(*entry, "target_attribute"));
    target.is_exact =
        stated && stated->kind == AttributeKind::kString && !stated->is_list && !model[StringId(stated->word)].empty();
    if (target.is_exact) target.name = model[StringId(stated->word)].substr(0, kLongestName);
  } else if (entry->contains("target_word")) {
    const std::optional<string_view> variant = VariantIn(model, node, entry->at("target_word"));
    target.is_exact = variant.has_value();
    target.name = variant.value_or(target.name);
  }
  return target;
}

std::vector<CompiledPart> CompiledParts(const Model& model) {
  constexpr size_t kMostTargets = 64;
  const std::vector<bool> is_opaque = OpaqueOps(model);
  std::vector<CompiledPart> parts;
  if (std::ranges::count(is_opaque, true) == 0) return parts;
  for (const NodeId node : model.nodes()) {
    const std::optional<CompiledTarget> target =
        is_opaque[Index(model[node].op)] ? TargetOf(model, node) : std::nullopt;
    if (!target) continue;
    const auto part = std::ranges::find(parts, *target, &CompiledPart::target);
    if (part != parts.end()) {
      ++part->node_count;
    } else if (parts.size() < kMostTargets) {
      parts.push_back({*target, 1});
    }
  }
  return parts;
}

}  // namespace oplens
