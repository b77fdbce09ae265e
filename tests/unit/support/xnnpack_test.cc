#include "tests/support/tflite_file.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

Trial On(string_view release, std::shared_ptr<const Model> model) {
  return {std::move(model), FindBuiltinProfile(absl::StrCat("xnnpack@", release))};
}

// Operands are as for OneNode, without names; a constant may end in "=1,2", and an integer in "*SCALE" or
// "*SCALE+ZERO_POINT". 8-bit tensors have scale 1 otherwise.
struct Case {
  string_view op;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  string_view attributes;
  string_view in_2_19;  // The rules that fail.
  string_view in_2_4;
};

std::vector<std::string> AddOperands(Sketch& sketch, const std::vector<std::string>& operands, string_view prefix) {
  std::vector<std::string> names;
  for (const std::string& operand : operands) {
    const size_t start = operand.starts_with("const ") ? 6 : 0;
    const size_t end = std::min(operand.find_first_of("=*"), operand.size());
    const std::string& name =
        names.emplace_back(absl::StrCat(prefix, names.size(), ":", operand.substr(start, end - start)));
    std::vector<double> numbers;
    for (size_t at = end, length = 0; at < operand.size(); at += 1 + length) {
      numbers.push_back(std::stod(operand.substr(at + 1), &length));
    }
    if (start > 0) sketch.Constant(name, numbers);
    if (operand[end] == '*' || operand.find("int8") != std::string::npos) {
      numbers.resize(2, 0);
      sketch.Quantize(name, {operand[end] == '*' ? static_cast<float>(numbers[0]) : 1},
                      {static_cast<int64_t>(numbers[1])});
    }
  }
  return names;
}

void Expect(std::span<const Case> cases) {
  for (const Case& item : cases) {
    Sketch sketch("tflite");
    const std::vector<std::string> inputs = AddOperands(sketch, item.inputs, "x");
    const std::vector<std::string> outputs = AddOperands(sketch, item.outputs, "y");
    sketch.Node(item.op, inputs, outputs, item.attributes);
    const auto model = sketch.Finish(outputs);
    EXPECT_EQ(On("2.19", model).Rules(), item.in_2_19) << item.op << ", case " << &item - cases.data();
    EXPECT_EQ(On("2.4", model).Rules(), item.in_2_4) << item.op << ", case " << &item - cases.data();
  }
}

TEST(Xnnpack, RulesAtTheirBoundaries) {
  const std::string f = "float32[4]", image = "float32[1,4,4,2]", q = "int8[4]", q_image = "int8[1,4,4,2]";
  const std::string filter = "const float32[2,1,1,2]", bias = "const float32[2]";
  constexpr string_view kUnit = R"({"stride_h": 1, "stride_w": 1})";
  constexpr string_view kDepthwise = R"({"stride_h": 1, "stride_w": 1, "depth_multiplier": 1})";
  const Case cases[] = {
      {"ADD", {q + "*255.99", q + "*0.0009765625"}, {q}, "{}", "", ""},
      {"ADD", {q + "*256", q}, {q}, "{}", "add-scale-ratio", "add-scale-ratio"},
      {"ADD", {q, q + "*0.000976"}, {q}, "{}", "add-scale-ratio", "add-scale-ratio"},
      {"ADD", {q + "*1+127", q + "*1+-128"}, {q}, "{}", "", ""},
      {"ADD", {q + "*1+128", q}, {q}, "{}", "build-int8-zero-point", "build-int8-zero-point"},
      {"ADD", {"float16[4]", "float16[4]"}, {"float16[4]"}, "{}", "operand-type", ""},
      {"ADD", {f, f}, {f}, R"({"fused_activation_function": "TANH"})", "fused-activation", "fused-activation"},
      {"MUL", {q + "*16", q + "*15.9"}, {q}, "{}", "", ""},
      {"MUL", {q + "*16", q + "*16"}, {q}, "{}", "mul-scale-ratio", "mul-scale-ratio"},
      {"DIV", {"float32[1,1,1,1,1,4]", f}, {f}, "{}", "", ""},
      {"DIV", {"float32[1,1,1,1,1,1,4]", f}, {f}, "{}", "max-rank", "max-rank"},
      {"DIV", {"float32[0]", f}, {f}, "{}", "max-rank", "max-rank"},
      {"ABS", {"float32[1,1,1,1,1,1,4]"}, {f}, "{}", "build-rank", "max-rank"},
      {"ABS", {q}, {q}, "{}", "float-only", "float-only"},
      {"COS", {f}, {f}, "{}", "op-listed", ""},
      {"ELU", {"uint8[4]"}, {"uint8[4]"}, "{}", "elu-type", "elu-type"},
      {"GELU", {f}, {f}, R"({"approximate": true})", "gelu-exact", ""},
      {"SOFTMAX", {f}, {f}, R"({"beta": 1.0})", "", ""},
      {"SOFTMAX", {f}, {f}, R"({"beta": 0.5})", "softmax-beta", "softmax-beta"},
      {"LEAKY_RELU", {f}, {f}, R"({"alpha": 0.0})", "leaky-relu-alpha", "leaky-relu-alpha"},
      {"LEAKY_RELU", {q}, {q}, R"({"alpha": -0.00390625})", "", ""},
      {"LEAKY_RELU", {q}, {q}, R"({"alpha": 0.0039})", "leaky-relu-negative-scale", "leaky-relu-negative-scale"},
      {"PRELU", {image, "const float32[4,1,2]"}, {image}, "{}", "prelu-slope-shape", ""},
      {"QUANTIZE", {q + "*128"}, {q}, "{}", "", ""},
      {"QUANTIZE", {q + "*128.1"}, {q}, "{}", "rescale-ratio", "rescale-ratio"},
      {"QUANTIZE", {q}, {"uint8[4]"}, "{}", "quantize-types", "quantize-types"},
      {"CONV_2D", {image, filter, bias}, {image}, kUnit, "", ""},
      {"CONV_2D", {image, "const int8[2,1,1,2]", bias}, {image}, kUnit, "", ""},
      {"CONV_2D", {image, filter}, {image}, kUnit, "has-bias", "has-bias"},
      {"CONV_2D", {image, "float32[2,1,1,2]", bias}, {image}, kUnit, "constant-weights", "constant-weights"},
      {"CONV_2D", {image, "const float32[2,1,1,3]", bias}, {image}, kUnit, "conv-groups", "conv-groups"},
      {"CONV_2D",
       {q_image + "*256", "const int8[2,1,1,2]", "const int32[2]*1"},
       {q_image},
       kUnit,
       "build-requantization",
       "build-requantization"},
      {"DEPTHWISE_CONV_2D",
       {image, "const int8[1,1,1,2]", bias},
       {image},
       kDepthwise,
       "depthwise-weight-type",
       "depthwise-weight-type"},
      {"TRANSPOSE_CONV", {"const int32[4]=1,4,4,2", filter, image}, {image}, kUnit, "", ""},
      {"TRANSPOSE_CONV",
       {"const int32[4]=1,4,4,2", filter, "float32[1,2,4,2]"},
       {image},
       R"({"stride_h": 2, "stride_w": 1})",
       "transpose-conv-stride",
       "transpose-conv-stride"},
      {"FULLY_CONNECTED", {f, "float32[4,4]"}, {f}, "{}", "fully-connected-constants", "fully-connected-constants"},
      {"FULLY_CONNECTED",
       {"float32[1,3]", "const int4[4,3]*1"},
       {f},
       "{}",
       "fully-connected-int4",
       "fully-connected-int4"},
      {"BATCH_MATMUL", {q_image, q_image}, {q_image}, "{}", "matmul-type", ""},
      {"MAX_POOL_2D",
       {image},
       {image},
       R"({"stride_h": 2, "stride_w": 2, "filter_height": 2, "filter_width": 2})",
       "",
       ""},
      {"MAX_POOL_2D",
       {image},
       {image},
       R"({"stride_h": 2, "stride_w": 3, "filter_height": 2, "filter_width": 2})",
       "pool-stride",
       "pool-stride"},
      {"MEAN", {image, "const int64[1]"}, {f}, "{}", "int32-parameters", "int32-parameters"},
      {"PAD", {image, "const int32[4,2]=0,-1"}, {image}, "{}", "pad-negative", "pad-negative"},
      {"RESHAPE", {f, "int32[1]"}, {f}, "{}", "constant-parameters", "constant-parameters"},
      {"RESHAPE", {f, "const int32[1]=-1"}, {f}, "{}", "", "reshape-flatten"},
      {"RESHAPE", {q + "*2", "const int32[1]=4"}, {q}, "{}", "reshape-quantization", "reshape-quantization"},
      {"SLICE", {f, "const int32[1]", "const int32[1]=-1"}, {f}, "{}", "slice-size", ""},
      {"STRIDED_SLICE", {f, "const int32[1]", "const int32[1]=4", "const int32[1]=1"}, {f}, "{}", "", ""},
      {"STRIDED_SLICE",
       {f, "const int32[1]", "const int32[1]=5", "const int32[1]=1"},
       {f},
       "{}",
       "strided-slice-end",
       ""},
      {"STRIDED_SLICE",
       {f, "const int32[1]", "const int32[1]=4", "const int32[1]=2"},
       {f},
       "{}",
       "strided-slice-strides",
       "strided-slice-strides"},
      {"CONCATENATION", {f, f, f, f, f}, {f}, "{}", "", ""},
      {"CONCATENATION", {f, f, f, f, f, f}, {f}, "{}", "concatenation-count", "concatenation-count"},
      {"CONCATENATION", {q + "*2", q}, {q}, "{}", "build-same-quantization", "build-same-quantization"},
      {"SPLIT", {"const int32[]", f}, {f, f, f, f}, R"({"num_splits": 4})", "", ""},
      {"SPLIT", {"const int32[]", f}, {f, f, f, f, f}, R"({"num_splits": 5})", "split-count", "split-count"},
      {"STABLEHLO_COMPOSITE",
       {image, image, image},
       {image},
       R"({"name": "odml.scaled_dot_product_attention"})",
       "",
       ""},
      {"STABLEHLO_COMPOSITE", {image}, {image}, R"({"name": "odml.rms_norm"})", "composite-name", "composite-name"},
  };
  Expect(cases);
}

// The delegate claims these nodes, and then XNNPACK rejects or misreads some.
TEST(Xnnpack, ChecksAfterTheClaimAtTheirBoundaries) {
  const std::string f = "float32[4]", q = "int8[4]", u = "uint8[4]", image = "float32[1,4,4,2]";
  const std::string weights = "const int8[4,4]", filter = "const float32[1,1,1,2]", bias = "const float32[2]";
  const std::string one = "const int32[1]=1", four = "const int32[1]=4", axis = "const int32[]";
  constexpr string_view kPool = R"({"stride_h": 1, "stride_w": 1, "filter_height": 2, "filter_width": 1})";
  constexpr string_view kBeta = R"({"beta": 1.0})";
  const Case cases[] = {
      {"ELU", {q + "*1.2e-38"}, {q}, "{}", "", ""},
      {"ELU", {q + "*1.1e-38"}, {q}, "{}", "build-scales", "build-scales"},
      {"TANH", {q}, {u}, "{}", "build-same-type", "build-same-type"},
      {"ADD", {q, u}, {q}, "{}", "arithmetic-types", "arithmetic-types"},
      {"SUB", {q, u}, {q}, "{}", "build-operand-types", "arithmetic-types"},
      {"SUM", {q, axis}, {u}, "{}", "misread-output-type", "misread-output-type"},
      {"SUM", {"float32[]", axis}, {"float32[]"}, "{}", "build-reduce-axes", "reduce-axes"},
      {"SPLIT", {axis, q}, {q, q + "*2"}, R"({"num_splits": 2})", "", "build-split-outputs"},
      {"SPLIT", {axis, q}, {q, u}, R"({"num_splits": 2})", "build-split-outputs", "build-split-outputs"},
      {"FULLY_CONNECTED", {q, weights, "const int32[4]*1"}, {q}, "{}", "", ""},
      {"FULLY_CONNECTED", {q, weights, "const " + f}, {q}, "{}", "build-integer-bias", "build-integer-bias"},
      {"FULLY_CONNECTED", {f, weights, "const float16[4]"}, {f}, "{}", "build-float16-bias", "build-float16-bias"},
      {"BATCH_MATMUL", {"float32[4,4]", weights}, {"float32[4,4]"}, "{}", "", ""},
      {"BATCH_MATMUL", {"float32[4,4]", "int8[4,4]"}, {"float32[4,4]"}, "{}", "build-matmul-constant", ""},
      {"BATCH_MATMUL", {"float32[0,1,1]", "float32[0,1,1]"}, {f}, "{}", "", ""},
      {"BATCH_MATMUL", {"float32[0,1,1]", "float32[1,1]"}, {f}, "{}", "build-matmul-size", "build-matmul-size"},
      {"BATCH_MATMUL", {"float32[4,4]", weights}, {"float32[4,4]"}, R"({"adj_x": true})", "", ""},
      {"BATCH_MATMUL",
       {"float32[4,5]", weights},
       {"float32[5,4]"},
       R"({"adj_x": true})",
       "misread-transposed-rows?",
       ""},
      {"SOFTMAX", {"float32[0,1]"}, {f}, kBeta, "", ""},
      {"SOFTMAX", {"float32[]"}, {f}, kBeta, "build-softmax-size", "build-softmax-size"},
      {"MAX_POOL_2D", {"float32[0,4,4,2]"}, {image}, kPool, "", "build-pool-image"},
      {"MAX_POOL_2D",
       {"int8[1,1,1,1]*2"},
       {"int8[1,1,1,1]"},
       R"({"stride_h": 1, "stride_w": 1, "filter_height": 1, "filter_width": 1})",
       "",
       "build-pool-quantization"},
      {"MAX_POOL_2D", {"float32[4,4,2]"}, {image}, kPool, "build-pool-image", "build-pool-image"},
      {"STRIDED_SLICE", {f, "const int32[1]=-4", four, one}, {f}, "{}", "", ""},
      {"STRIDED_SLICE", {f, "const int32[1]=-5", four, one}, {f}, "{}", "build-slice-start", ""},
      {"STRIDED_SLICE", {f, one, one, one}, {"float32[0]"}, "{}", "misread-empty-slice", ""},
      {"DEPTHWISE_CONV_2D",
       {image, filter, bias},
       {image},
       R"({"stride_h": 1, "stride_w": 1, "depth_multiplier": 1})",
       "",
       ""},
      {"DEPTHWISE_CONV_2D",
       {image, filter, bias},
       {image},
       R"({"stride_h": 1, "stride_w": 1, "depth_multiplier": 2})",
       "misread-depth-multiplier",
       "build-depth-multiplier"},
  };
  Expect(cases);
}

TEST(Xnnpack, ABiasHasAsManyScalesAsItsFilter) {
  for (const size_t scales : {1, 2}) {
    Sketch sketch("tflite");
    sketch.Constant("w:int8[2,1,1,1]");
    sketch.Constant("b:int32[2]");
    sketch.Node("CONV_2D", {"x:int8[1,1,1,1]", "w", "b"}, {"y:int8[1,1,1,2]"}, R"({"stride_h": 1, "stride_w": 1})");
    for (const string_view value : {"x", "y"}) sketch.Quantize(value, {1});
    sketch.Quantize("w", {1, 1}, {0, 0});
    sketch.Quantize("b", std::vector<float>(scales, 1), std::vector<int64_t>(scales));
    EXPECT_EQ(On("2.4", sketch.Finish()).Rules(), scales == 2 ? "" : "build-bias-scales");
  }
}

TEST(Xnnpack, TheUsersOfAVariableAgreeWithTheFirst) {
  const auto read = [](const std::string& type, float scale) {
    Sketch sketch("tflite");
    sketch.Node("VAR_HANDLE", {}, {"v:resource[]"});
    sketch.Node("ASSIGN_VARIABLE", {"v", "x:int8[2]"}, {});
    sketch.Node("READ_VARIABLE", {"v"}, {"y:" + type});
    sketch.Quantize("x", {1});
    sketch.Quantize("y", {scale});
    return On("2.4", sketch.Finish()).Rules(2);
  };
  EXPECT_EQ(read("int8[2]", 1), "");
  EXPECT_EQ(read("int8[1,2]", 1), "variable-agreement");
  EXPECT_EQ(read("int8[2]", 2), "build-variable-quantization");
}

TEST(Xnnpack, IsNotOfferedAValidationGraph) {
  TfliteFile file;
  for (const char* graph : {"VALIDATION", "VALIDATION:main"}) {
    file.Subgraph(graph);
    file.Output(file.Apply("ABS", {file.Input("x", "float32[4]")}, "y", "float32[4]"));
  }
  const Trial trial = On("2.4", Must(OpenBytes(file.Bytes())));
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "validation-graph");
}

TEST(Xnnpack, AWeightUnpackerFollowsItsConsumers) {
  for (const bool is_shared : {false, true}) {
    Sketch sketch("circle");
    sketch.Constant("half:float16[4,4]");
    sketch.Node("DEQUANTIZE", {"half"}, {"w:float32[4,4]"});
    sketch.Node("FULLY_CONNECTED", {"x:float32[4]", "w"}, {"y:float32[4]"});
    if (is_shared) sketch.Node("POW", {"y", "w"}, {"z:float32[4,4]"});
    const Trial trial = On("2.19", sketch.Finish({is_shared ? "z" : "y"}));
    EXPECT_EQ(trial.Rules(0), is_shared ? "unpacker-consumers" : "");
    EXPECT_EQ(trial.Rules(1), "");
    EXPECT_EQ(trial.Becomes(1), "Fully Connected");
    EXPECT_EQ(trial.Messages(0).find("0:2 (POW)") != std::string::npos, is_shared);
  }
}

TEST(Xnnpack, AVariableIsTakenWithAnyOfItsUsers) {
  for (const string_view type : {"float32[1]", "int32[1]"}) {
    Sketch sketch("tflite");
    sketch.Node("VAR_HANDLE", {}, {"v:resource[]"});
    sketch.Node("READ_VARIABLE", {"v"}, {absl::StrCat("x:", type)});
    EXPECT_EQ(On("2.4", sketch.Finish()).Rules(0), type == "int32[1]" ? "variable-users" : "");
  }
}

TEST(Xnnpack, NamesTheNodesOfItsRelease) {
  const auto model = OneNode("CONCATENATION", {"x:float32[1]", "x", "x"}, {"y:float32[3]"});
  EXPECT_EQ(On("2.19", model).Becomes(), "Concatenate3");
  EXPECT_EQ(On("2.4", model).Becomes(), "Concatenate");
}

}  // namespace
}  // namespace oplens::test
