#include <absl/strings/match.h>

#include <nlohmann/json.hpp>

#include "core/gate/policy_set.h"
#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

// A chain of (op, name). XNNPACK takes RELU and TANH, but neither COS nor SIGN.
std::string Chain(const std::vector<std::pair<std::string, std::string>>& nodes,
                  const std::string& type = "float32[1,4]") {
  TfliteFile file;
  int x = file.Input("x", type);
  for (const auto& [op, name] : nodes) x = file.Apply(op, {x}, name, type);
  file.Output(x);
  return file.Bytes();
}

class Gate : public testing::Test {
 protected:
  Finished Check(const std::string& model, const std::string& policy, std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"check", model, "--policy", scratch_.Write("ci/policy.json", policy)});
    return Oplens(more);
  }

  Scratch scratch_;
  std::string good_ = scratch_.Write("good.tflite", Chain({{"RELU", "a"}, {"TANH", "y"}}));
  std::string old_ = scratch_.Write("old.tflite", Chain({{"RELU", "a"}, {"COS", "net/wave/cos"}, {"TANH", "y"}}));
  std::string new_ = scratch_.Write(
      "new.tflite", Chain({{"SIGN", "net/head/sign"}, {"RELU", "a"}, {"COS", "net/wave/cos"}, {"TANH", "y"}}));
};

TEST_F(Gate, FailsOnARefusalAndNamesNodeRuleAndLayer) {
  EXPECT_TRUE(Prints(Oplens({"check", good_, "--backend", "xnnpack@2.19"}), 0, {"good.tflite: passed"}));
  EXPECT_TRUE(Prints(Oplens({"check", old_, "--backend", "xnnpack@2.19"}), 1,
                     {"failed, with 1 finding", "0:1 COS  [xnnpack@2.19 op-listed]", "from net/wave/cos"}));
}

TEST_F(Gate, WithABaselineOnlyNewRefusalsFail) {
  EXPECT_EQ(Oplens({"check", old_, "--backend", "xnnpack@2.19", "--baseline", old_}).status, 0);
  const auto reply = OplensJson({"check", new_, "--backend", "xnnpack@2.19", "--baseline", old_});
  EXPECT_EQ(reply["passed"], false);
  ASSERT_EQ(reply["findings"].size(), 2);
  EXPECT_EQ(reply["findings"][0]["op"], "SIGN");
  EXPECT_EQ(reply["findings"][1]["standing"], "STANDING_BASELINE");
}

TEST_F(Gate, ExceptionsAcceptJustWhatTheyName) {
  const std::string policy = R"({"backends": ["xnnpack@2.19"], "exceptions": [
      {"origin": "net/wave", "backend": "xnnpack", "reason": "cheap"}, {"op": "COS", "rule": "other", "reason": "stale"}]})";
  EXPECT_TRUE(Prints(Check(old_, policy), 0, {"(1 accepted)", "unused exception 2: stale"}));
  EXPECT_TRUE(Prints(Check(new_, policy), 1, {"failed, with 1 finding", "0:0 SIGN"}));
}

TEST_F(Gate, EachOfManyExceptionsAcceptsItsOwnLayer) {
  constexpr int kLayers = 1000;
  std::vector<std::pair<std::string, std::string>> nodes;
  nlohmann::json exceptions = {{{"origin", "net/layer_"}, {"reason", "only part of a name"}},
                               {{"origin", "net/layer_1"}, {"node", "other"}, {"reason", "another node"}}};
  for (int i = 0; i < kLayers; ++i) {
    nodes.emplace_back("COS", absl::StrCat("net/layer_", i, i % 2 ? "/cos" : ".cos"));
    if (i != 1) exceptions.push_back({{"origin", absl::StrCat("/net/layer_", i, "/")}, {"reason", "r"}});
  }
  const nlohmann::json policy = {{"backends", "xnnpack@2.19"}, {"exceptions", exceptions}};
  EXPECT_TRUE(Prints(Check(scratch_.Write("many.tflite", Chain(nodes)), policy.dump()), 1,
                     {"with 1 finding", "0:1 COS", "999 accepted", "unused exception 1", "unused exception 2"}));
}

TEST_F(Gate, AnExceptionMayNameALayerThatOnlyTheSourceKnows) {
  const std::string model = "deploy/samples/mobilenet_int8.tflite";
  const std::string policy =
      R"({"backends": "xnnpack@2.19", "exceptions": [{"origin": "v3_1/classes_1", "reason": "r"}]})";
  EXPECT_TRUE(Prints(Check(model, policy), 1, {"0:41 SOFTMAX"}));
  const Finished traced = Check(model, policy, {"--source", "deploy/samples/mobilenet.pb"});
  EXPECT_TRUE(Prints(traced, 1, {" accepted)"}));
  EXPECT_FALSE(absl::StrContains(traced.out, "0:41 SOFTMAX"));
}

TEST_F(Gate, EachLimitHoldsAtItsBoundary) {
  const std::string excused = R"({"backends": ["xnnpack@2.19"], "exceptions": [{"op": "*", "reason": "r"}], )";
  EXPECT_EQ(Check(old_, excused + R"("max_partitions": 2})").status, 0);
  EXPECT_TRUE(Prints(Check(old_, excused + R"("max_partitions": 1})"), 1, {"it has 2 on xnnpack@2.19"}));
  EXPECT_EQ(Check(old_, R"({"max_nodes": 3, "max_file_bytes": 1e6, "max_constant_bytes": 0})").status, 0);
  EXPECT_TRUE(Prints(Check(old_, R"({"max_nodes": 2})"), 1, {"at most 2 nodes; it has 3"}));
  EXPECT_EQ(Check(old_, R"({"forbidden_ops": ["SIN", "Flex*"], "forbidden_types": ["int64"]})").status, 0);
  EXPECT_TRUE(Prints(Check(old_, R"({"forbidden_ops": ["tflite.COS"]})"), 1, {"0:1 COS  [forbidden_ops]"}));
  EXPECT_TRUE(Prints(Check(old_, R"({"forbidden_types": ["float32"]})"), 1, {"with 3 findings"}));
  const std::string custom = scratch_.Write("custom.tflite", Chain({{"FlexErf", "a"}, {"Mine", "b"}}));
  EXPECT_TRUE(Prints(Check(custom, R"({"forbidden_ops": ["Flex*", "custom.Mine"]})"), 1, {"with 2 findings"}));
}

TEST_F(Gate, NoticesAChangedSignature) {
  const std::string wider = scratch_.Write("wider.tflite", Chain({{"TANH", "y"}}, "float32[1,8]"));
  EXPECT_EQ(Check(new_, R"({"same_signature": true})", {"--baseline", old_}).status, 0);
  EXPECT_TRUE(
      Prints(Check(wider, R"({"same_signature": true})", {"--baseline", old_}), 1, {"float32[1,4]", "float32[1,8]"}));
}

TEST_F(Gate, WhatCouldNotBeCheckedIsNeverAPass) {
  EXPECT_TRUE(Prints(Oplens({"check", good_}), 2, {"nothing to check"}));
  EXPECT_TRUE(Prints(Oplens({"check", good_, "--backend", "xnnpack", "--baseline", "none"}), 2, {"none: no such"}));
  EXPECT_TRUE(
      Prints(Oplens({"check", good_, "--backend", "xnnpack", "--policy", ""}), 2, {"--policy: the value is empty"}));
  EXPECT_TRUE(Prints(Check(good_, "{}"), 2, {"nothing to check"}));
  EXPECT_TRUE(Prints(Check(good_, R"({"same_signature": true})"), 2, {"needs a baseline"}));
  EXPECT_TRUE(Prints(Check(good_, R"({"max_partitions": 1})"), 2, {"needs a backend"}));
  EXPECT_TRUE(Prints(Check(good_, R"({"max_node": 1})"), 2, {"policy.json", "did you mean \"max_nodes\""}));
  EXPECT_TRUE(Prints(Check(good_, R"({"max_nodes": "9"})"), 2, {"whole number"}));
  EXPECT_TRUE(Prints(Check(good_, R"({"forbidden_ops": ["GATHR"]})"), 2, {"did you mean"}));
  // ONNX has an op of this name, which would never match here.
  EXPECT_TRUE(Prints(Check(good_, R"({"forbidden_ops": ["HardSwish"]})"), 2, {"did you mean \"HARD_SWISH\""}));
  EXPECT_EQ(Check(good_, R"({"forbidden_ops": ["onnx.HardSwish"]})").status, 0);
  EXPECT_TRUE(Prints(Check(good_, R"({"forbidden_ops": ["onnx.HardSwich"]})"), 2, {"did you mean \"HardSwish\""}));
  EXPECT_TRUE(Prints(Check(good_, R"({"exceptions": [{"op": "COS"}]})"), 2, {"exception 1", "reason"}));
}

TEST_F(Gate, APolicyBringsItsOwnProfileEvenToAServer) {
  scratch_.Write("ci/npu.json", R"({"name": "npu", "formats": ["tflite"], "ops": ["tflite.RELU"]})");
  const std::string policy = "\xEF\xBB\xBF{\r\n\"backends\": [\"npu.json\"]\r\n}\r\n";
  const Daemon daemon({"--root", scratch_.path()});
  const Finished remote = Check("good.tflite", policy, {"--json", "--server", daemon.address()});
  EXPECT_TRUE(Prints(remote, 1, {"TANH"}));
  EXPECT_EQ(remote.out, Check(good_, policy, {"--json"}).out);
}

TEST_F(Gate, ReportsKeepANameAsText) {
  const std::string model = scratch_.Write("odd.tflite", Chain({{"COS", "<b>\"&|`@all\n"}}));
  const auto report = [&](const char* format) {
    return Oplens({"check", model, "--backend", "xnnpack@2.19", "--format", format});
  };
  EXPECT_TRUE(Prints(report("junit"), 1, {R"(tests="1" failures="1")", "&lt;b&gt;&quot;&amp;|`@all\\x0a"}));
  EXPECT_TRUE(Prints(report("markdown"), 1,
                     {"| `0:0 COS` | `op-listed` |", "`<b>\"&\\x7c\\x60@all\\x0a (inferred from names)`"}));
}

TEST(Policy, TheSchemaHasExactlyTheKeysThatLoad) {
  const auto schema = nlohmann::json::parse(ReadFile("core/gate/policy.schema.json"))["properties"];
  for (const auto& [key, unused] : schema.items()) {
    const absl::Status status = PolicySet::Parse(nlohmann::json{{key, nullptr}}.dump(), "p").status();
    EXPECT_FALSE(absl::StrContains(status.message(), "unknown key")) << key;
  }
  for (const ModelMeasure& measure : ModelMeasures()) EXPECT_TRUE(schema.contains(std::string(measure.key)));
}

}  // namespace
}  // namespace oplens::test
