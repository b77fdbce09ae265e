#pragma once

#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "core/support/facts/evaluator.h"
#include "core/support/loading/profile_reader.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test {

// One node of a model. Measures and tests are written as JSON, less the braces and the key "fact".
class Probe {
 public:
  explicit Probe(std::shared_ptr<const Model> model, uint32_t node = 0) : model_(std::move(model)), node_{node} {}

  std::string Read(string_view measure) {
    const Measure parsed = TestReader(profile, {}).ReadMeasure(Json(measure));
    return absl::StrJoin(NewEvaluator().Read(parsed).items, ",",
                         [](std::string* out, const Datum& item) { *out += DatumText(item); });
  }
  void Expect(std::initializer_list<std::pair<string_view, string_view>> cases) {
    for (const auto& [measure, expected] : cases) EXPECT_EQ(Read(measure), expected) << measure;
  }
  Truth Require(string_view test, std::string* seen = nullptr) {
    Rule rule;
    rule.rows = {Parse(test)};
    return NewEvaluator().Holds(rule, seen);
  }
  Truth When(string_view test) { return NewEvaluator().When(Parse(test)); }
  std::string Seen(string_view test) {
    std::string seen;
    Require(test, &seen);
    return seen;
  }
  Reads ReadsOf(string_view test) {
    Evaluator evaluator = NewEvaluator();
    evaluator.When(Parse(test));
    return evaluator.TakeReads();
  }

  Profile profile;

 private:
  static nlohmann::json Json(string_view text) {
    return nlohmann::json::parse(absl::StrCat(R"({"fact": )", text, "}"));
  }
  Tests Parse(string_view test) const { return TestReader(profile, {}).ReadTests(nlohmann::json::array({Json(test)})); }
  Evaluator NewEvaluator() { return {Subject{*model_, profile, node_}, meter_}; }

  std::shared_ptr<const Model> model_;
  NodeId node_;
  WorkMeter meter_;
};

// A node whose operands are written as for Sketch. Those of `constants` follow the other inputs.
inline Probe OneNode(string_view op, std::vector<std::string> inputs, const std::string& output,
                     string_view attributes = "{}", string_view dialect = "tflite",
                     const std::vector<std::pair<std::string, std::vector<double>>>& constants = {}) {
  Sketch sketch(dialect, dialect == "onnx" ? 21 : 1);
  for (const auto& [constant, elements] : constants) {
    sketch.Constant(constant, elements);
    inputs.push_back(constant);
  }
  sketch.Node(op, inputs, {output}, attributes);
  return Probe(sketch.Finish());
}

}  // namespace oplens::test
