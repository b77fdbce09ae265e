// The summary, and the report on quantization.

#include <nlohmann/json.hpp>

#include "tests/support/onnx_file.h"
#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"
#include "tests/unit/diff/lines.h"

namespace oplens::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

std::string Tower(float weight, const std::string& last_activation, int32_t axis = 1) {
  TfliteFile file;
  int x = file.Input("x", "float32[1,4]");
  for (int i = 0; i < 14; ++i) {
    const int filter = file.Constant(absl::StrCat("w", i), "float32[4,4]", Pack(std::vector<float>(16, weight + i)));
    x = file.Apply("FULLY_CONNECTED", {x, filter, -1}, absl::StrCat("block", i, "/dense"), "float32[1,4]",
                   {{"fused_activation_function", i == 13 ? last_activation : "RELU"}});
  }
  file.Output(
      file.Apply("CUMSUM", {x, file.Constant("axis", "int32[]", Pack<int32_t>({axis}))}, "head/sum", "float32[1,4]"));
  return file.Bytes();
}

TEST(DiffReport, PutsStructureBeforeWeightsAndCanLeaveThemOut) {
  const Scratch scratch;
  const std::string before = scratch.Write("old.tflite", Tower(1, "RELU"));
  const std::string after = scratch.Write("new.tflite", Tower(0.5, "TANH"));
  const Finished full = Oplens({"diff", before, after});
  EXPECT_TRUE(
      Prints(full, 1,
             {"14 nodes changed (13 only in weights)", "option 1, weights 14",
              "Layers\n  block13  1 changed: option, weights\n  and 13 more layers", "and 3 more nodes (--all)"}));
  EXPECT_LT(full.out.find("RELU -> TANH"), full.out.find("block0/dense"));
  EXPECT_THAT(Oplens({"diff", before, after, "--all"}).out, HasSubstr("block12/dense"));
  EXPECT_TRUE(
      Prints(Oplens({"diff", before, after, "--ignore", "weights"}), 1, {"1 node changed, leaving out weights"}));
  EXPECT_TRUE(
      Prints(Oplens({"diff", before, after, "--ignore", "weights,option"}), 0, {"no differences, leaving out"}));
  EXPECT_TRUE(Prints(Oplens({"diff", before, after, "--ignore", "wieghts"}), 2, {"is none of op, option"}));
  const nlohmann::json reply = OplensJson({"diff", before, after});
  EXPECT_EQ(reply["summary"]["layers"][0]["name"], "block13");
  EXPECT_EQ(reply["nodes"][0]["group"], "GROUP_WEIGHTS");
}

TEST(DiffReport, CountsAnAxisAsStructure) {
  Aspects weights;
  weights.Add(Change::Aspect::kWeights);
  EXPECT_THAT(Lines(Tower(1, "RELU"), Tower(2, "RELU", 0), weights), testing::ElementsAre(HasSubstr("[1] -> [0]")));
}

TEST(DiffReport, CountsAQuantizedBiasAsWeights) {
  using namespace onnx_file;
  const auto build = [](double bias) {
    return onnx_file::Model(Initializer("b:int32[2]", {bias}) + Initializer("s:float32[]", {bias}) +
                            onnx_file::Node("DequantizeLinear", {"b", "s"}, {"y"}) + Output("y"));
  };
  Aspects weights;
  weights.Add(Change::Aspect::kWeights);
  EXPECT_THAT(Lines(build(1), build(2), weights), testing::IsEmpty());
  EXPECT_EQ(DiffOf(build(1), build(2)).nodes.at(0).group, Diff::Group::kQuantization);
}

// The float weights [[1, 2], [3, 4]] have the norm sqrt(30). Every form below dequantizes to [[1, 2], [3, 4.5]].
void ExpectOneError(const std::string& float_bytes, const std::string& bytes) {
  const Diff diff = DiffOf(float_bytes, bytes);
  ASSERT_TRUE(diff.quantization);
  ASSERT_EQ(diff.quantization->quantized_weights.size(), 1);
  const QuantizationReport::QuantizedWeights& weights = diff.quantization->quantized_weights[0];
  ASSERT_TRUE(weights.error) << weights.note;
  EXPECT_THAT(weights.error->relative, DoubleNear(0.5 / std::sqrt(30), 1e-6));
  EXPECT_THAT(weights.error->largest, DoubleNear(0.5, 1e-6));
}

TEST(QuantizationReport, SaysWhatStayedFloatInTflite) {
  const auto build = [](bool quantizes) {
    TfliteFile file;
    const int filter = quantizes ? file.Quantize(file.Constant("q", "int8[2,2]", Pack<int8_t>({1, 2, 2, 3})), {1, 1.5})
                                 : file.Constant("w", "float32[2,2]", Pack<float>({1, 2, 3, 4}));
    int x = file.Apply("FULLY_CONNECTED", {file.Input("x", "float32[1,2]"), filter, -1}, "a", "float32[1,2]");
    x = file.Apply("FULLY_CONNECTED", {x, file.Constant("v", "float32[3,2]"), -1}, "b", "float32[1,3]");
    file.Output(file.Apply("EXP", {x}, "y", "float32[1,3]"));
    return file.Bytes();
  };
  ExpectOneError(build(false), build(true));
  const Scratch scratch;
  EXPECT_TRUE(Prints(Oplens({"diff", scratch.Write("a.tflite", build(false)), scratch.Write("b.tflite", build(true))}),
                     1,
                     {"quantized: 0, only their weights: 1, still float: 2", "FULLY_CONNECTED at 0:1, EXP at 0:2",
                      "24 B  float32[3,2]", "9.13%"}));
  EXPECT_FALSE(DiffOf(build(true), build(false)).quantization);
}

TEST(QuantizationReport, AllowsForAFoldedBatchNormButNotForAWrongScale) {
  using namespace onnx_file;
  using onnx_file::Node;
  const std::string head = Input("x:float32[1,2,1,2]") + Output("y");
  const std::string weights = Initializer("w:float32[1,2,1,2]", {10, 20, 30, 40});
  const std::string tripled = onnx_file::Model(
      head + Initializer("w_quantized:int8[1,2,1,2]", {30, 60, 90, 120}) + Initializer("s:float32[]", {1}) +
      Node("DequantizeLinear", {"w_quantized", "s"}, {"d"}) + Node("Conv", {"x", "d"}, {"y"}));
  const auto measure = [&](const std::string& nodes) {
    return DiffOf(onnx_file::Model(head + weights + nodes), tripled).quantization.value().quantized_weights.at(0);
  };
  const auto folded = measure(Initializer("k:float32[1]", {3}) + Node("Conv", {"x", "w"}, {"c"}) +
                              Node("BatchNormalization", {"c", "k", "k", "k", "k"}, {"y"}));
  EXPECT_THAT(folded.error.value().relative, DoubleNear(0, 1e-6));
  const auto wrong = measure(Node("Conv", {"x", "w"}, {"y"}));
  EXPECT_THAT(wrong.error.value().relative, DoubleNear(2, 1e-6));
  EXPECT_EQ(wrong.note, "more than rounding explains");
}

TEST(QuantizationReport, DequantizesEachOnnxForm) {
  using namespace onnx_file;
  using onnx_file::Node;
  const auto model = [](const std::string& nodes) {
    return onnx_file::Model(Input("x:float32[1,2]") + nodes + Output("y"), 21, Opset("com.microsoft", 1));
  };
  const std::string source = model(Initializer("w:float32[2,2]", {1, 2, 3, 4}) + Node("MatMul", {"x", "w"}, {"y"}));
  const std::string by_column = Initializer("q:uint8[2,2]", {11, 14, 13, 19}) + Initializer("s:float32[2]", {1, 0.5}) +
                                Initializer("z:uint8[2]", {10, 10});
  const std::string input = Initializer("xs:float32[]", {1}) + Initializer("xz:uint8[]");
  ExpectOneError(
      source, model(by_column + Node("DequantizeLinear", {"q", "s", "z"}, {"d"}) + Node("MatMul", {"x", "d"}, {"y"})));
  ExpectOneError(source, model(by_column + input + Node("QuantizeLinear", {"x", "xs", "xz"}, {"xq"}) +
                               Node("QLinearMatMul", {"xq", "xs", "xz", "q", "s", "z", "xs", "xz"}, {"yq"}) +
                               Node("DequantizeLinear", {"yq", "xs", "xz"}, {"y"})));
  ExpectOneError(source,
                 model(by_column + Node("DynamicQuantizeLinear", {"x"}, {"xq", "xs", "xz"}) +
                       Node("Mul", {"xs", "s"}, {"both"}) + Node("MatMulInteger", {"xq", "q", "xz", "z"}, {"i"}) +
                       Node("Cast", {"i"}, {"f"}, Int("to", 1)) + Node("Mul", {"f", "both"}, {"y"})));
  // The graph rounds the float weights itself.
  ExpectOneError(
      source,
      model(Initializer("w:float32[2,2]", {1, 2, 3, 4}) + Initializer("s:float32[2]", {1, 1.5}) +
            Initializer("z:int8[2]") + Node("QuantizeLinear", {"w", "s", "z"}, {"q"}, Int("axis", 0)) +
            Node("DequantizeLinear", {"q", "s", "z"}, {"d"}, Int("axis", 0)) + Node("MatMul", {"x", "d"}, {"y"})));
  // Columns of four-bit numbers around 8, each padded to a block of 16: (9, 11), and (4, 9) above a zero point of 0.
  const std::string packed = Initializer("q:uint8[2,1,8]", {0xB9, 0, 0, 0, 0, 0, 0, 0, 0x94}) +
                             Initializer("s:float32[2]", {1, 0.5}) + Initializer("z:uint8[2,1]", {8, 0});
  ExpectOneError(source, model(packed + Node("com.microsoft::MatMulNBits", {"x", "q", "s", "z"}, {"y"},
                                             Int("K", 2) + Int("N", 2) + Int("bits", 4) + Int("block_size", 16))));
}

}  // namespace
}  // namespace oplens::test
