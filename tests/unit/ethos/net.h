#pragma once

#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <regex>

#include "core/support/loading/load_profile.h"
#include "core/support/support.h"
#include "tests/support/scratch.h"
#include "tests/unit/support/trial.h"

// Small models to judge on Ethos-U55. tests/conformance compares the same cases with Vela itself.
namespace oplens::test::ethos {

// For each node, the rules that it fails, or "ok". One that cannot be decided ends in "?".
inline std::vector<std::string> Findings(const Model& model) {
  const std::shared_ptr<const Profile> profile = Must(FindBuiltinProfile("ethos-u55"));
  const SupportReport report = Must(Analyze(model, Alone(profile), {}));
  std::vector<std::string> findings;
  for (const NodeId node : model.nodes()) {
    const std::string rules = absl::StrJoin(report.Explain(node), " ", [](std::string* out, const Reason& reason) {
      absl::StrAppend(out, reason.rule->id, reason.finding.verdict == Verdict::kUnknown ? "?" : "");
    });
    findings.push_back(rules.empty() ? "ok" : rules);
  }
  return findings;
}

// A graph input of this type, or a constant if it has elements.
struct Operand {
  std::string type;
  std::vector<double> elements;
};

// Builds a model whose 8-bit and 16-bit tensors are all quantized alike.
class Net {
 public:
  std::string Add(const Operand& operand) {
    const std::string name = Declare(operand.type);
    operand.elements.empty() ? sketch_.Input(name) : sketch_.Constant(name, operand.elements);
    return name;
  }

  std::string Node(string_view op, const std::vector<std::string>& inputs, const std::string& output,
                   string_view attributes = "{}") {
    last_ = Declare(output);
    sketch_.Node(op, inputs, {last_}, attributes);
    return last_;
  }

  // The last node's result is a graph output, and so are `others`.
  std::vector<std::string> Judge(std::vector<std::string> others = {}) {
    others.push_back(last_);
    return Findings(*sketch_.Finish(others));
  }
  Sketch& sketch() { return sketch_; }

 private:
  std::string Declare(const std::string& type) {
    const std::string name = absl::StrCat("t", count_++);
    // "~5" is a dynamic size that is stored as 5.
    const ValueId value = sketch_.Value(absl::StrCat(name, ":", std::regex_replace(type, std::regex("~\\d+"), "?")));
    const TypeId stored = sketch_.builder().ParseType(absl::StrReplaceAll(type, {{"~", ""}})).value_or(kUnknownType);
    sketch_.builder()[value].initial_type = stored;
    if (absl::StrContains(type, "int8") || absl::StartsWith(type, "int16")) sketch_.Quantize(name, {0.5});
    return name;
  }

  Sketch sketch_{"tflite"};
  std::string last_;
  int count_ = 0;
};

inline std::string Judge(string_view op, const std::vector<Operand>& operands, const std::string& output,
                         string_view attributes = "{}") {
  Net net;
  std::vector<std::string> inputs;
  inputs.reserve(operands.size());
  for (const Operand& operand : operands) inputs.push_back(net.Add(operand));
  net.Node(op, inputs, output, attributes);
  return net.Judge()[0];
}

// An int8 image of one channel.
inline std::string Image(int height, int width) { return absl::StrFormat("int8[1,%d,%d,1]", height, width); }

inline std::string Window(string_view padding, int stride, string_view more = "") {
  return absl::StrFormat(R"({"padding": "%s", "stride_h": %d, "stride_w": %d%s})", padding, stride, stride, more);
}

using Strings = std::vector<std::string>;

}  // namespace oplens::test::ethos
