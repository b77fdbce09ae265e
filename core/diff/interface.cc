#include "core/diff/interface.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/diff/conventions.h"
#include "core/ir/ir_text.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

// Things by name, as text, in the order of the file.
using Texts = std::vector<std::pair<std::string, std::string>>;

// A damaged file may repeat a name.
void NumberRepeats(Texts& texts) {
  absl::flat_hash_map<std::string, int> counts;
  for (auto& [name, text] : texts) {
    if (const int count = ++counts[name]; count > 1) absl::StrAppend(&name, " (", count, ")");
  }
}

void CompareTexts(Texts olds, Texts news, Change::Aspect aspect, std::vector<Change>& changes) {
  if (olds == news) return;
  NumberRepeats(olds);
  NumberRepeats(news);
  const absl::flat_hash_map<string_view, string_view> was(olds.begin(), olds.end()), is(news.begin(), news.end());
  for (const auto& [name, text] : olds) {
    const auto same = is.find(name);
    const string_view now = same == is.end() ? "" : same->second;
    if (now != text) changes.push_back({aspect, name, text, std::string(now)});
  }
  for (const auto& [name, text] : news) {
    if (!was.contains(name)) changes.push_back({aspect, name, "", text});
  }
}

std::string PortText(const Model& model, ValueId value, TypeId stated) {
  const TypeId type = stated != kUnknownType || value == kNoValue ? stated : model[value].type;
  std::string text = type == kUnknownType ? "unknown type" : TypeText(model, type);
  if (value != kNoValue && model[value].quantization != kNoQuantization) {
    absl::StrAppend(&text, ", ", QuantizationText(model, model[model[value].quantization]));
  }
  return text;
}

// A signature's ports are called by name.
Texts SignaturePorts(const Model& model) {
  Texts texts;
  for (const Signature& signature : model.metadata().signatures) {
    if (signature.inputs.empty() && signature.outputs.empty()) texts.emplace_back(signature.name, "a signature");
    for (const auto& [side, ports] : {std::pair("input", &signature.inputs), {"output", &signature.outputs}}) {
      for (const Signature::Port& port : *ports) {
        texts.emplace_back(PortName(signature, side, port), PortText(model, port.value, port.type));
      }
    }
  }
  return texts;
}

// Callers that pass over the signature go by the position of each port in its graph.
Texts SignaturePositions(const Model& model) {
  Texts texts;
  for (const Signature& signature : model.metadata().signatures) {
    for (const bool is_input : {true, false}) {
      const Graph& graph = model[signature.graph];
      absl::flat_hash_map<ValueId, size_t> positions;
      for (size_t i = 0; const ValueId value : model[is_input ? graph.inputs : graph.outputs]) {
        positions.try_emplace(value, i++);
      }
      for (const Signature::Port& port : is_input ? signature.inputs : signature.outputs) {
        if (port.value == kNoValue || !HasListedPorts(model, model[port.value].graph)) continue;
        const auto found = positions.find(port.value);
        texts.emplace_back(PortName(signature, is_input ? "input" : "output", port),
                           found == positions.end() ? "in no position" : absl::StrCat("at position ", found->second));
      }
    }
  }
  return texts;
}

// The main graph's are also called by position.
Texts GraphPorts(const Model& model) {
  Texts texts;
  if (model.graph_count() == 0) return texts;
  for (const bool is_input : {true, false}) {
    size_t position = 0;
    for (const ValueId value : PortsOf(model, kMainGraph, is_input ? &Graph::inputs : &Graph::outputs)) {
      if (value == kNoValue || (is_input && model[value].constant != kNoConstant)) continue;
      texts.emplace_back(absl::StrCat(is_input ? "input " : "output ", position++),
                         absl::StrCat("\"", model[model[value].name], "\" ", PortText(model, value, kUnknownType)));
    }
  }
  return texts;
}

Texts FormatTexts(const Model& model) {
  Texts texts = {{"format", std::string(model.format())}};
  for (const auto& [domain, version] : model.metadata().opsets) {
    texts.emplace_back(domain.empty() ? "opset" : absl::StrCat("opset ", domain), absl::StrCat(version));
  }
  return texts;
}

}  // namespace

std::string PortName(const Signature& signature, string_view side, const Signature::Port& port) {
  return absl::StrCat(signature.name, " ", side, " \"", port.name, "\"");
}

std::vector<Change> CompareSignatures(const Model& old_model, const Model& new_model) {
  std::vector<Change> changes;
  CompareTexts(SignaturePorts(old_model), SignaturePorts(new_model), Change::Aspect::kSignature, changes);
  std::vector<Change> moves;
  CompareTexts(SignaturePositions(old_model), SignaturePositions(new_model), Change::Aspect::kSignature, moves);
  std::ranges::copy_if(moves, std::back_inserter(changes),
                       [](const Change& move) { return !move.old_value.empty() && !move.new_value.empty(); });
  if (old_model.metadata().signatures.empty() || new_model.metadata().signatures.empty()) {
    CompareTexts(GraphPorts(old_model), GraphPorts(new_model), Change::Aspect::kSignature, changes);
  }
  return changes;
}

std::vector<Change> CompareFormats(const Model& old_model, const Model& new_model) {
  std::vector<Change> changes;
  CompareTexts(FormatTexts(old_model), FormatTexts(new_model), Change::Aspect::kFormat, changes);
  return changes;
}

}  // namespace oplens
