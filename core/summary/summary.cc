#include "core/summary/summary.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

using Visit = absl::FunctionRef<void(string_view, string_view)>;

// A summary is for reading; a node's attributes have the whole of each value.
constexpr size_t kMostItemsShown = 16;
constexpr size_t kMostBytesShown = 256;

// Floats print as C's %g does, which is also StrCat's way.
std::string ItemText(const Model& model, const Attribute& attribute, Word word) {
  if (attribute.kind == AttributeKind::kFloat || attribute.kind == AttributeKind::kDouble) {
    return absl::StrCat(ToDouble(word));
  }
  std::string text = AttributeText(model, {attribute.name, attribute.kind, false, word});
  if (text.size() > kMostBytesShown) {
    const size_t size = text.size();
    text.resize(kMostBytesShown);
    while (!text.empty() && !absl::ascii_isascii(text.back())) text.pop_back();  // Keeps characters whole.
    absl::StrAppend(&text, "... (", size, " bytes)");
  }
  return text;
}

std::string OptionText(const Model& model, const Attribute& attribute) {
  const std::span<const Word> items = model.items(attribute);
  if (!attribute.is_list) return ItemText(model, attribute, items[0]);
  std::string text = "(";
  for (size_t i = 0; i < std::min(items.size(), kMostItemsShown); ++i) {
    absl::StrAppend(&text, i ? ", " : "", ItemText(model, attribute, items[i]));
  }
  if (items.size() > kMostItemsShown) absl::StrAppend(&text, ", ... ", items.size() - kMostItemsShown, " more");
  return text + ')';
}

void VisitOperands(const SymbolTable& symbols, EntryId entry, Visit visit) {
  const Model& model = symbols.model();
  const NodeId node = symbols[entry].node;
  const GraphId graph = symbols[entry].graph;
  const bool made_up = symbols.MadeUpOperand(node) != nullptr;
  // The virtual nodes for missing operands come just before the operator, in order.
  uint32_t stand_in = Index(entry) - std::ranges::count(model.inputs(node), kNoValue) - made_up;
  uint32_t position = 0;
  for (const OperandGroup& group : GroupOperands(model, node, Side::kInputs)) {
    for (uint32_t member = 0; const ValueId value : group.values) {
      const std::string symbol = symbols.Symbol(value == kNoValue ? EntryId{stand_in++} : symbols.Of(value), graph);
      if (!group.schema) {
        visit(absl::StrCat("input", position), symbol);
      } else if (group.schema->numbered) {
        visit(absl::StrCat(group.schema->name, member), symbol);
      } else {
        visit(group.schema->name, symbol);
      }
      ++member;
      ++position;
    }
  }
  if (made_up) visit(model.op(node).schema->inputs.back().name, symbols.Symbol(EntryId{stand_in}, graph));
  for (const NodeId control : model[model[node].control_inputs])
    visit("after", symbols.Symbol(symbols.Of(control), graph));
}

void VisitOptions(const Model& model, NodeId node, Visit visit) {
  absl::InlinedVector<const Attribute*, 16> shown;
  if (const OpSchema* schema = model.op(node).schema) {
    for (const Label& label : schema->labels) {
      const size_t before = shown.size();
      std::string text;
      for (const std::string& field : label.fields) {
        const Attribute* attribute = model.FindAttribute(node, field);
        if (!attribute) break;
        absl::StrAppend(&text, shown.size() > before ? "," : "", OptionText(model, *attribute));
        shown.push_back(attribute);
      }
      if (shown.size() - before == label.fields.size()) {
        visit(label.text, text);
      } else {
        shown.resize(before);
      }
    }
  }
  ForEachAttribute(model, node, [&](const Attribute& attribute) {
    if (std::ranges::find(shown, &attribute) == shown.end()) visit(model[attribute.name], OptionText(model, attribute));
  });
}

void VisitStoredValue(const Model& model, const Value& value, Visit visit) {
  constexpr size_t kMostElementsShown = 8;
  visit("name", model[value.name]);
  visit("type", TypeText(model, value.type));
  if (const auto integers = ReadIntegers(model, value.constant, kMostElementsShown)) {
    const bool is_unsigned = Info(model[value.type].element).family == ElementFamily::kUnsigned;
    const auto format = [&](std::string* out, int64_t n) {
      is_unsigned ? absl::StrAppend(out, static_cast<uint64_t>(n)) : absl::StrAppend(out, n);
    };
    visit("values", absl::StrCat("(", absl::StrJoin(*integers, ", ", format), ")"));
  } else if (const auto numbers = ReadNumbers(model, value.constant, kMostElementsShown)) {
    visit("values", absl::StrCat("(", absl::StrJoin(*numbers, ", "), ")"));
  }
}

std::string ResultOpName(const Model& model, const Op& op) {
  const nlohmann::json* stated = op.schema ? op.schema->Section("result_node") : nullptr;
  if (stated) return *stated;
  const string_view name = op.schema ? op.schema->name : model[op.name];
  return absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"_", ""}})) + "OUT";
}

}  // namespace

std::string OpName(const Model& model, const Entry& entry) {
  const auto virtual_op = [&](string_view name) {
    return absl::StrCat(model.dialect().TextSetting("virtual_prefix"), name);
  };
  switch (entry.kind) {
    case EntryKind::kOperator:
      break;
    case EntryKind::kInput:
      return virtual_op("INPUT");
    case EntryKind::kConstant:
    case EntryKind::kMadeUpConstant:
      return virtual_op("CONST");
    case EntryKind::kVariable:
      return virtual_op("VARIABLE");
    case EntryKind::kOmitted:
      return virtual_op("OUTPUTEXCLUDE");
    case EntryKind::kResult:
      return virtual_op(ResultOpName(model, model.op(entry.node)));
    case EntryKind::kOutput:
      return virtual_op("OUTPUT");
  }
  return std::string(model[model.op(entry.node).name]);
}

std::string QualifiedOpName(const Model& model, const Entry& entry) {
  if (entry.kind == EntryKind::kOperator) return QualifiedName(model, model.op(entry.node));
  return absl::StrCat(model.dialect().name(), ".", OpName(model, entry));
}

void ForEachArg(const SymbolTable& symbols, EntryId id, Visit visit) {
  const Model& model = symbols.model();
  const Entry& entry = symbols[id];
  switch (entry.kind) {
    case EntryKind::kOperator:
      VisitOperands(symbols, id, visit);
      return VisitOptions(model, entry.node, visit);
    case EntryKind::kConstant:
    case EntryKind::kVariable:
      return VisitStoredValue(model, model[entry.value], visit);
    case EntryKind::kMadeUpConstant:
      return visit("values", OptionText(model, *symbols.MadeUpOperand(entry.node)));
    case EntryKind::kResult:
      visit("input", symbols.Symbol(symbols.Of(entry.node), entry.graph));
      return visit("index", absl::StrCat(entry.port));
    case EntryKind::kOutput:
      return visit("from", symbols.Symbol(symbols.Of(entry.value), entry.graph));
    case EntryKind::kInput:
    case EntryKind::kOmitted:
      return;
  }
}

void ForEachAttribute(const Model& model, NodeId node, absl::FunctionRef<void(const Attribute&)> visit) {
  const std::span<const Attribute> own = model[model[node].attributes];
  for (const Attribute& attribute : own) visit(attribute);
  for (const Attribute& fallback : model[model.op(node).defaults]) {
    if (std::ranges::find(own, fallback.name, &Attribute::name) == own.end()) visit(fallback);
  }
}

string_view Gap(const Model& model, NodeId node) {
  const Op& op = model.op(node);
  if (model[node].gap != kEmptyString) return model[model[node].gap];
  if (op.gap != kEmptyString) return model[op.gap];
  return op.schema && op.schema->has_signature ? "" : "the catalog does not describe this op";
}

std::string QuantizationText(const Model& model, const Quantization& quantization) {
  if (quantization.kind == QuantizationKind::kBlockwise) return absl::StrCat("blocks of ", quantization.block_size);
  const std::span<const float> scales = model[quantization.scales];
  const std::span<const int64_t> points = model[quantization.zero_points];
  if (quantization.kind == QuantizationKind::kOther || scales.empty())
    return std::string(model[quantization.description]);

  const auto [lowest, highest] = std::ranges::minmax(scales);
  std::string text = scales.size() == 1 ? absl::StrCat("scale ", lowest)
                                        : absl::StrCat(scales.size(), " scales along axis ", quantization.axis,
                                                       ", from ", lowest, " to ", highest);
  if (points.empty()) return text;
  const auto [first, last] = std::ranges::minmax(points);
  return first == last ? absl::StrCat(text, ", zero point ", first)
                       : absl::StrCat(text, ", zero points from ", first, " to ", last);
}

}  // namespace oplens
