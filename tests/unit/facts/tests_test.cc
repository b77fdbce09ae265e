#include "tests/unit/facts/measure.h"

namespace oplens::test {
namespace {

using enum Truth;

Probe Concatenation() {
  return OneNode("CONCATENATION", {"a:int8[2,7,3,5]", "b:int8[?,4,?]", "c:int8", "d:int8[3,1]"}, "y:int8[25,5,96]",
                 R"({"axis": -3})");
}

TEST(Measure, PicksAndReduces) {
  Concatenation().Expect({
      {R"("shape", "of": "inputs[0]", "at": [0, -1, 9])", "2,5"},
      {R"("shape", "of": "inputs[0]", "from": 1, "to": -1)", "7,3"},
      {R"("shape", "of": "inputs[0]", "from": -1, "to": 1)", ""},
      {R"("shape", "of": "inputs[0]", "from": -9, "reduce": "product")", "210"},
      {R"("shape", "of": "inputs[0]", "sort": true, "from": 2, "reduce": "sum")", "12"},
      {R"("shape", "of": "inputs[0]", "at": {"fact": "attribute", "name": "axis"})", "7"},
      {R"("shape", "of": "inputs[0]", "skip": {"fact": "attribute", "name": "axis"})", "2,3,5"},
      {R"("shape", "of": "inputs[-1]", "at": {"fact": "attribute", "name": "axis"})", "unknown"},
      {R"("shape", "of": "inputs[-1]", "at": "spatial", "default": 1)", "1,3"},
      {R"("shape", "of": "inputs[1:]", "reduce": "max")", "unknown,unknown,3"},
      {R"("shape", "of": "inputs[1]", "batch": 1)", "1,4,unknown"},
      {R"("shape", "of": "inputs[1]", "open": -1, "only": -1, "reduce": "count")", "2"},
      {R"("shape", "of": "inputs[2]", "reduce": "count")", "unknown"},
      {R"("scales", "of": "output", "at": 0)", ""},
      {R"("scales", "of": "output", "at": 0, "default": 0)", "0"},
  });
}

TEST(Measure, Calculates) {
  Concatenation().Expect({
      {R"("rank", "of": "output", "over": 2, "minus": 1, "plus": 5, "times": 3)", "6.5"},
      {R"("shape", "of": "output", "over": 10, "round": "up")", "3,1,10"},
      {R"("shape", "of": "output", "minus": {"fact": "shape", "of": "inputs[1]"})", "unknown,1,unknown"},
      {R"("shape", "of": "output", "minus": {"fact": "shape", "of": "inputs[0]"})", "unknown"},
      {R"("rank", "of": "output", "times": {"fact": "shape", "of": "inputs[3]"})", "9,3"},
      {R"("rank", "of": "output", "times": {"fact": "rank", "of": "inputs[4]"})", ""},
  });
}

TEST(Comparison, Broadcasts) {
  Probe probe = Concatenation();
  EXPECT_EQ(probe.Require(R"("shape", "of": "inputs[3]", "broadcasts_to": {"fact": "shape", "of": "inputs[0]"})"),
            kTrue);
  EXPECT_EQ(probe.Require(R"("shape", "of": "inputs[0]", "broadcasts_to": [3, 1])"), kFalse);
  EXPECT_EQ(probe.Require(R"("shape", "of": "inputs[0]", "broadcasts_with": [3, 1])"), kTrue);
  EXPECT_EQ(probe.Require(R"("shape", "of": "output", "broadcasts_with": [3, 1])"), kFalse);
  EXPECT_EQ(probe.Require(R"("shape", "of": "inputs[3]", "broadcasts_to": {"fact": "shape", "of": "inputs[2]"})"),
            kUnknown);
  EXPECT_EQ(probe.Require(R"("op", "starts_with": "CONCAT")"), kTrue);
  EXPECT_EQ(probe.Require(R"("op", "starts_with": "Flex")"), kFalse);
}

TEST(Comparison, WithWhatIsAbsentIsSkippedButFalseInWhen) {
  Probe probe = OneNode("Conv", {"x:float32[1,3,8,8]", "w:float32[4,3,3,3]"}, "y:float32", "{}", "onnx");
  for (const string_view test : {R"("type", "of": "X", "is_not": {"fact": "type", "of": "B"})",
                                 R"("attribute", "name": "strides", "at": [0, 1], "is": [1, 1])"}) {
    EXPECT_EQ(probe.Require(test), kTrue) << test;
    EXPECT_EQ(probe.When(test), kFalse) << test;
  }
}

TEST(Reads, AreWhatTheFactsLookedAt) {
  Sketch sketch("tflite");
  sketch.Constant("p:int32[1,2]", {1, 1});
  sketch.Node("PAD", {"x:int8[4]", "p"}, {"y:int8[6]"});
  sketch.Quantize("x", {0.5});
  Probe probe(sketch.Finish());
  EXPECT_EQ(probe.ReadsOf(R"("rank", "of": "input", "is": 1)"), Reads::kTypes);
  EXPECT_EQ(probe.ReadsOf(R"("scales", "of": "output", "is": 1)"), Reads::kStorage);
  EXPECT_EQ(probe.ReadsOf(R"("rank", "of": "input", "times": {"fact": "scales", "of": "input"}, "is": 1)"),
            Reads::kScales);
  EXPECT_EQ(probe.ReadsOf(R"("inferred_shape", "of": "output", "is": 6)"), Reads::kAnything);
  EXPECT_EQ(probe.ReadsOf(R"("present", "of": "intermediates[0]", "is": true)"), Reads::kStorage);
}

TEST(Wording, NamesNoFact) {
  Sketch sketch("tflite");
  sketch.Node("ADD", {"a:int8[25,5,96]", "b:int8[4]"}, {"c:int8[]"});
  sketch.Quantize("a", {0.5});
  sketch.Quantize("b", {1, 4});
  Probe probe(sketch.Finish());
  const std::pair<string_view, string_view> cases[] = {
      {R"("type", "of": "y", "is": "bool")", R"("y" is int8)"},
      {R"("shape", "of": "x", "at": "height", "max": 1)", R"("x" is 25 x 5 x 96, so its height is 25)"},
      {R"("shape", "of": "x", "at": [0, 1], "max": 1)",
       R"("x" is 25 x 5 x 96, so its sizes along axes 0 and 1 are 25 x 5)"},
      {R"("shape", "of": "x", "from": 1, "reduce": "product", "max": 1)",
       R"("x" is 25 x 5 x 96, so the product of its sizes from axis 1 on is 480)"},
      {R"("shape", "of": "y", "is": {"fact": "shape", "of": "output"})",
       R"("y" is a vector of 4; the output is a scalar)"},
      {R"("shape", "of": "x", "at": "height", "is": {"fact": "shape", "of": "x", "at": "width"})",
       R"("x" is 25 x 5 x 96, so its height is 25 and its width is 5)"},
      {R"("rank", "of": "y", "is": 2)", R"("y" has 1 dimension)"},
      {R"("is_constant", "of": "y", "is": true)", R"("y" is not constant)"},
      {R"("present", "of": "inputs[2]", "is": true)", "input 2 is missing"},
      {R"("scales", "of": "y", "max": 1)", R"(the scales of "y" are [1, 4])"},
      {R"("scales", "of": "output", "at": 0, "default": 0, "above": 0)", "the scale of the output is not set"},
      {R"("scales", "of": "x", "over": {"fact": "scales", "of": "y", "at": 1}, "min": 1)",
       R"(the scale of "x" over the scale of "y" at position 1 is 0.125)"},
      {R"("quantization", "of": "y", "is": "none")", R"("y" has a scale for each channel)"},
      {R"("attribute", "name": "fused_activation_function", "is": "RELU")", "fused_activation_function is NONE"},
  };
  for (const auto& [test, expected] : cases) EXPECT_EQ(probe.Seen(test), expected);
}

}  // namespace
}  // namespace oplens::test
