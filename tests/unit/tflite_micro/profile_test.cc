// The boundaries of the tflite-micro profile's main rules. tests/conformance/run compares it with the runtime itself.
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "core/support/loading/load_profile.h"
#include "core/support/support.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "tests/support/tflite_file.h"

namespace oplens {
namespace {

using test::Must;

// "x:int8[1,4]", with what else a rule may ask about it. An empty text is an omitted operand.
struct Operand {
  Operand(const char* value) : text(value) {}             // NOLINT(google-explicit-constructor)
  Operand(std::string value) : text(std::move(value)) {}  // NOLINT(google-explicit-constructor)

  std::string text;
  std::optional<std::vector<double>> elements;
  std::vector<float> scales;
  int64_t zero_point = 0;
};

Operand Constant(Operand operand, std::vector<double> elements = {}) {
  operand.elements = std::move(elements);
  return operand;
}

Operand Scaled(Operand operand, std::vector<float> scales, int64_t zero_point = 0) {
  operand.scales = std::move(scales);
  operand.zero_point = zero_point;
  return operand;
}

// The ids of the rules that a node fails, with "?" after those that are undecided.
std::string Failed(const Model& model, NodeId node) {
  const auto profile = Must(FindBuiltinProfile("tflite-micro@2026.10"));
  const SupportReport report = Must(Analyze(model, {"", {{profile}}}, {}));
  return absl::StrJoin(report.judgement(node).findings, " ", [&](std::string* out, const Finding& finding) {
    absl::StrAppend(out, (*profile)[finding.rule].id, finding.verdict == Verdict::kUnknown ? "?" : "");
  });
}

// The same for a model of one node.
std::string Failed(string_view op, const std::vector<Operand>& inputs, const Operand& output,
                   string_view attributes = "{}", int version = 1) {
  test::Sketch sketch("tflite");
  const auto quantize = [&](const Operand& operand) {
    if (!operand.scales.empty()) sketch.Quantize(operand.text, operand.scales, {operand.zero_point});
  };
  std::vector<std::string> names;
  for (const Operand& input : inputs) {
    names.push_back(input.text);
    if (input.text.empty()) continue;
    input.elements ? sketch.Constant(input.text, *input.elements) : sketch.Input(input.text);
    quantize(input);
  }
  const NodeId node = sketch.Node(op, names, {output.text}, attributes, version);
  quantize(output);
  return Failed(*sketch.Finish({output.text}), node);
}

TEST(TfliteMicro, TheProfileFitsTheCatalogAndCitesASourceForEachRule) {
  const auto file = std::ranges::find(ProfileFiles(), string_view("tflite-micro@2026.10.json"), &EmbeddedFile::name);
  ASSERT_NE(file, ProfileFiles().end());
  const auto profile = Must(ParseProfile(file->contents, file->name));
  for (const Rule& rule : std::span(profile->rules).subspan(kEngineRuleCount)) {
    EXPECT_NE(rule.source.symbol, "") << rule.id;
  }
}

TEST(TfliteMicro, TakesRegisteredOpsOfAnyVersion) {
  EXPECT_EQ(Failed("RELU", {"x:float32[4]"}, "y:float32[4]", "{}", 99), "");
  EXPECT_EQ(Failed("GELU", {"x:float32[4]"}, "y:float32[4]"), "op-listed");
}

TEST(TfliteMicro, ReshapeFillsInOneSize) {
  EXPECT_EQ(Failed("RESHAPE", {"x:float32[2,4]"}, "y:float32[?,2]"), "");
  EXPECT_EQ(Failed("RESHAPE", {"x:float32[2,4]"}, "y:float32[?,?]"), "reshape-open-axes");
  EXPECT_EQ(Failed("RESHAPE", {"x:float32[2,4]"}, "y:float32[1,1]"), "same-element-count");
  EXPECT_EQ(Failed("RESHAPE", {"x:float32[1,1]"}, "y:float32[0]"), "");
}

TEST(TfliteMicro, BoundsTheErrorOfABiasScaleUnlessWeightsArePerChannel) {
  const auto with = [](const std::vector<float>& weight_scales, float bias_scale) {
    return Failed("FULLY_CONNECTED",
                  {Scaled("x:int8[1,4]", {0.5}), Scaled(Constant("w:int8[2,4]"), weight_scales),
                   Scaled(Constant("b:int32[2]"), {bias_scale})},
                  Scaled("y:int8[1,2]", {2}));
  };
  EXPECT_EQ(with({0.5}, 0.289), "");
  EXPECT_EQ(with({0.5}, 0.291), "fully-connected-bias-scale");
  EXPECT_EQ(with({0.5, 0.5}, 0.291), "");
  EXPECT_EQ(with({0.5, 0.5, 0.5}, 0.25), "fully-connected-channel-scales");
}

TEST(TfliteMicro, BoundsTheScalesOfSumsAndComparisons) {
  const auto add = [](float scale) {
    return Failed("ADD", {Scaled("a:int16[4]", {1}), Scaled("b:int16[4]", {scale})}, Scaled("y:int16[4]", {1}));
  };
  EXPECT_EQ(add(16383), "");
  EXPECT_EQ(add(16384), "add-int16-scale-ratio");
  const auto less = [](const Operand& b) { return Failed("LESS", {Scaled("a:int8[4]", {0.5}), b}, "y:bool[4]"); };
  EXPECT_EQ(less(Scaled("b:int8[4]", {0.99})), "");
  EXPECT_EQ(less(Scaled("b:int8[4]", {1})), "comparison-scales");
  EXPECT_EQ(less("b:int8[4]"), "comparison-scales");
}

TEST(TfliteMicro, StridedSliceKnowsThreeOfItsMasks) {
  const auto slice = [](const std::vector<double>& strides, const char* output, string_view attributes) {
    return Failed("STRIDED_SLICE",
                  {"x:float32[3,8]", Constant("b:int32[2]", {1, -2}), Constant("e:int32[2]", {99, 1}),
                   Constant("s:int32[2]", strides)},
                  output, attributes);
  };
  EXPECT_EQ(slice({1, -2}, "y:float32[2,3]", "{}"), "");
  EXPECT_EQ(slice({1, -2}, "y:float32[3,4]", R"({"begin_mask": 1, "end_mask": 2})"), "");
  EXPECT_EQ(slice({1, -2}, "y:float32[3]", R"({"shrink_axis_mask": 1})"), "");
  EXPECT_EQ(slice({1, -2}, "y:float32[3,3]", R"({"ellipsis_mask": 1})"),
            "strided-slice-output-shape misread-slice-masks?");
  EXPECT_EQ(slice({1, 0}, "y:float32[2,3]", "{}"), "strided-slice-output-shape");
}

TEST(TfliteMicro, ReversedAxesAreAdjacentOrElseUnknown) {
  const auto reverse = [](const Operand& axes) {
    return Failed("REVERSE_V2", {"x:float32[2,2,2]", axes}, "y:float32[2,2,2]");
  };
  EXPECT_EQ(reverse(Constant("a:int32[2]", {-1, 1})), "");
  EXPECT_EQ(reverse(Constant("a:int32[2]", {0, 2})), "reverse-adjacent-axes");
  EXPECT_EQ(reverse("a:int32[1]"), "");
  EXPECT_EQ(reverse("a:int32[2]"), "reverse-adjacent-axes?");
}

TEST(TfliteMicro, BatchMatMulNeedsStoredShapesThatFit) {
  EXPECT_EQ(Failed("BATCH_MATMUL", {"a:float32[1,2,3]", "b:float32[8,3,4]"}, "y:float32[8,2,4]"), "");
  EXPECT_EQ(Failed("BATCH_MATMUL", {"a:float32[1,2,3]", "b:float32[8,3,4]"}, "y:float32[1,2,4]"),
            "batch-matmul-batches");
  EXPECT_EQ(Failed("BATCH_MATMUL", {"a:float32[2,3]", "b:float32[2,4]"}, "y:float32[2,4]"), "batch-matmul-depth");
  EXPECT_EQ(Failed("BATCH_MATMUL", {"a:float32[2,3]", "b:float32[3,4]"}, "y:float32[1,4]"), "batch-matmul-output");
  EXPECT_EQ(Failed("BATCH_MATMUL", {"a:float32[2,3]", "b:float32[4,3]"}, "y:float32[2,4]", R"({"adj_y": true})"), "");
}

TEST(TfliteMicro, LoopVariablesKeepTheirSize) {
  const auto loop = [](const char* body_result) {
    test::TfliteFile file;
    const test::TfliteOptions options = {{"cond_subgraph_index", 1}, {"body_subgraph_index", 2}};
    file.Output(file.Apply("WHILE", {file.Input("x", "float32[4]")}, "y", "float32[4]", options));
    file.Subgraph("cond");
    file.Input("x", "float32[4]");
    file.Output(file.Constant("more", "bool[]"));
    file.Subgraph("body");
    file.Input("x", "float32[4]");
    file.Output(file.Constant("y", body_result));
    return Failed(*Must(test::OpenBytes(file.Bytes())), NodeId{0});
  };
  EXPECT_EQ(loop("float32[2,2]"), "");
  EXPECT_EQ(loop("float32[5]"), "while-sizes");
}

TEST(TfliteMicro, ChecksCustomOps) {
  const auto rfft = [](const char* input, string_view attributes) {
    return Failed("custom::SignalRfft", {input}, "y:int16[18]", attributes);
  };
  EXPECT_EQ(rfft("x:int16[16]", R"({"T": 7, "fft_length": 16})"), "");
  EXPECT_EQ(rfft("x:int16[17]", R"({"T": 7, "fft_length": 16})"), "signal-rfft-length");
  EXPECT_EQ(rfft("x:int16[16]", R"({"T": 0, "fft_length": 16})"), "signal-fft-types");
  const auto decode = [](double method) {
    return Failed("custom::TFLM_DECODE", {Constant("x:uint8[2]"), Constant("a:uint8[6]", {method, 1, 0, 0, 1, 1})},
                  "y:float32[16]");
  };
  EXPECT_EQ(decode(0), "");
  EXPECT_EQ(decode(1), "decode-huffman-types");
  EXPECT_EQ(decode(3), "decode-header");
}

TEST(TfliteMicro, DoesNotSeeConstantsOutsideTheFlatBuffer) {
  test::TfliteFile file;
  const int x = file.Input("x", "float32[4]");
  const int w = file.Constant("w", "float32[4]");
  const int shape = file.Constant("shape", "int32[1]");
  file.Apply("ADD", {x, w}, "sum", "float32[4]");
  file.Apply("RELU", {x}, "positive", "float32[4]");
  file.Apply("RESHAPE", {x, shape}, "flat", "float32[4]");  // Its kernel never reads the shape.
  file.Apply("RESHAPE", {w, shape}, "flat w", "float32[4]");
  const auto failed = [&](uint32_t node) { return Failed(*Must(test::OpenBytes(file.Bytes())), NodeId{node}); };
  EXPECT_EQ(failed(0), "");
  file.data_outside = true;
  EXPECT_EQ(failed(0), "outside-constants");
  EXPECT_EQ(failed(1), "");
  EXPECT_EQ(failed(2), "");
  EXPECT_EQ(failed(3), "outside-reshaped");
}

TEST(TfliteMicro, SeesEmbeddedConstantsThoughOtherDataIsOutside) {
  test::Sketch sketch("tflite");
  sketch.builder().metadata().has_data_outside = true;
  sketch.Input("x:float32[4]");
  sketch.Constant("w:float32[4]");
  const NodeId add = sketch.Node("ADD", {"x", "w"}, {"y:float32[4]"});
  sketch.Input("a:int16[16]");
  const NodeId custom = sketch.Node("custom::SignalRfft", {"a"}, {"b:int16[18]"}, R"({"T": 7, "fft_length": 16})");
  const auto model = sketch.Finish();
  EXPECT_EQ(Failed(*model, add), "");
  EXPECT_EQ(Failed(*model, custom), "maybe-outside-options?");
}

TEST(TfliteMicro, AnLstmHasTheUnitsOfItsStateAndIsNotHybrid) {
  const auto lstm = [](const char* output, const std::string& type = "float32") {
    test::Sketch sketch("tflite");
    sketch.Input("x:float32[1,5,3]");
    for (const std::string& weights : {"w:" + type + "[2,3]", "r:" + type + "[2,2]"}) sketch.Constant(weights);
    sketch.Constant("b:float32[2]");
    for (const char* state : {"h:float32[1,2]", "c:float32[1,2]"}) {
      const ValueId value = sketch.Value(state);
      sketch.builder()[value].is_variable = true;
    }
    const std::vector<std::string> inputs = absl::StrSplit("x,w,w,w,w,r,r,r,r,,,,b,b,b,b,,,h,c,,,,", ',');
    const NodeId node = sketch.Node("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, {output});
    return Failed(*sketch.Finish(), node);
  };
  EXPECT_EQ(lstm("y:float32[1,5,2]"), "");
  EXPECT_EQ(lstm("y:float32[1,5,1]"), "lstm-units");
  EXPECT_EQ(lstm("y:float32[1,5,2]", "int8"), "misread-lstm-types");
}

TEST(TfliteMicro, WhatAKernelWouldMisreadIsNotSupported) {
  EXPECT_EQ(Failed("MAXIMUM", {"x:int32[2]", "y:int32[2]"}, "z:int32[2]"), "");
  EXPECT_EQ(Failed("MAXIMUM", {"x:int32[2]", "y:int64[2]"}, "z:int32[2]"), "misread-input-types");
  EXPECT_EQ(Failed("NEG", {"x:float32[2]"}, "y:int32[2]"), "misread-output-type");
  EXPECT_EQ(Failed("LESS", {"x:int32[2]", "x"}, "y:int32[2]"), "misread-bool-output");
  EXPECT_EQ(Failed("RELU", {"x:float32[1,1,1,1,1,2]"}, "y:float32[1,1,1,1,1,2]"), "");
  EXPECT_EQ(Failed("RELU", {"x:float32[1,1,1,1,1,1,2]"}, "y:float32[1,1,1,1,1,1,2]"), "misread-rank?");
  const auto depthwise = [](const char* bias) {
    return Failed("DEPTHWISE_CONV_2D",
                  {Scaled("x:int16[1,1,1,2]", {1}), Scaled(Constant("w:int8[1,1,1,2]"), {1}), Constant(bias)},
                  Scaled("y:int16[1,1,1,2]", {1}), R"({"stride_h": 1, "stride_w": 1, "depth_multiplier": 1})");
  };
  EXPECT_EQ(depthwise("b:int64[2]"), "");
  EXPECT_EQ(depthwise("b:int32[2]"), "misread-depthwise-bias");
}

}  // namespace
}  // namespace oplens
