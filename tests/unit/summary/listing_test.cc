#include "core/summary/listing.h"

#include <absl/strings/match.h>

#include "core/summary/overview.h"
#include "core/summary/summary.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

std::string Listing(const Model& model, bool types = false) {
  const SymbolTable symbols(model);
  std::string text;
  for (const EntryId entry : IdRange<EntryId>(0, symbols.size())) {
    ListEntry(symbols, entry, types, [&](string_view line) { absl::StrAppend(&text, line, "\n"); });
  }
  return text;
}

testing::AssertionResult HasLines(const std::string& listing, string_view lines) {
  if (absl::StrContains(listing, lines)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no\n" << lines << "\nin\n" << listing;
}

TEST(Listing, NumbersInputsConstantsOperatorsAndOutputs) {
  TfliteFile file{.dialect = "circle"};
  const int filter = file.Constant("ker", "float32[4,1,1,3]");
  const int input = file.Input("ifm", "float32[1,?,3,3]");
  file.Output(file.Apply("CONV_2D", {input, filter, -1}, "ofm", "float32[1,?,3,4]",
                         {{"stride_h", 2}, {"stride_w", 1}, {"dilation_w_factor", 3}, {"padding", "VALID"}}));
  EXPECT_EQ(
      Listing(*Must(OpenBytes(file.Bytes()))),
      "In #0 { name: ifm, shape: [ 1 x ? x 3 x 3 ] }\n"
      "Out #0 { name: ofm, shape: [ 1 x ? x 3 x 4 ] }\n"
      "\n"
      "%0 = circle.CIRCLEINPUT()\n"
      "%1 = circle.CIRCLECONST(name: ker, type: float32[4,1,1,3])\n"
      "%2 = circle.CIRCLEOUTPUTEXCLUDE()\n"
      "%3 = circle.CONV_2D(input: %0, filter: %1, bias: %2, stride(h,w): 2,1, dilation(h,w): 1,3, padding: VALID, "
      "fused: NONE, quantized_bias_type: FLOAT32)\n"
      "%4 = circle.CIRCLEOUTPUT(from: %3)\n");
}

TEST(Listing, EachResultHasANodeThatSaysWhichItIs) {
  Sketch sketch("circle");
  sketch.Input("x:int8[]");
  sketch.Constant("k:int32[]", {3});
  sketch.Node("TOPK_V2", {"x", "k"}, {"values:int8[3]", "indices:int32[3]"});
  sketch.Quantize("values", {0.5}, {-128});
  sketch.Node("SUB", {"indices", "nowhere"}, {"y"}, R"({"fused_activation_function": "TANH"})");
  const auto model = sketch.Finish();
  EXPECT_TRUE(HasLines(Listing(*model, true),
                       "In #0 { name: x, shape: [ ] }\n\n"
                       "%0 : Tensor<S8> = circle.CIRCLEINPUT()\n"
                       "%1 : Tensor<S32> = circle.CIRCLECONST(name: k, type: int32[], values: (3))\n"
                       "%2 = circle.TOPK_V2(input: %0, k: %1)\n"
                       "%3 : Tensor<3, S8, scale 0.5, zero point -128> = circle.CIRCLETOPKV2OUT(input: %2, index: 0)\n"
                       "%4 : Tensor<3, S32> = circle.CIRCLETOPKV2OUT(input: %2, index: 1)\n"
                       "%5 : Tensor<?, ?> = circle.SUB(x: %4, y: (null), fused: TANH, pot_scale_int16: true)\n"));
}

TEST(Listing, ShowsOptionsPlainly) {
  Sketch sketch("circle");
  sketch.Input("x");
  sketch.Node("SQUEEZE", {"x"}, {"a"}, R"({"squeeze_dims": [0, 2]})");
  sketch.Node("LEAKY_RELU", {"a"}, {"b"}, R"({"alpha": 0.2})");
  sketch.Node("RESHAPE", {"b"}, {"c"}, R"({"new_shape": [-1, 4]})");
  sketch.Node("ADD", {"c", "c"}, {"d"});
  EXPECT_TRUE(HasLines(Listing(*sketch.Finish()),
                       "%1 = circle.SQUEEZE(input: %0, squeeze_dims: (0, 2))\n"
                       "%2 = circle.LEAKY_RELU(features: %1, alpha: 0.2)\n"
                       "%3 = circle.CIRCLECONST(values: (-1, 4))\n"
                       "%4 = circle.RESHAPE(tensor: %2, shape: %3, new_shape: (-1, 4))\n"
                       "%5 = circle.ADD(x: %4, y: %4, fused: NONE, pot_scale_int16: true)\n"));
}

TEST(Listing, AnUnknownOpIsPartialAndSaysWhy) {
  Sketch sketch("onnx");
  sketch.Input("x");
  sketch.Node("acme::Frob", {"x"}, {"y"}, R"({"level": 2})");
  EXPECT_TRUE(HasLines(Listing(*sketch.Finish()),
                       "; the catalog does not describe this op\n%1 = onnx.acme.Frob(input0: %0, level: 2, ...)\n"));
}

TEST(Listing, NamesVariadicOperandsByTheirCount) {
  Sketch sketch("tensorflow");
  for (const char* input : {"a", "b", "axis"}) sketch.Input(input);
  sketch.Node("ConcatV2", {"a", "b", "axis"}, {"y"}, R"({"N": 2})");
  EXPECT_TRUE(
      HasLines(Listing(*sketch.Finish()), "tensorflow.ConcatV2(values: %0, values: %1, axis: %2, N: 2, Tidx: int32)"));
}

TEST(Listing, AnOptionCanChangeWhatTheOperandsAre) {
  Sketch sketch("tflite");
  for (const char* input : {"a", "b", "c"}) sketch.Input(input);
  sketch.Node("LSTM", {"a", "b", "c"}, {"y"}, R"({"kernel_type": "BASIC"})");
  sketch.Node("LSTM", {"a", "b"}, {"z"});
  const std::string listing = Listing(*sketch.Finish());
  EXPECT_TRUE(HasLines(listing, "LSTM(input: %0, previous_activation: %1, weights: %2,"));
  EXPECT_TRUE(HasLines(listing, "LSTM(input: %0, input_to_input_weights: %1,"));
}

TEST(Overview, CountsOpsAndSharedBytesOnce) {
  Sketch sketch("tflite");
  const ValueId weights = sketch.Constant("w:float32[8]");
  const ValueId twin = sketch.Value("twin:float32[8]");
  sketch.builder()[twin].constant = sketch.builder()[weights].constant;
  sketch.Node("ABS", {"w"}, {"a"});
  sketch.Node("ADD", {"a", "w"}, {"b"}, "{}", 1);
  sketch.Node("ADD", {"b", "twin"}, {"c"}, "{}", 2);
  const auto model = sketch.Finish();
  const Overview overview(*model);
  ASSERT_EQ(overview.op_counts.size(), 2);
  EXPECT_EQ(overview.op_counts[0].op, "ADD");
  EXPECT_EQ(overview.op_counts[0].count, 2);
  EXPECT_EQ(overview.constants.stored_bytes, 32);
  EXPECT_EQ(overview.constants.dense_bytes, 64);
}

}  // namespace
}  // namespace oplens::test
