#pragma once

#include "core/support/support.h"

namespace oplens {

// Would a backend take this op with these types? What a question leaves out, such as shapes and scales, is unknown.
struct OpQuestion {
  // "ADD", "onnx.Conv", "custom.MyOp". Without a dialect, the backend's own is tried first, then its formats. An op of
  // the backend's own dialect is judged as it is, and not lowered.
  std::string op;
  // "float32", "int8[1,4]", or a native type such as "FloatTy"; "const " in front for a constant; "" if omitted.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  // Values as JSON, or bare text. One that is left out has its default, but cannot be the cause of a refusal.
  std::vector<std::pair<std::string, std::string>> attributes;
  int version = 0;  // An opset or operator version; 0 for the newest that the backend knows.
};

// The verdict on a model of that one node.
struct OpAnswer {
  std::shared_ptr<const Model> model;
  SupportReport report;
};

// NotFound for an op, InvalidArgument for a type or attribute, that does not exist.
absl::StatusOr<OpAnswer> JudgeOp(const Stack& stack, const OpQuestion& question);

}  // namespace oplens
