#include "core/cost/cost.h"

#include <nlohmann/json.hpp>

#include "core/cost/run_shapes.h"
#include "core/validation/validate.h"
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
  return ModelCost(*sketch.Finish({output.substr(0, output.find(':'))})).whole.macs.amount().value();
}

// Of the model as `info` sees it.
RunCost CostOf(const TfliteFile& file) {
  const auto model = Must(OpenBytes(file.Bytes()));
  const RunShapes shapes = Must(RunShapes::Of(*model, Must(Validate(*model))));
  return ModelCost(shapes.model ? *shapes.model : *model).whole;
}

TEST(Cost, EveryRuleOfTheCatalogLoads) {
  for (const string_view name : Dialect::Names()) {
    for (const auto& [domain, op] : Dialect::Get(name).OpNames()) {
      for (const OpSchema& version : Dialect::Get(name).Versions(domain, op)) EXPECT_NO_THROW(CostRule{&version}) << op;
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

TEST(Cost, AttentionCostsItsTwoProducts) {
  constexpr uint64_t kProducts = 2 * 4 * 3 * (3 + 5) * 8;  // 4 heads of 8, 3 queries, and 5 cached keys.
  const std::string past = "pk:[1,2,5,8]", plain = "q:[1,3,32]", result = "y:[1,3,32]";
  EXPECT_EQ(Macs("onnx", "Attention", {"q:[1,4,3,8]", "k:[1,2,3,8]", "k", "", past, "pk"}, "y:[1,4,3,8]"), kProducts);
  EXPECT_EQ(Macs("onnx", "com.microsoft::GroupQueryAttention", {plain, "k:[1,3,16]", "k", past, "pk"}, result),
            kProducts);
  EXPECT_EQ(Macs("onnx", "com.microsoft::GroupQueryAttention", {"qkv:[1,3,64]", "", "", past, "pk"}, result),
            kProducts);
  EXPECT_EQ(
      Macs("onnx", "com.microsoft::MultiHeadAttention", {plain, "q", "q", "", "", "", "pk:[1,4,5,8]", "pk"}, result),
      kProducts);
  EXPECT_EQ(Macs("onnx", "com.microsoft::Attention", {plain, "w:[32,96]", "", "", "p:[2,1,4,5,8]"}, result),
            3 * 32 * 96 + kProducts);
  // How much of a shared buffer is filled is data.
  EXPECT_EQ(Macs("onnx", "com.microsoft::Attention", {plain, "w:[32,96]", "", "", "p:[2,1,4,5,8]"}, result,
                 R"({"past_present_share_buffer": 1})"),
            std::nullopt);
}

TEST(Cost, AnEinsumCostsItsDotProducts) {
  const auto macs = [](const char* equation, const std::vector<std::string>& inputs, const char* output) {
    return Macs("onnx", "Einsum", inputs, output, nlohmann::json{{"equation", equation}}.dump().c_str());
  };
  EXPECT_EQ(macs("ij,jk", {"a:[2,3]", "b:[3,5]"}, "y:[2,5]"), 30);
  EXPECT_EQ(macs("...qd, ...kd -> ...qk", {"a:[7,4,2,3]", "b:[7,4,5,3]"}, "y:[7,4,2,5]"), 28 * 30);
  EXPECT_EQ(macs("bshd,hdo->bso", {"a:[1,2,3,4]", "b:[3,4,5]"}, "y:[1,2,5]"), 120);
  EXPECT_EQ(macs("i,j->ij", {"a:[2]", "b:[3]"}, "y:[2,3]"), 0);
  EXPECT_EQ(macs("ij,jk,kl", {"a:[2,2]", "a", "a"}, "y:[2,2]"), std::nullopt);
}

TEST(Cost, AnOpIsFreeOnlyIfTheCatalogSaysSo) {
  EXPECT_EQ(Macs("onnx", "Relu", {"a"}, "y"), 0);
  EXPECT_EQ(Macs("onnx", "NonZero", {"a"}, "y"), 0);
  EXPECT_EQ(Macs("onnx", "acme::Frob", {"a:[1]"}, "y:[1]"), std::nullopt);
  EXPECT_EQ(Macs("onnx", "com.microsoft::CDist", {"a:[2,2]", "a"}, "y:[2,2]"), std::nullopt);
  EXPECT_EQ(Macs("onnx", "com.microsoft::BeamSearch", {"a:[2,2]"}, "y:[2,2]"), std::nullopt);
  EXPECT_EQ(Macs("tensorflow", "MatrixSolve", {"a:[2,2]", "a"}, "y:[2,2]"), std::nullopt);
  EXPECT_EQ(Macs("tensorflow", "PartitionedCall", {"a:[2,2]"}, "y:[2,2]"), std::nullopt);  // Its function is missing.
}

TEST(Cost, NamedSizesGiveAFormulaAndOtherNamesALowerBound) {
  Sketch sketch("onnx");
  sketch.Input("x:float32[batch,seq,8]");
  sketch.Constant("w:float32[8,4]");
  sketch.Node("MatMul", {"x", "w"}, {"q:float32[batch,seq,4]"});
  sketch.Node("Transpose", {"q"}, {"k:float32[batch,4,seq]"});
  sketch.Node("MatMul", {"q", "k"}, {"scores:float32[batch,seq,seq]"});
  const NodeId origin = sketch.Node("Compress", {"x"}, {"some:float32[unk__1,8]"});
  sketch.Node("Relu", {"some"}, {"kept:float32[unk__1,8]"});
  sketch.Node("MatMul", {"kept", "w"}, {"y:float32[unk__1,4]"});
  const RunCost cost = ModelCost(*sketch.Finish({"scores", "y"})).whole;
  EXPECT_EQ(cost.macs.Text(), "32*batch*seq + 4*batch*seq^2");
  EXPECT_FALSE(cost.macs.is_known());
  ASSERT_EQ(cost.gaps.macs.size(), 1);
  EXPECT_EQ(cost.gaps.macs[0].node, origin);
  EXPECT_EQ(cost.gaps.activations.at(0).remedy, "pass --input-shape x=N,N,8, with a size for each N");
}

TEST(Cost, WhatALoopOfEdgesRunsIsLeftOut) {
  Sketch sketch("tensorflow");
  sketch.Input("x:float32[2,2]");
  sketch.Input("go:bool[]");
  sketch.Node("MatMul", {"x", "x"}, {"before:float32[2,2]"});
  sketch.Node("Enter", {"before"}, {"entered:float32[2,2]"});
  sketch.Node("Merge", {"entered", "next:float32[2,2]"}, {"merged:float32[2,2]"});
  sketch.Node("Switch", {"merged", "go"}, {"done:float32[2,2]", "again:float32[2,2]"});
  const NodeId inside = sketch.Node("MatMul", {"again", "again"}, {"inside:float32[2,2]"});
  sketch.Node("NextIteration", {"inside"}, {"next"});
  sketch.Node("Exit", {"done"}, {"left:float32[2,2]"});
  sketch.Node("MatMul", {"left", "x"}, {"after:float32[2,2]"});
  const RunCost cost = ModelCost(*sketch.Finish({"after"})).whole;
  EXPECT_EQ(cost.macs.amount(), Amount::AtLeast(16));
  EXPECT_EQ(cost.gaps.macs.at(0).node, inside);
  EXPECT_FALSE(cost.peak_activation_bytes.is_known());
}

TEST(Cost, EachSignatureCostsWhatItNeeds) {
  Sketch sketch("tensorflow");
  const ValueId x = sketch.Input("x:float32[1,4]");
  for (const char* name : {"small", "big", "momentum"}) {
    sketch.Node(
        "VarHandleOp", {}, {absl::StrCat(name, ":resource[]")},
        name[0] == 's' ? R"({"dtype": "float32", "shape": "[4,2]"})" : R"({"dtype": "float32", "shape": "[4,8]"})");
  }
  sketch.Node("ReadVariableOp", {"small"}, {"s:float32[4,2]"});
  sketch.Node("ReadVariableOp", {"big"}, {"b:float32[4,8]"});
  sketch.Node("MatMul", {"x", "s"}, {"y:float32[1,2]"});
  sketch.Node("MatMul", {"x", "b"}, {"z:float32[1,8]"});
  sketch.builder().metadata().signatures = {{"other", kMainGraph, {{"x", x}}, {{"z", sketch.Value("z")}}},
                                            {"serving_default", kMainGraph, {{"x", x}}, {{"y", sketch.Value("y")}}}};
  const auto model = sketch.Finish({"y", "z"});
  const ModelCost cost(*model);
  EXPECT_EQ(cost.whole.macs, 8);
  EXPECT_EQ(cost.whole.parameters, Amount(40));
  EXPECT_EQ(cost.whole.peak_activation_bytes, Amount(16 + 8));
  EXPECT_EQ(cost.variable_bytes, Amount(160));
  EXPECT_EQ(cost.runs.at(1).macs, 32);
  EXPECT_EQ(cost.runs.at(1).parameters, Amount(32));
}

TEST(Cost, PackedAndDequantizedWeightsAreWeights) {
  Sketch sketch("onnx");
  sketch.Input("x:float32[1,32]");
  sketch.Constant("packed:uint8[8,1,16]");
  sketch.Constant("scales:float32[8]");
  sketch.Constant("q:int8[8,100]");
  sketch.Node("DequantizeLinear", {"q"}, {"w:float32[8,100]"});
  sketch.Node("com.microsoft::MatMulNBits", {"x", "packed", "scales"}, {"h:float32[1,8]"}, R"({"K": 32, "N": 8})");
  sketch.Node("MatMul", {"h", "w"}, {"y:float32[1,100]"});
  const RunCost cost = ModelCost(*sketch.Finish({"y"})).whole;
  EXPECT_EQ(cost.parameters, Amount(32 * 8 + 800));
  EXPECT_EQ(cost.peak_activation_bytes, Amount(4 * (8 + 100)));
}

TEST(Cost, AnOrderThatCannotRunHasNoPeak) {
  Sketch sketch("tflite");
  sketch.Input("x:float32[4]");
  const NodeId early = sketch.Node("TANH", {"later:float32[4]"}, {"y:float32[4]"});
  sketch.Node("TANH", {"x"}, {"later"});
  const RunCost cost = ModelCost(*sketch.Finish({"y"})).whole;
  EXPECT_EQ(cost.peak_activation_bytes, Amount::Unknown());
  EXPECT_EQ(cost.gaps.activations.at(0).node, early);
}

TEST(Cost, ACommandStreamIsNoParameters) {
  TfliteFile file;
  const int x = file.Input("x", "int8[1,4]");
  file.Output(file.Apply("ethos-u", {file.Constant("commands", "uint8[400]"), x}, "y", "int8[1,4]"));
  EXPECT_EQ(CostOf(file).parameters, Amount::Unknown());
}

TEST(Cost, StoredInnerShapesAreNotBelieved) {
  for (const char* stored : {"float32[1,3]", "float32[]"}) {
    TfliteFile file;
    const int x = file.Input("x", "float32[8,4]");
    file.Output(file.Apply("FULLY_CONNECTED", {x, file.Constant("w", "float32[3,4]"), -1}, "y", stored));
    EXPECT_EQ(CostOf(file).macs, 96);
  }
}

TEST(Cost, ALoopThatMultipliesHasAnUnknownCost) {
  for (const char* body : {"ADD", "BATCH_MATMUL"}) {
    TfliteFile file;
    file.Output(file.Apply("WHILE", {file.Input("x", "float32[2,2]")}, "y", "float32[2,2]",
                           {{"cond_subgraph_index", 1}, {"body_subgraph_index", 1}}));
    file.Subgraph("body");
    const int x = file.Input("x", "float32[2,2]");
    file.Output(file.Apply(body, {x, x}, "y", "float32[2,2]"));
    EXPECT_EQ(ModelCost(*Must(OpenBytes(file.Bytes()))).whole.macs.is_known(), body == std::string("ADD"));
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
  EXPECT_EQ(NodeCosts(*model)[NodeId{0}].constant_bytes.value(), 40);
  EXPECT_EQ(NodeCosts(*model)[NodeId{1}].parameters.value(), 0);
  EXPECT_EQ(ModelCost(*model).whole.parameters.value(), 10);
  EXPECT_EQ(ModelCost(*model).whole.peak_activation_bytes.value(), 3 * 40);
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

TEST(Cost, AnEditedInputReachesPastALoop) {
  TfliteFile file;
  const int looped = file.Apply("WHILE", {file.Input("x", "float32[8,4]")}, "looped", "float32[1,4]",
                                {{"cond_subgraph_index", 1}, {"body_subgraph_index", 1}});
  file.Output(file.Apply("FULLY_CONNECTED", {looped, file.Constant("w", "float32[3,4]"), -1}, "y", "float32[1,3]"));
  file.Subgraph("body");
  file.Output(file.Apply("TANH", {file.Input("x", "float32[1,4]")}, "y", "float32[1,4]"));
  EXPECT_EQ(CostOf(file).macs, 96);
}

TEST(Cost, AnEmptyShapeIsAScalarOnlyIfItHasARank) {
  constexpr int kHasRank = 8;
  TfliteFile file;
  file.tensor(file.Input("scalar", "float32[]")).extra.Set<uint8_t>(kHasRank, 1);
  file.Input("any", "float32[]");
  const auto model = Must(OpenBytes(file.Bytes()));
  EXPECT_TRUE(model->type(ValueId{0}).has_rank);
  EXPECT_FALSE(model->type(ValueId{1}).has_rank);
}

class Agreement : public testing::Test {
 protected:
  // One dense layer of 8 MACs a row, and perhaps an op that nothing describes.
  std::string Net(const char* input, bool with_custom_op = false) {
    TfliteFile file;
    const int x = file.Input("x", input);
    const int y = file.Apply("FULLY_CONNECTED", {x, file.Constant("w", "float32[2,4]"), -1}, "y", "float32[?,2]");
    file.Output(with_custom_op ? file.Apply("Frob", {y}, "z", "float32[?,2]") : y);
    return scratch_.Write("net.tflite", file.Bytes());
  }
  Finished Check(const std::string& model, const char* policy) {
    return Oplens({"check", model, "--policy", scratch_.Write("policy.json", policy)});
  }

  Scratch scratch_;
};

TEST_F(Agreement, EveryCommandTakesTheSameBatch) {
  const std::string net = Net("float32[?,5,4]");
  EXPECT_EQ(OplensJson({"nodes", net, "0:0"})["nodes"][0]["cost"]["macs"], "40");
  EXPECT_EQ(Check(net, R"({"max_macs": 40})").status, 0);
  EXPECT_TRUE(Prints(Check(net, R"({"max_macs": 39})"), 1, {"it has 40 for x=1,5,4"}));
}

TEST_F(Agreement, ALimitIsNotKeptByAnUnknownFigure) {
  EXPECT_TRUE(Prints(Check(Net("float32[?,?,4]"), R"({"max_macs": 1e9})"), 2, {"0:0", "--input-shape x=N,N,4"}));
  const std::string net = Net("float32[?,5,4]", true);
  EXPECT_TRUE(Prints(Check(net, R"({"max_macs": 1e9})"), 2, {"0:1 Frob"}));
  EXPECT_TRUE(Prints(Check(net, R"({"max_parameters": 1e9})"), 2, {"0:1 Frob"}));
  EXPECT_TRUE(Prints(Check(net, R"({"max_macs": 39})"), 1, {"it has at least 40"}));
}

TEST_F(Agreement, ALimitIsNotKeptByWeightsThatAreMissing) {
  TfliteFile file;
  const int x = file.Input("x", "float32[1,4]");
  file.Output(
      file.Apply("FULLY_CONNECTED", {x, file.Constant("w", "float32[2000,4]", "short"), -1}, "y", "float32[1,2000]"));
  const std::string net = scratch_.Write("short.tflite", file.Bytes());
  for (const char* policy : {R"({"max_file_bytes": 1000})", R"({"max_constant_bytes": 1000})"}) {
    EXPECT_TRUE(Prints(Check(net, policy), 2, {"is unknown", "\"w\""}));
  }
}

}  // namespace
}  // namespace oplens::test
