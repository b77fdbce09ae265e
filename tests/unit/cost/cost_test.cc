#include "core/cost/cost.h"

#include <nlohmann/json.hpp>

#include "core/cost/mac_rule.h"
#include "tests/support/programs.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

std::optional<uint64_t> Macs(const char* dialect, const char* op, const std::vector<std::string>& inputs,
                             const std::string& output, const char* attributes = "{}") {
  Sketch sketch(dialect);
  sketch.Node(op, inputs, {output}, attributes);
  return ModelCost(*sketch.Finish()).macs.value();
}

TEST(Cost, EveryRuleOfTheCatalogLoads) {
  for (const string_view name : Dialect::Names()) {
    for (const auto& [domain, op] : Dialect::Get(name).OpNames()) {
      for (const OpSchema& version : Dialect::Get(name).Versions(domain, op)) EXPECT_NO_THROW(MacRule{&version}) << op;
    }
  }
}

TEST(Cost, TheSameLayerCostsTheSameInEveryFormat) {
  constexpr uint64_t kConvolution = 8 * 8 * 16 * 3 * 3 * 4;
  EXPECT_EQ(Macs("tflite", "CONV_2D", {"x:[1,8,8,4]", "w:[16,3,3,4]"}, "y:[1,8,8,16]"), kConvolution);
  EXPECT_EQ(Macs("onnx", "Conv", {"x:[1,4,8,8]", "w:[16,4,3,3]"}, "y:[1,16,8,8]"), kConvolution);
  EXPECT_EQ(Macs("tensorflow", "Conv2D", {"x:[1,8,8,4]", "w:[3,3,4,16]"}, "y:[1,8,8,16]"), kConvolution);
  EXPECT_EQ(Macs("onnx", "ConvTranspose", {"x:[1,4,8,8]", "w:[4,16,3,3]"}, "y:[1,16,17,17]"), kConvolution);
  EXPECT_EQ(Macs("tflite", "TRANSPOSE_CONV", {"s", "w:[16,3,3,4]", "x:[1,8,8,4]"}, "y:[1,17,17,16]"), kConvolution);
  EXPECT_EQ(Macs("tflite", "DEPTHWISE_CONV_2D", {"x:[1,8,8,4]", "w:[1,3,3,4]"}, "y:[1,8,8,4]"), kConvolution / 16);
  EXPECT_EQ(Macs("tensorflow", "DepthwiseConv2dNative", {"x:[1,8,8,4]", "w:[3,3,4,1]"}, "y:[1,8,8,4]"),
            kConvolution / 16);
  EXPECT_EQ(Macs("onnx", "Gemm", {"a:[5,2]", "b:[5,3]"}, "y:[2,3]", R"({"transA": 1})"), 30);
  EXPECT_EQ(Macs("tflite", "FULLY_CONNECTED", {"x:[2,5]", "w:[3,5]"}, "y:[2,3]"), 30);
  EXPECT_EQ(Macs("onnx", "LSTM", {"x:[7,1,5]", "w:[1,12,5]", "r:[1,12,3]"}, "y"), 7 * 12 * (5 + 3));
}

TEST(Cost, WhatIsNotKnownIsNotASmallNumber) {
  EXPECT_EQ(Macs("onnx", "MatMul", {"a:[batch,5]", "b:[5,3]"}, "y:[batch,3]"), std::nullopt);
  EXPECT_EQ(Macs("onnx", "acme::Frob", {"a:[1]"}, "y:[1]"), std::nullopt);
  EXPECT_EQ(Macs("onnx", "Einsum", {"a:[2,2]", "b:[2,2]"}, "y:[2,2]"), std::nullopt);
  EXPECT_EQ(Macs("onnx", "Relu", {"a"}, "y"), 0);
  Sketch sketch("tensorflow");
  sketch.Node("VarHandleOp", {}, {"v"});
  const ModelCost cost(*sketch.Finish());
  EXPECT_FALSE(cost.parameters.is_known());
  EXPECT_FALSE(cost.peak_activation_bytes.is_known());
}

TEST(Cost, ALoopThatMultipliesHasAnUnknownCost) {
  for (const char* body : {"ADD", "BATCH_MATMUL"}) {
    TfliteFile file;
    file.Output(file.Apply("WHILE", {file.Input("x", "float32[2,2]")}, "y", "float32[2,2]",
                           {{"cond_subgraph_index", 1}, {"body_subgraph_index", 1}}));
    file.Subgraph("body");
    const int x = file.Input("x", "float32[2,2]");
    file.Output(file.Apply(body, {x, x}, "y", "float32[2,2]"));
    EXPECT_EQ(ModelCost(*Must(OpenBytes(file.Bytes()))).macs.is_known(), body == std::string("ADD"));
  }
}

TEST(Cost, CountsSharedWeightsOnceAndFreesDeadValues) {
  Sketch sketch("tflite");
  sketch.Input("x:float32[10]");
  sketch.Constant("w:float32[10]");
  sketch.Node("ADD", {"x", "w"}, {"a:float32[10]"});
  sketch.Node("ADD", {"a", "w"}, {"b:float32[10]"});
  sketch.Node("ADD", {"b", "x"}, {"y:float32[10]"});
  const auto model = sketch.Finish({"y"});
  EXPECT_EQ(NodeCosts(*model)[0].constant_bytes.value(), 40);
  EXPECT_EQ(NodeCosts(*model)[1].parameters.value(), 0);
  EXPECT_EQ(ModelCost(*model).parameters.value(), 10);
  EXPECT_EQ(ModelCost(*model).peak_activation_bytes.value(), 3 * 40);
}

TEST(Cost, ADynamicBatchIsCountedAtItsStoredSize) {
  const auto info = [](const char* input) {
    TfliteFile file;
    const int x = file.Input("x", input), weights = file.Constant("w", "float32[2,4]", std::string(32, 0));
    file.Output(file.Apply("FULLY_CONNECTED", {x, weights, -1}, "y", "float32[?,2]"));
    const Scratch scratch;
    return OplensJson({"info", scratch.Write("net.tflite", file.Bytes())});
  };
  const nlohmann::json batched = info("float32[?,5,4]");
  EXPECT_EQ(batched["cost"]["macs"], "40");
  EXPECT_EQ(batched["costInputShapes"].dump(), R"([{"dims":["1","5","4"],"name":"x"}])");
  EXPECT_FALSE(info("float32[?,?,4]")["cost"].contains("macs"));
}

}  // namespace
}  // namespace oplens::test
