#pragma once

#include <absl/strings/str_join.h>

#include "core/ir/ir_text.h"
#include "tests/support/scratch.h"
#include "tests/support/tensorflow_file.h"

// Models as short strings, for tests to compare.
namespace oplens::test {

inline std::shared_ptr<const Model> OpenAsBinary(string_view graph_def_text) {
  return Must(OpenBytes(TensorflowBinary(graph_def_text)));
}

// "a b:1".
inline std::string Names(const Model& model, std::span<const ValueId> values) {
  return absl::StrJoin(values, " ", [&](std::string* out, ValueId value) {
    absl::StrAppend(out, value == kNoValue ? "_" : model[model[value].name]);
  });
}

// "a=float32[2] b:1=int32".
inline std::string Typed(const Model& model, std::span<const ValueId> values) {
  return absl::StrJoin(values, " ", [&](std::string* out, ValueId value) {
    absl::StrAppend(out, model[model[value].name], "=", TypeText(model, model[value].type));
  });
}

inline std::string InputsOf(const Model& model, string_view node) {
  return Names(model, model.inputs(Must(model.FindNode(node))));
}

inline std::string OutputsOf(const Model& model, string_view node) {
  return Typed(model, model.outputs(Must(model.FindNode(node))));
}

inline std::string AttributeOf(const Model& model, string_view node, string_view name) {
  const Attribute* attribute = model.FindAttribute(Must(model.FindNode(node)), name);
  return attribute ? AttributeText(model, *attribute) : "(absent)";
}

// Why the node is only partially known.
inline std::string GapOf(const Model& model, string_view name) {
  const NodeId node = Must(model.FindNode(name));
  return absl::StrCat(model[model.op(node).gap], model[model[node].gap]);
}

// Every node, with its operands and attributes.
inline std::string Listing(const Model& model) {
  std::string text;
  for (const NodeId node : model.nodes()) {
    absl::StrAppend(&text, model.Address(node), " ", Typed(model, model.outputs(node)), " <- ",
                    model[model.op(node).name], " ", Names(model, model.inputs(node)));
    for (const Attribute& attribute : model[model[node].attributes]) {
      absl::StrAppend(&text, " ", model[attribute.name], "=", AttributeText(model, attribute));
    }
    text += '\n';
  }
  return text;
}

}  // namespace oplens::test
