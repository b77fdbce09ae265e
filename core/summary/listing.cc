#include "core/summary/listing.h"

#include <absl/strings/ascii.h>

#include <nlohmann/json.hpp>

#include "core/ir/ir_text.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

using Print = absl::FunctionRef<void(string_view)>;

// "1 x ? x 3".
std::string DimsText(const Model& model, const Type& type) {
  std::string text;
  for (const Dim dim : model[type.dims]) {
    if (!text.empty()) text += " x ";
    AppendDim(text, model, dim);
  }
  return text;
}

// "FLOAT32", "S8", "U16".
std::string ElementText(ElementType element) {
  const ElementInfo& info = Info(element);
  if (IsInteger(element) && info.name[0] != 'q') {
    return absl::StrCat(info.family == ElementFamily::kSigned ? "S" : "U", int{info.bits});
  }
  return info.name.empty() ? "?" : absl::AsciiStrToUpper(info.name);
}

std::string ResultText(const Model& model, const Value& value) {
  const Type& type = model[value.type];
  if (type.kind != TypeKind::kTensor) return TypeText(model, value.type);
  const std::string dims = type.has_rank ? DimsText(model, type) : "?";
  std::string text = absl::StrCat("Tensor<", dims, dims.empty() ? "" : ", ", ElementText(type.element));
  if (value.quantization != kNoQuantization)
    absl::StrAppend(&text, ", ", QuantizationText(model, model[value.quantization]));
  return text + '>';
}

// What the entry's symbol stands for, if it is a single value.
ValueId ResultOf(const SymbolTable& symbols, EntryId id) {
  if (symbols[id].kind != EntryKind::kOperator) return symbols[id].value;
  const std::span<const ValueId> outputs = symbols.model().outputs(symbols[id].node);
  return outputs.size() == 1 ? outputs[0] : kNoValue;
}

void PrintPorts(const Model& model, string_view side, Slice<ValueId> ports, Print print) {
  for (uint32_t index = 0; const ValueId port : model[ports]) {
    const Value value = port == kNoValue ? Value() : model[port];
    const Type& type = model[value.type];
    const std::string dims = DimsText(model, type);
    const std::string shape = !type.has_rank ? "?" : dims.empty() ? "[ ]" : absl::StrCat("[ ", dims, " ]");
    print(absl::StrCat(side, " #", index++, " { name: ", model[value.name], ", shape: ", shape, " }"));
  }
}

void PrintHeader(const Model& model, GraphId id, bool follows_another, Print print) {
  const Graph& graph = model[id];
  if (follows_another) print("");
  if (model.graph_count() > 1) {
    print(absl::StrCat("; graph ", Index(id), graph.name == kEmptyString ? "" : ": ", model[graph.name],
                       graph.parent == kNoNode ? "" : ", inside " + model.Address(graph.parent)));
  }
  PrintPorts(model, "In", graph.inputs, print);
  PrintPorts(model, "Out", graph.outputs, print);
  if (graph.inputs.count + graph.outputs.count > 0) print("");
}

// Summaries keep the labels that their users know, which give one option several; the listing has one for each.
string_view ListingLabel(const nlohmann::json* renamed, string_view label) {
  if (!renamed) return label;
  for (const auto& [from, to] : renamed->get_ref<const nlohmann::json::object_t&>()) {
    if (from == label) return to.get_ref<const std::string&>();
  }
  return label;
}

}  // namespace

void ListEntry(const SymbolTable& symbols, EntryId id, bool types, Print print) {
  const Model& model = symbols.model();
  const Entry& entry = symbols[id];
  if (id == symbols.first(entry.graph)) PrintHeader(model, entry.graph, Index(id) > 0, print);
  const string_view gap = entry.kind == EntryKind::kOperator ? Gap(model, entry.node) : "";
  if (!gap.empty()) print(absl::StrCat("; ", gap));

  constexpr size_t kUsualLength = 256;
  std::string line;
  line.reserve(kUsualLength);
  line += symbols.Symbol(id, entry.graph);
  if (const ValueId result = ResultOf(symbols, id); types && result != kNoValue) {
    absl::StrAppend(&line, " : ", ResultText(model, model[result]));
  }
  absl::StrAppend(&line, " = ", QualifiedOpName(model, entry), "(");
  const nlohmann::json* renamed = model.dialect().Setting("listing_labels");
  string_view separator;
  ForEachArg(symbols, id, [&](string_view label, string_view value) {
    absl::StrAppend(&line, std::exchange(separator, ", "), ListingLabel(renamed, label), ": ", value);
  });
  if (!gap.empty()) absl::StrAppend(&line, separator, "...");
  print(line += ')');
}

}  // namespace oplens
