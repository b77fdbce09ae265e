#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include <random>

#include "core/inference/infer_types.h"
#include "core/ir/ir_text.h"
#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

// A model with the one input "x".
class Net : public Sketch {
 public:
  explicit Net(string_view type, string_view dialect = "tflite") : Sketch(dialect) {
    builder()[kMainGraph].inputs = builder().AddOperands(std::array{Input(absl::StrCat("x:", type))});
  }

  std::string List(const std::vector<double>& items) {
    std::string name = absl::StrCat("list", lists_++);
    Constant(absl::StrCat(name, ":int32[", items.size(), "]"), items);
    return name;
  }

  std::string Infer(const InputShapes& shapes, string_view result = "y") {
    EXPECT_EQ(InferTypes(builder(), shapes), absl::OkStatus());
    return TypeText(builder().model(), builder()[Value(result)].type);
  }

 private:
  int lists_ = 0;
};

// The shape of one op's result for x of [2,9,7,4]. Its other operands are constants.
std::string TfliteResult(string_view op, const std::vector<std::vector<double>>& lists, string_view options = "{}",
                         string_view weights = "") {
  Net net("float32[?,?,?,4]");
  std::vector<std::string> inputs = {"x"};
  for (const std::vector<double>& list : lists) inputs.push_back(net.List(list));
  if (!weights.empty()) net.Constant(inputs.emplace_back(absl::StrCat("w:float32", weights)));
  net.Node(op, inputs, {"y"}, options);
  return net.Infer({{"x", {2, 9, 7, 4}}});
}

TEST(TfliteRules, CountWindows) {
  constexpr string_view kSteps = R"("stride_h": 2, "stride_w": 1, "dilation_h_factor": 2})";
  EXPECT_EQ(TfliteResult("CONV_2D", {}, absl::StrCat(R"({"padding": "SAME", )", kSteps), "[8,3,2,4]"), "[2,5,7,8]");
  EXPECT_EQ(TfliteResult("CONV_2D", {}, absl::StrCat(R"({"padding": "VALID", )", kSteps), "[8,3,2,4]"), "[2,3,6,8]");
}

TEST(TfliteRules, SpreadPadAndSlideAlongEveryAxis) {
  EXPECT_EQ(TfliteResult("DILATE", {{1, 2, 3, 1}}, "{}", "[]"), "[2,17,19,4]");
  EXPECT_EQ(TfliteResult("REDUCE_WINDOW", {{0}, {1, 3, 2, 1}, {1, 2, 1, 1}, {1, 1, 3, 1}}), "[2,4,4,4]");
  constexpr string_view kPads =
      R"({"edge_padding_low": [0, 1, -2, 0], "edge_padding_high": [1, 0, 0, 0], "interior_padding": [0, 0, 1, 0]})";
  EXPECT_EQ(TfliteResult("STABLEHLO_PAD", {}, kPads, "[]"), "[3,10,11,4]");
}

TEST(TfliteRules, ReadNarrowIntegerParameters) {
  Net net("float32[?]");
  net.Constant("pads:int16[1,2]", {1, 2});
  net.Node("PAD", {"x", "pads"}, {"y"});
  EXPECT_EQ(net.Infer({{"x", {4}}}), "[7]");
}

TEST(TfliteRules, ReadOperandsAsTheRuntimeDoes) {
  EXPECT_EQ(TfliteResult("FULLY_CONNECTED", {}, "{}", "[5,4]"), "[126,5]");
  EXPECT_EQ(TfliteResult("FULLY_CONNECTED", {}, R"({"keep_num_dims": true})", "[5,4]"), "[2,9,7,5]");
  EXPECT_EQ(TfliteResult("PAD", {{0, 0, 1, 2, 0, 3, 0, 0}}), "[2,12,10,4]");
  EXPECT_EQ(TfliteResult("SLICE", {{0, 2, 0, 1}, {1, -1, 3, -1}}), "[1,7,3,3]");
  EXPECT_EQ(TfliteResult("MEAN", {{1, 2}}), "[2,4]");
  EXPECT_EQ(TfliteResult("MEAN", {{1, 1}}), "[2,7,4]");
  // x[None, ..., ::-2, 0]
  EXPECT_EQ(TfliteResult(
                "STRIDED_SLICE", {{0, 0, 0, 0}, {0, 0, 0, 1}, {1, 1, -2, 1}},
                R"({"new_axis_mask": 1, "ellipsis_mask": 2, "begin_mask": 4, "end_mask": 4, "shrink_axis_mask": 8})"),
            "[1,2,9,4]");
}

// How Keras flattens a sequence for a dense layer. The file's own starting shape for the result would be [1,4].
TEST(TfliteRules, FollowTheBatchThroughShapeArithmetic) {
  for (const bool gives_shapes : {false, true}) {
    Net net("float32[?,16,4]");
    net.Node("SHAPE", {"x"}, {"shape:int32[3]"});
    net.Node("STRIDED_SLICE", {"shape", net.List({0}), net.List({1}), net.List({1})}, {"batch:int32[]"},
             R"({"shrink_axis_mask": 1})");
    net.Constant("length:int32[]", {16});
    net.Constant("width:int32[]", {4});
    net.Node("MUL", {"batch", "length"}, {"rows:int32[]"});
    net.Node("PACK", {"rows", "width"}, {"flat:int32[2]"});
    net.Node("RESHAPE", {"x", "flat"}, {"y:float32[?,?]"});
    const char* expected = gives_shapes ? "float32[48,4]" : "float32[?,?]";
    EXPECT_EQ(net.Infer(gives_shapes ? InputShapes{{"x", {3, 16, 4}}} : InputShapes()), expected);
    EXPECT_EQ(TypeText(net.builder().model(), net.builder()[net.Value("y")].initial_type), expected);
  }
}

TEST(TfliteRules, DoNotTakeAnUnknownRankForAScalar) {
  Net net("float32[?,4]");
  net.Node("custom::Mine", {"x"}, {"unranked:float32[]"});
  net.Node("ADD", {"unranked", "x"}, {"y:float32[?,5,4]"});
  EXPECT_EQ(net.Infer({{"x", {1, 4}}}), "float32[?,5,4]");
}

TEST(TfliteRules, SurviveOperandsAndOptionsThatMakeNoSense) {
  std::mt19937 random(1);
  const auto number = [&] {
    return random() % 8 ? static_cast<int>(random() % 6) - 2 : random() % 2 ? INT_MAX : INT_MIN;
  };
  for (const OpSchema* op : Dialect::Get("circle").AllOps()) {
    Net net("int32[?,3,2]", "circle");
    std::vector<std::string> values = {"x", ""};
    for (size_t size = 0; size < 10; ++size) {
      std::vector<double> items(size / 2);
      std::ranges::generate(items, number);
      values.push_back(net.List(items));
    }
    for (int i = 0; i < 60 && op->Section("shape"); ++i) {
      std::vector<std::string> inputs(random() % 4 ? op->inputs.size() : random() % 5), outputs(random() % 3), options;
      for (std::string& input : inputs) input = values[random() % values.size()];
      for (std::string& output : outputs) output = absl::StrCat("r", random() % 20, ":int32");
      for (const AttributeSchema& option : op->attributes) {
        if (option.kind == AttributeKind::kInt && random() % 2)
          options.push_back(absl::StrCat("\"", option.name, "\":", number()));
      }
      net.Node(op->name, inputs, outputs, absl::StrCat("{", absl::StrJoin(options, ","), "}"));
      values.insert(values.end(), outputs.begin(), outputs.end());
    }
    EXPECT_EQ(net.Infer({{"x", {2, 3, 2}}}, "x"), "int32[2,3,2]") << op->name;
  }
}

}  // namespace
}  // namespace oplens::test
