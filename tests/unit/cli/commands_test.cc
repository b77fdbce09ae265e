#include <absl/strings/match.h>

#include <nlohmann/json.hpp>

#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

// Three int8 additions, of which XNNPACK refuses the second for its scales. The file records their origins.
class Commands : public testing::Test {
 protected:
  static std::string SplitModel() {
    TfliteFile file{.dialect = "circle"};
    int x = file.Quantize(file.Input("x", "int8[1,4]"), {1});
    for (const auto& [name, scale] :
         {std::pair<const char*, float>("a", 1.0F), {"b", 1.0F / 512}, {"c\x1b[2J\xff", 1.0F / 512}}) {
      x = file.Quantize(file.Apply("ADD", {x, x}, name, "int8[1,4]", {{"fused_activation_function", "NONE"}}), {scale});
    }
    file.Output(x);
    file.metadata = {{"ONE_source_table",
                      OneSourceTable({{0, "net/first"}, {1, "net/block/add"}, {2, "net/block/relu"}, {3, "net/gone"}})},
                     {"ONE_op_table", OneOpTable({{0, {0}}, {1, {1, 2}}})}};
    return file.Bytes();
  }

  Scratch scratch_;
  std::string model_ = scratch_.Write("mon modèle.circle", SplitModel());
};

TEST_F(Commands, InfoPutsTheAnswerFirst) {
  EXPECT_TRUE(
      Prints(Oplens({"info", model_}), 0, {"modèle.circle: circle, 3 nodes", "x  int8[1,4]  scale 1", "3  ADD"}));
  EXPECT_EQ(OplensJson({"info", model_})["nodeCount"], 3);
}

TEST_F(Commands, NodesListsFiltersAndDetails) {
  EXPECT_TRUE(Prints(Oplens({"nodes", model_}), 0, {"0:0  ADD  int8[1,4]  a\n0:1  ADD  int8[1,4]  b\n"}));
  EXPECT_TRUE(Prints(Oplens({"nodes", model_, "b"}), 0,
                     {"0:1  circle.ADD version 1  b", "from 0:0", "net/block/relu  recorded"}));
  EXPECT_EQ(OplensJson({"nodes", model_, "--virtual"})["nodes"].size(), 5);
  const auto refused = OplensJson({"nodes", model_, "--verdict", "unsupported", "--backend", "xnnpack@2.19"})["nodes"];
  ASSERT_EQ(refused.size(), 1);
  EXPECT_EQ(refused[0]["name"], "b");
}

TEST_F(Commands, OriginsGoBothWays) {
  const auto nodes = OplensJson({"origins", model_})["nodes"];
  EXPECT_EQ(nodes[1]["origins"][1]["name"], "net/block/relu");
  EXPECT_EQ(nodes[1]["origins"][1]["evidence"], "EVIDENCE_RECORDED");
  EXPECT_EQ(nodes[2]["origins"][0]["evidence"], "EVIDENCE_NAME");
  EXPECT_EQ(OplensJson({"origins", model_, "--of", "net/block"})["nodes"].at(0)["index"], 1);
  EXPECT_EQ(OplensJson({"origins", model_, "--of", "net/gone"})["nodes"].size(), 0);
}

TEST_F(Commands, SupportNamesTheRuleTheValueAndTheLayer) {
  EXPECT_TRUE(Prints(Oplens({"support", model_, "--backend", "xnnpack@2.19"}), 0,
                     {"Does not run on xnnpack@2.19", "loads only TFLite files", "Falls back: 1 ADD", "256", "512",
                      "from net/block/add, net/block/relu (recorded)",
                      "Mending 1 ADD would move 1 node to the backend, and leave 1 partition"}));
  const auto reply = OplensJson({"support", model_, "--backend", "xnnpack@2.19"});
  EXPECT_EQ(reply["nodes"][1]["splitsPartitions"], true);
  EXPECT_EQ(reply["partitions"][1]["inputs"]["values"][0]["name"], "b");
}

TEST_F(Commands, SeveralBackendsStandSideBySide) {
  const std::string own = scratch_.Write(
      "npu.json", "\xEF\xBB\xBF{\r\n\"name\": \"npu\", \"formats\": [\"tflite\"], \"ops\": [\"tflite.MUL\"]}\r\n");
  EXPECT_TRUE(Prints(Oplens({"support", model_, "--backend", "xnnpack@2.19", "--backend", own}), 0,
                     {"op   nodes  xnnpack@2.19   npu\nADD      3             2  none\n"}));
  const Daemon daemon({"--root", scratch_.path(), "--profiles", scratch_.path()});
  for (const std::string& backend : {own, std::string("npu")}) {
    EXPECT_TRUE(Prints(Oplens({"support", "mon modèle.circle", "--backend", backend, "--server", daemon.address()}), 0,
                       {"npu: it takes 0 of 3"}));
  }
}

TEST_F(Commands, AModelsTextStaysText) {
  for (const char* command : {"info", "nodes", "dump", "origins"}) {
    const Finished finished = Oplens({command, model_});
    EXPECT_TRUE(Prints(finished, 0, {"c\\x1b[2J\\xff"}));
    EXPECT_FALSE(absl::StrContains(finished.out, '\x1b'));
  }
}

TEST_F(Commands, AWrongNameGetsASuggestionAndStatusTwo) {
  EXPECT_TRUE(Prints(Oplens({"suport", model_}), 2, {"no command \"suport\"; did you mean \"support\"?"}));
  EXPECT_TRUE(Prints(Oplens({"support", model_, "--backnd", "x"}), 2, {"did you mean \"--backend\"?"}));
  EXPECT_TRUE(Prints(Oplens({"support", model_, "--backend", "xnpack"}), 2, {"did you mean \"xnnpack\"?"}));
  EXPECT_TRUE(Prints(Oplens({"support", model_, "--backend", "onnxruntime-cpu"}), 2, {"circle", "xnnpack"}));
  EXPECT_TRUE(Prints(Oplens({"ops", "tflite", "CONV2D"}), 2, {"did you mean \"CONV_2D\"?"}));
  EXPECT_TRUE(Prints(Oplens({"info", "none.onnx"}), 2, {"none.onnx: no such file"}));
  EXPECT_TRUE(Prints(Oplens({"info"}), 2, {"MODEL is required"}));
}

TEST_F(Commands, HelpHasExamples) {
  EXPECT_TRUE(Prints(Oplens({"support", "--help"}), 0, {"--backend NAME|FILE", "Examples:\n  oplens support"}));
}

TEST(Arguments, MustBeUtf8AndNotEmpty) {
  const std::string sample = "deploy/samples/mobilenet_int8.tflite";
  EXPECT_EQ(Oplens({"nodes", sample, "a\xff"}).err, "oplens: NODE: a\\xff is not UTF-8; see `oplens nodes --help`\n");
  EXPECT_TRUE(Prints(Oplens({"info", "caf\xe9.onnx"}), 2, {"caf\\xe9.onnx is not UTF-8"}));
  EXPECT_TRUE(Prints(Oplens({"nodes", sample, "--scope", ""}), 2, {"--scope: the value is empty"}));
}

}  // namespace
}  // namespace oplens::test
