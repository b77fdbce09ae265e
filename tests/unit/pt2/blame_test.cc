// Modules and lines, from the names that PyTorch's converters write and from the exported program.
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "core/origins/module_names.h"
#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using Texts = std::vector<std::string>;

constexpr const char* kExported = "deploy/samples/gated.pt2";
constexpr const char* kConverted = "deploy/samples/gated.tflite";
constexpr const char* kDynamo = "tests/unit/pt2/data/dynamo.onnx";
constexpr const char* kTorchScript = "tests/unit/pt2/data/torchscript.onnx";

// For each node of that op, its origins as "module:line", joined by spaces.
Texts Places(const std::string& op, Texts arguments) {
  arguments.insert(arguments.begin(), "origins");
  const nlohmann::json reply = OplensJson(arguments);
  Texts places;
  for (const nlohmann::json& node : reply.at("nodes")) {
    if (node["op"] != op) continue;
    std::string& text = places.emplace_back();
    for (const nlohmann::json& origin : node["origins"]) {
      absl::StrAppend(&text, text.empty() ? "" : " ", origin["module"].get<std::string>(), ":",
                      origin["line"].get<int>());
    }
  }
  return places;
}

TEST(ModuleNames, AStackBecomesAPath) {
  const auto stack = ParseModuleStack("nets.Net/nets.Block_0/torch.nn.modules.linear._Dense_gate_proj");
  EXPECT_EQ(stack->path, "0.gate_proj");
  EXPECT_EQ(stack->module_class, "torch.nn.modules.linear._Dense");
  EXPECT_EQ(ParseModuleStack("__main__.My_Net")->path, "");
  for (const char* other : {"tf.math.add", "model/conv/Conv2D", "tf.Net/conv", ""})
    EXPECT_FALSE(ParseModuleStack(other)) << other;
  EXPECT_EQ(ModuleOfTorchScriptScope("/features/features.1/conv/conv.0/conv.0.2"), "features.1.conv.0.2");
}

TEST(ModuleNames, AStackFitsOnlyThePathsThatItAbbreviates) {
  const char* stack = "a.Net/a.Block_0/a.SE_Block_se";
  EXPECT_TRUE(IsStackOf(stack, "blocks.0.se", "__main__.SE_Block"));
  EXPECT_FALSE(IsStackOf(stack, "blocks.1.se", "a.SE_Block"));
  EXPECT_FALSE(IsStackOf(stack, "blocks.0.se", "a.Other"));
  EXPECT_FALSE(IsStackOf(stack, "", "a.Net"));
}

TEST(ModuleNames, ACounterIsNoOrigin) {
  EXPECT_THAT(SplitFusedName("a/Relu;a/Conv2D;12", ";"), testing::ElementsAre("a/Relu", "a/Conv2D"));
  EXPECT_THAT(SplitFusedName("a.Net;3_dequant", ";"), testing::ElementsAre("a.Net"));
  EXPECT_THAT(SplitFusedName("12", ";"), testing::ElementsAre("12"));
}

TEST(Blame, TheFileAloneGivesModulesWithTheWorkingOneFirst) {
  EXPECT_EQ(Places("CONV_2D", {kConverted}), (Texts{"stem.0:0 stem.2:0 stem.1:0", "0.conv:0", "1.conv:0"}));
  // The second one's name also lists the first, whose constant it shares.
  EXPECT_EQ(Places("LOGISTIC", {kConverted}), (Texts{"0.gate:0", "1.gate:0"}));
  EXPECT_EQ(Places("FULLY_CONNECTED", {kConverted}), Texts{"head:0"});
  EXPECT_EQ(Places("CumSum", {kTorchScript}), (Texts{"blocks.0.gate:0", "blocks.1.gate:0"}));
  EXPECT_EQ(Places("Conv", {kDynamo})[0], "stem.0:0 stem.1:36");
}

TEST(Blame, ALayerIsFoundByItsPathOrItsOwnName) {
  EXPECT_EQ(Places("CUMSUM", {kConverted, "--of", "1.gate"}), Texts{"1.gate:0"});
  EXPECT_EQ(Places("CUMSUM", {kConverted, "--of", "gate"}).size(), 2);
  EXPECT_EQ(Places("CUMSUM", {kConverted, "--source", kExported, "--of", "blocks.1"}), Texts{"blocks.1.gate:12"});
  EXPECT_EQ(OplensJson({"nodes", kTorchScript, "--scope", "blocks.0.gate", "--op", "Sigmoid"})["nodes"].size(), 1);
}

TEST(Blame, TheExportedProgramGivesTheLine) {
  EXPECT_EQ(Places("CONV_2D", {kConverted, "--source", kExported})[0], "stem.0:36 stem.1:36 stem.2:36");
  EXPECT_EQ(Places("RSQRT", {kConverted, "--source", kExported}), (Texts{"blocks.0.norm:24", "blocks.1.norm:24"}));
  EXPECT_EQ(Places("LOGISTIC", {kConverted, "--source", kExported}), (Texts{"blocks.0.gate:13", "blocks.1.gate:13"}));
  EXPECT_EQ(Places("LOGISTIC", {kConverted, "--source", kDynamo}), (Texts{"blocks.0.gate:13", "blocks.1.gate:13"}));
  for (const char* converted : {kDynamo, kTorchScript}) {
    EXPECT_EQ(Places("Conv", {converted, "--source", kExported})[0], "stem.0:36 stem.1:36") << converted;
    EXPECT_EQ(Places("CumSum", {converted, "--source", kExported}), (Texts{"blocks.0.gate:12", "blocks.1.gate:12"}));
  }
  EXPECT_TRUE(Prints(Oplens({"support", kConverted, "--backend", "xnnpack", "--source", kExported}), 0,
                     {"blocks.0.gate (Gate), nets.py:12"}));
}

TEST(Blame, WithoutNamesTheStructureGivesTheSameLines) {
  // Spoils every module's name, and moves no byte of the file.
  const Scratch scratch;
  const std::string nameless =
      scratch.Write("net.tflite", absl::StrReplaceAll(ReadFile(kConverted), {{"nets.Net", "nets_net"}}));
  for (const char* op : {"CONV_2D", "RSQRT", "CUMSUM", "LOGISTIC", "FULLY_CONNECTED"}) {
    EXPECT_EQ(Places(op, {nameless, "--source", kExported}), Places(op, {kConverted, "--source", kExported})) << op;
  }
}

TEST(Blame, AModuleThatOnlySharedAConstantIsNoOrigin) {
  TfliteFile file;
  const int x = file.Input("x", "float32[1,4]");
  for (const char* name : {"a.Net/a.Linear_v;;a.Net/a.Linear_q;", "a.Net;;a.Net/a.Linear_q;",
                           "a.Net/a.Norm_n;;a.Net/a.Linear_k;;a.Net/a.Linear_q;1"}) {
    file.Output(file.Apply("FULLY_CONNECTED", {x, file.Constant("w", "float32[4,4]")}, name, "float32[1,4]"));
  }
  const Scratch scratch;
  EXPECT_EQ(Places("FULLY_CONNECTED", {scratch.Write("net.tflite", file.Bytes())}),
            (Texts{"v:0", "q:0 :0", "k:0 n:0"}));
}

TEST(Blame, AnotherModelIsRejectedAndTheNamesStillHold) {
  const char* other = "tests/unit/pt2/data/branches.pt2";
  EXPECT_EQ(Places("CUMSUM", {kConverted, "--source", other}), (Texts{"0.gate:0", "1.gate:0"}));
  EXPECT_TRUE(Prints(Oplens({"origins", kConverted, "--source", other}), 0, {"does not seem to be made from"}));
  EXPECT_THAT(Oplens({"support", kConverted, "--backend", "xnnpack", "--source", other}).err,
              testing::HasSubstr("does not seem to be made from"));
  for (const char* made : {"deploy/samples/mobilenet_int8.tflite", "tests/unit/lineage/data/bert/made.onnx"}) {
    EXPECT_NE(OplensJson({"origins", made, "--source", kExported})["sources"][0]["mismatch"], "") << made;
  }
}

}  // namespace
}  // namespace oplens::test
