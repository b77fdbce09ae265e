#include "core/support/op_question.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

Trial OnGlow(std::shared_ptr<const Model> model) { return {std::move(model), FindBuiltinProfile("glow-opencl")}; }

Verdict Ask(const std::string& op, string_view inputs, string_view outputs) {
  return Must(JudgeOp(Alone(FindBuiltinProfile("glow-opencl")),
                      {op, absl::StrSplit(inputs, ',', absl::SkipEmpty()), absl::StrSplit(outputs, ',')}))
      .report.verdict(NodeId{0});
}

TEST(Glow, JudgesItsOwnKindsByTypesWithoutLowering) {
  EXPECT_EQ(Ask("Convolution", "Int8QTy,Int8QTy,Int32QTy", "Int8QTy"), Verdict::kSupported);
  EXPECT_EQ(Ask("Convolution", "Int8QTy,Int8QTy,Int32ITy", "Int8QTy"), Verdict::kUnsupported);
  EXPECT_EQ(Ask("MaxPool", "FloatTy", "FloatTy,Int64ITy"), Verdict::kSupported);
  EXPECT_EQ(Ask("Reshape", "UInt4FusedQTy", "BoolTy"), Verdict::kSupported);
  EXPECT_EQ(Ask("Concat", "FloatTy,FloatTy,Int8QTy", "FloatTy"), Verdict::kUnsupported);
  EXPECT_EQ(Ask("FullyConnected", "FloatTy,FloatTy,FloatTy", "FloatTy"), Verdict::kUnsupported);
  EXPECT_EQ(Ask("FULLY_CONNECTED", "float32,float32,float32", "float32"), Verdict::kSupported);
  EXPECT_EQ(Ask("ADD", "float32,float32", "float32"), Verdict::kSupported);
}

TEST(Glow, LowersRepeatedly) {
  const Trial trial =
      OnGlow(OneNode("FULLY_CONNECTED", {"x:float32[1,2]", "const w:float32[2,2]", "const b:float32[2]"},
                     {"y:float32[1,2]"}, R"({"fused_activation_function": "RELU6"})", "circle"));
  EXPECT_EQ(trial.Rules(), "");
  EXPECT_EQ(trial.Becomes(), "Transpose, MatMul, BatchedAdd, Splat, Max, Splat, Min");
}

TEST(Glow, BroadcastsOnlyUnequalShapes) {
  const auto add = [](const std::string& y) {
    return OnGlow(OneNode("Add", {"x:float32[n,2]", "y:" + y}, {"z:float32[n,2]"}, "{}", "onnx"));
  };
  EXPECT_EQ(add("float32[n,2]").Becomes(), "Add");
  EXPECT_EQ(add("float32[2]").Becomes(), "Reshape, Touch, InsertTensor, Add");
  EXPECT_EQ(add("float32[?,2]").Rules(), "");
}

TEST(Glow, BlamesTheLoweredNode) {
  Sketch sketch("tflite");
  sketch.Node("LOGISTIC", {"x:int8[1]"}, {"y:int8[1]"});
  sketch.Node("LEAKY_RELU", {"y"}, {"z:int8[1]"});
  sketch.Node("RESHAPE", {"raw:int8[1]"}, {"flat:int8[1]"});
  for (const string_view value : {"x", "y", "z"}) sketch.Quantize(value, {1});
  const Trial trial = OnGlow(sketch.Finish());
  EXPECT_NE(trial.Messages(0).find("it has no glow.IntLookupTable"), std::string::npos);
  EXPECT_NE(trial.Messages(1).find("in CmpLTE, \"LHS\" is Int8QTy"), std::string::npos);
  EXPECT_EQ(trial.Rules(2), "loadable-types");
}

TEST(Glow, ChecksBeyondTypes) {
  const auto onnx = [](string_view op, const std::string& x, string_view attributes) {
    return OnGlow(OneNode(op, {"x:float32" + x}, {"y:float32"}, attributes, "onnx")).Rules();
  };
  EXPECT_EQ(onnx("MaxPool", "[1,1,4,4]", R"({"kernel_shape": [2, 2]})"), "");
  EXPECT_EQ(onnx("MaxPool", "[1,1,4,4]", R"({"kernel_shape": [2, 3], "strides": [1, 2]})"),
            "square-kernel square-stride");
  EXPECT_EQ(onnx("MaxPool", "[1,1,4]", R"({"kernel_shape": [2]})"), "op-lowering?");
  EXPECT_EQ(onnx("GlobalAveragePool", "[1,1,4,5]", "{}"), "square-kernel");
  EXPECT_EQ(onnx("GlobalAveragePool", "[1,1,h,w]", "{}"), "square-kernel?");
  EXPECT_EQ(onnx("ReduceSum", "[2,2,2,2]", R"({"axes": [0]})"), "");
  EXPECT_EQ(onnx("ReduceSum", "[2,2,2,2,2]", R"({"axes": [0]})"), "reduction-rank");
  EXPECT_EQ(onnx("Elu", "[2]", "{}"), "op-listed");
  EXPECT_EQ(onnx("LSTM", "[2]", "{}"), "undescribed?");
}

}  // namespace
}  // namespace oplens::test
