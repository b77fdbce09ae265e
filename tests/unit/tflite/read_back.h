#pragma once

#include <gmock/gmock.h>

#include "core/ir/ir_text.h"
#include "tests/support/scratch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {

inline std::shared_ptr<const Model> Open(const TfliteFile& file) { return Must(OpenBytes(file.Bytes())); }

inline testing::AssertionResult IsRefused(const TfliteFile& file, string_view part) {
  return Fails(OpenBytes(file.Bytes()).status(), absl::StatusCode::kInvalidArgument, part);
}

// A chain of nodes of one op.
inline TfliteFile Chain(const std::string& op, int length = 1, const TfliteOptions& options = {},
                        const std::string& dialect = "tflite") {
  TfliteFile file{dialect};
  int x = file.Input("x", "float32[2]");
  for (int i = 0; i < length; ++i) x = file.Apply(op, {x}, absl::StrCat("y", i), "float32[2]", options);
  file.Output(x);
  return file;
}

inline std::string Option(const Model& model, string_view name, uint32_t node = 0) {
  const Attribute* attribute = model.FindAttribute(NodeId{node}, name);
  return attribute ? AttributeText(model, *attribute) : "(absent)";
}

inline std::string Text(const Model& model, StringId text) { return std::string(model[text]); }

}  // namespace oplens::test
