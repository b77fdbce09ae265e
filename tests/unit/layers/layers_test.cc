#include "core/layers/layers.h"

#include <nlohmann/json.hpp>

#include "tests/support/programs.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

class Layers : public testing::Test {
 protected:
  Layers() {
    TfliteFile file;
    int x = file.Input("x", "float32[?,4]");
    x = file.Apply("FULLY_CONNECTED", {x, file.Constant("w1", "float32[8,4]"), -1}, "net/up/MatMul", "float32[?,8]");
    x = file.Apply("TANH", {x}, "net/up/Tanh", "float32[?,8]");
    x = file.Apply("FULLY_CONNECTED", {x, file.Constant("w2", "float32[6,8]"), -1}, "net/down/MatMul", "float32[?,6]");
    file.Output(file.Apply("FULLY_CONNECTED", {x, file.Constant("w3", "float32[1,6]"), -1}, "score", "float32[?,1]"));
    net_ = scratch_.Write("net.tflite", file.Bytes());
  }

  // "name=figure name=figure ...".
  std::string Ranked(const char* figure, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"layers", net_});
    reply_ = OplensJson(options);
    std::string text;
    for (const nlohmann::json& layer : reply_["layers"]) {
      const std::string amount =
          layer[figure].is_string() ? layer[figure].get<std::string>() : std::to_string(layer[figure].get<int>());
      absl::StrAppend(&text, text.empty() ? "" : " ", layer["name"].get<std::string>(), "=", amount);
    }
    return text;
  }
  std::string Timed(const std::string& trace) {
    return Ranked("microseconds", {"--trace", scratch_.Write("trace", trace)});
  }

  Scratch scratch_;
  std::string net_;
  nlohmann::json reply_;
};

TEST_F(Layers, AreRankedByEachFigureAtAnyDepth) {
  EXPECT_EQ(Ranked("macs"), "net/down=48 net/up=32 score=6");
  EXPECT_EQ(reply_["cost"]["macs"], "86");
  EXPECT_EQ(Ranked("macs", {"--depth", "1", "--input-shape", "x=2,4"}), "net=160 score=12");
  EXPECT_EQ(Ranked("parameters", {"--by", "parameters", "--top", "1"}), "net/down=48");
  EXPECT_EQ(Ranked("activationBytes", {"--by", "activations"}), "net/up=64 net/down=24 score=4");
  EXPECT_TRUE(Prints(Oplens({"layers", net_, "--top", "1"}), 0, {"55.8%", "and 2 more"}));
  EXPECT_TRUE(Prints(Oplens({"layers", net_, "--by", "time"}), 2, {"--trace"}));
  EXPECT_TRUE(Prints(Oplens({"layers", net_, "--signature", "decode"}), 2, {"no signature"}));
}

TEST_F(Layers, ReadAPlainTable) {
  EXPECT_EQ(
      Timed("\xEF\xBB\xBFnode,time (ms),backend\r\n0:0,1,npu\r\n\"net/up/Tanh\",0.5,cpu\r\n\r\nscore,2\r\nlost,1\r\n"),
      "score=2000 net/up=1500 net/down=0");
  EXPECT_EQ(reply_["layers"][1]["providers"].dump(), R"(["npu","cpu"])");
  EXPECT_EQ(reply_["unplacedMicroseconds"], 1000);
}

TEST_F(Layers, ReadTheProfilesOfOnertAndLiteRt) {
  const auto event = [](const char* phase, const char* time) {
    return absl::StrCat(R"({"name": "@2 FullyConnected", "tid": "$0 sess, #0 model $0 subg, cpu", "ph": ")", phase,
                        R"(", "ts": ")", time, R"("},)");
  };
  EXPECT_EQ(Timed(R"({"traceEvents": [)" + event("B", "10") + event("E", "15") + event("B", "20") + event("E", "27") +
                  "{}]}"),
            "net/down=12 net/up=0 score=0");
  const std::string heading = "\t[node type]\t[first]\t[avg ms]\t[times called]\t[Name]\n";
  const std::string rows = "\tTANH\t9\t0.25\t2\t[net/up/Tanh]:1\n\tTfLiteXNNPackDelegate\t9\t0.125\t1\t[score]:4\n";
  EXPECT_EQ(
      Timed("INFO: STARTING!\nOperator-wise Profiling Info for Regular Benchmark Runs:\n====== Run Order ======\n" +
            heading + rows + "\n====== Top by Computation Time ======\n" + heading + rows),
      "net/up=500 net/down=0 score=0");
  EXPECT_EQ(reply_["unplacedMicroseconds"], 125);
}

TEST_F(Layers, RefuseWhatIsNoProfile) {
  for (const char* trace :
       {"", "[]", R"([{"name": "a_kernel_time", "dur": 1})", R"([{"name": "a_kernel_time"}])", "a,1\nb\n", "a,-1"}) {
    EXPECT_TRUE(Prints(Oplens({"layers", net_, "--trace", scratch_.Write("bad.json", trace)}), 2, {"bad.json"}))
        << trace;
  }
}

TEST(Kernels, AreChargedThroughFusions) {
  Sketch sketch("onnx");
  sketch.Input("x:float32[1,1,2,2]");
  sketch.Constant("w:float32[1,1,1,1]");
  sketch.Node("Conv", {"x", "w"}, {"/stem/stem.0/Conv"});
  sketch.Node("Relu", {"/stem/stem.0/Conv"}, {"/stem/stem.1/Relu"});
  sketch.Node("MatMul", {"/stem/stem.1/Relu", "w"}, {"/mlp/fc/MatMul"});
  sketch.Node("Div", {"/mlp/fc/MatMul", "w"}, {"/mlp/act/Div"});
  sketch.Node("Erf", {"/mlp/act/Div"}, {"/mlp/act/Erf"});
  const std::vector<TimedKernel> kernels = {{"ReorderInput_token_3", "ReorderInput", "", "", 1},
                                            {"/stem/stem.1/Relu_nchwc", "Conv", "", "", 16},
                                            {"/mlp/fc/MatMul/MatMulScaleFusion/", "FusedMatMul", "", "", 8},
                                            {"Gelu_token_1", "Gelu", "", "", 4},
                                            {"/mlp/fc/MatMul_2", "Frob", "", "", 2}};
  const LayerRanking ranking =
      Must(LayerRanking::Of(*sketch.Finish({"/mlp/act/Erf"}), {.by = RankBy::kTime, .kernels = kernels}));
  std::string text;
  for (const uint32_t i : ranking.order)
    absl::StrAppend(&text, ranking.layers[i].name, "=", ranking.layers[i].microseconds, " ");
  EXPECT_EQ(text, "stem.0=17 mlp.fc=8 mlp.act=4 stem.1=0 ");
  EXPECT_EQ(ranking.microseconds_by_order, 5);
  EXPECT_EQ(ranking.unplaced.size(), 1);
}

}  // namespace
}  // namespace oplens::test
