#include "core/diff/interface.h"

#include "core/ir/ir_text.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

// Things by name, as text, in the order of the file.
using Texts = std::vector<std::pair<std::string, std::string>>;

void CompareTexts(const Texts& olds, const Texts& news, Change::Aspect aspect, std::vector<Change>& changes) {
  if (olds == news) return;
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
    for (const auto& [side, ports] : {std::pair("input", &signature.inputs), {"output", &signature.outputs}}) {
      for (const Signature::Port& port : *ports) {
        texts.emplace_back(absl::StrCat(signature.name, " ", side, " \"", port.name, "\""),
                           PortText(model, port.value, port.type));
      }
    }
  }
  return texts;
}

// The main graph's are also called by position.
Texts GraphPorts(const Model& model) {
  Texts texts;
  if (model.graph_count() == 0) return texts;
  const Graph& graph = model[kMainGraph];
  for (const bool is_input : {true, false}) {
    for (size_t position = 0; const ValueId value : model[is_input ? graph.inputs : graph.outputs]) {
      if (value == kNoValue || (is_input && model[value].constant != kNoConstant)) continue;
      texts.emplace_back(absl::StrCat(is_input ? "input " : "output ", position++),
                         absl::StrCat("\"", model[model[value].name], "\" ", PortText(model, value, kUnknownType)));
    }
  }
  return texts;
}

Texts FormatTexts(const Model& model) {
  Texts texts = {{"format", std::string(model.dialect().name())}};
  for (const auto& [domain, version] : model.metadata().opsets) {
    texts.emplace_back(domain.empty() ? "opset" : absl::StrCat("opset ", domain), absl::StrCat(version));
  }
  return texts;
}

}  // namespace

std::vector<Change> CompareSignatures(const Model& old_model, const Model& new_model) {
  std::vector<Change> changes;
  CompareTexts(SignaturePorts(old_model), SignaturePorts(new_model), Change::Aspect::kSignature, changes);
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
