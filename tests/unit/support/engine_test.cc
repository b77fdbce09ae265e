#include <random>

#include "core/support/op_question.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

auto WithRule(string_view rule, string_view more = "") {
  return TryProfile(absl::StrCat(R"("ops": ["ADD", "RELU", "CONV_2D"], )", more,
                                 R"("rules": [{"id": "r", "says": "No.", )", rule, "}]"));
}

std::shared_ptr<const Model> Add(string_view x, string_view y = "float32[2]") {
  return OneNode("ADD", {absl::StrCat("x:", x), absl::StrCat("y:", y)}, {"z:float32[2]"});
}

std::string Requiring(string_view test, const std::shared_ptr<const Model>& model) {
  return Trial(model, WithRule(absl::StrCat(R"("ops": "*", "require": [)", test, "]"))).Rules();
}

TEST(Engine, EachRelationAtItsBoundary) {
  const std::tuple<string_view, string_view, string_view> cases[] = {
      {R"("is": 4)", "[4]", "[5]"},
      {R"("is_not": 4)", "[5]", "[4]"},
      {R"("in": [3, 4])", "[4,3]", "[4,5]"},
      {R"("not_in": [3, 4])", "[2,5]", "[2,4]"},
      {R"("min": 4)", "[4]", "[3]"},
      {R"("max": 4)", "[]", "[4,5]"},
      {R"("above": 4)", "[5]", "[4]"},
      {R"("below": 4)", "[3]", "[4]"},
      {R"("multiple_of": 4)", "[8]", "[6]"},
      {R"("is": [4, 4])", "[4,4]", "[4]"},
      {R"("is_not": [4, 4])", "[4]", "[4,4]"},
      {R"("at": -1, "is": 4)", "[1,4]", "[4,1]"},
      {R"("is": {"fact": "shape", "of": "y"})", "[2]", "[2,2]"},
  };
  for (const auto& [limit, good, bad] : cases) {
    const std::string test = absl::StrCat(R"({"fact": "shape", "of": "x", )", limit, "}");
    EXPECT_EQ(Requiring(test, Add(absl::StrCat("float32", good))), "") << limit;
    EXPECT_EQ(Requiring(test, Add(absl::StrCat("float32", bad))), "r") << limit;
    EXPECT_EQ(Requiring(test, Add("float32")), "r?") << limit;
  }
}

TEST(Engine, ADefiniteFailureBeatsAnUnknown) {
  constexpr string_view kTest = R"({"fact": "shape", "of": "inputs", "max": 4})";
  EXPECT_EQ(Requiring(kTest, Add("float32[?]")), "r?");
  EXPECT_EQ(Requiring(kTest, Add("float32[?]", "float32[5]")), "r");
}

TEST(Engine, AnUndecidedWhenMattersOnlyIfTheRuleWouldFail) {
  const auto profile = WithRule(R"("ops": ["ADD"], "when": [{"fact": "rank", "of": "x", "is": 4}],
                                   "require": [{"fact": "type", "of": "y", "is": "float32"}])");
  EXPECT_EQ(Trial(Add("int8"), profile).Rules(), "");
  EXPECT_EQ(Trial(Add("int8", "int8"), profile).Rules(), "r?");
}

TEST(Engine, AnAbsentOperandIsSkippedUnlessPresenceIsTested) {
  const auto conv = OneNode("CONV_2D", {"x:float32", "w:float32", ""}, {"y:float32"});
  EXPECT_EQ(Requiring(R"({"fact": "type", "of": "bias", "is": "int32"})", conv), "");
  EXPECT_EQ(Requiring(R"({"fact": "present", "of": "bias", "is": true})", conv), "r");
}

TEST(Engine, EachAppliesWhenAndRequireToOneOperandAtATime) {
  const auto profile = TryProfile(R"("ops": ["ADD"], "rules": [{"id": "r", "ops": ["ADD"], "each": "inputs",
      "when": [{"fact": "type", "is": "int8"}], "require": [{"fact": "rank", "max": 1}],
      "says": "Rank at most {max}."}])");
  EXPECT_EQ(Trial(Add("int8[2]", "float32[2,2]"), profile).Rules(), "");
  EXPECT_EQ(Trial(Add("float32[2,2,2]", "int8[2,2]"), profile).Messages(), "Rank at most 1; \"y\" has 2 dimensions.");
}

TEST(Engine, NodesOfOneSignatureAreStillToldApartByScalesAndValues) {
  Sketch sketch("tflite");
  for (int i = 0; i < 4; ++i) {
    const std::string x = absl::StrCat("x", i, ":int8[1]"), y = absl::StrCat("y", i, ":int8[1]");
    sketch.Constant(x, {i / 2.0});
    sketch.Node("RELU", {x}, {y});
    sketch.Quantize(x, {1.0F + i % 2});
    sketch.Quantize(y, {1});
  }
  const Trial trial(sketch.Finish(), TryProfile(R"("ops": ["RELU"], "rules": [
      {"id": "scale", "ops": "*", "says": "S", "require": [{"fact": "scale_ratio", "of": "inputs", "with": "output", "is": 1}]},
      {"id": "value", "ops": "*", "says": "V", "require": [{"fact": "values", "of": "inputs", "is": 0}]}])"));
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "scale");
  EXPECT_EQ(trial.Rules(2), "value");
  EXPECT_EQ(trial.Rules(3), "scale value");
}

TEST(Engine, UnlistedOpsAndNewVersions) {
  EXPECT_EQ(Trial(Add("int8"), TryProfile(R"("ops": ["SUB"])")).Rules(), "op-listed");
  EXPECT_EQ(Trial(Add("int8"), TryProfile(R"("unlisted": "unknown")")).Rules(), "op-listed?");
  Sketch sketch("circle");
  sketch.Node("ADD", {"a:int8", "a"}, {"b:int8"}, "{}", 2);
  sketch.Node("ADD", {"a", "a"}, {"c:int8"}, "{}", 3);
  sketch.Node("GRU", {"a"}, {"d:int8"});
  const Trial trial(sketch.Finish(), TryProfile(R"("ops": ["ADD"], "versions": {"ADD": 2})"));
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "op-version");
  EXPECT_EQ(trial.Rules(2), "op-listed");
  EXPECT_EQ(trial.report.count(Verdict::kUnsupported), 2);
}

TEST(Engine, ARefusalCanTakeTheWholeGraphWithIt) {
  Sketch sketch("tflite");
  sketch.Node("RELU", {"a:int8[1]"}, {"b:int8[1]"});
  sketch.Node("RELU", {"b"}, {"c:int16[1]"});
  const Trial trial(sketch.Finish(), WithRule(R"("ops": "*", "refuses": "graph",
                                                 "require": [{"fact": "bits", "of": "outputs", "max": 8}])"));
  EXPECT_EQ(trial.Messages(0), "No; at node 0:1 (RELU), the output has 16-bit elements.");
  EXPECT_EQ(trial.Messages(1), "No; the output has 16-bit elements.");
}

TEST(Engine, ANodeFallsWithTheGraphsThatItRunsEvenIfTheyRecurse) {
  ModelBuilder builder(Dialect::Get("tflite"));
  const auto op = [&](string_view name, GraphId body) {
    return builder.AddOp({.name = builder.Intern(name), .body = body});
  };
  builder.AddGraph({});
  const GraphId function = builder.AddGraph({.kind = GraphKind::kFunction});
  const OpId call = op("f", function);
  builder.AddNode({.op = call});
  builder.AddNode({.op = call, .graph = function});
  builder.AddNode({.op = op("SUB", kNoGraph), .graph = function});
  const auto model = Must(std::move(builder).Finish());
  EXPECT_EQ(Trial(model, TryProfile(R"("bodies": "required", "ops": ["SUB"])")).Rules(), "");
  const Trial trial(model, TryProfile(R"("bodies": "required")"));
  EXPECT_EQ(trial.Rules(), "op-body");
  EXPECT_NE(trial.Messages().find("node 1:1 (SUB)"), std::string::npos);
}

TEST(Engine, ALoweringThatLoopsIsUnknown) {
  const auto profile = TryProfile(R"("lowers_to": "tflite", "lowerings": [{"ops": ["ADD"],
      "to": [{"op": "ADD", "in": ["x", "y"], "out": ["output"]}, {"op": "ADD", "in": ["x", "y"], "out": ["output"]}]}])");
  EXPECT_EQ(Trial(Add("int8"), profile).Rules(), "op-lowering?");
}

TEST(Engine, LoweringASampleGivesTheVerdictsOfLoweringAll) {
  std::mt19937 random(7);
  constexpr string_view kOps[] = {"ADD", "RELU", "SOFTMAX", "SQUARE", "MUL", "LOGISTIC", "SQUEEZE", "FLOOR_MOD"};
  for (const char* type : {"float32[2,4]", "int32[2,4]", "float16[2,4]"}) {
    Sketch sketch("tflite");
    sketch.Input(absl::StrCat("v0:", type));
    for (int i = 0; i < 200; ++i) {
      const string_view op = kOps[random() % std::size(kOps)];
      const bool is_binary = op == "ADD" || op == "MUL" || op == "FLOOR_MOD";
      sketch.Node(op, std::vector<std::string>(is_binary ? 2 : 1, absl::StrCat("v", i)),
                  {absl::StrCat("v", i + 1, ":", type)},
                  op == "ADD" && random() % 2 ? R"({"fused_activation_function": "RELU6"})" : "{}");
    }
    const std::shared_ptr<const Model> model = sketch.Finish();
    const Trial sampled(model, FindBuiltinProfile("glow-opencl"));
    Trial whole(model, FindBuiltinProfile("glow-opencl"));
    whole.report = Must(Analyze(*model, Alone(whole.profile), {}, NeverInterrupt, Purpose::kGraph));
    EXPECT_LT(sampled.placed().node_count(), whole.placed().node_count());
    for (uint32_t node = 0; node < model->node_count(); ++node) {
      EXPECT_EQ(sampled.Rules(node), whole.Rules(node)) << type << " " << node;
      EXPECT_EQ(sampled.Becomes(node), whole.Becomes(node)) << type << " " << node;
    }
  }
}

TEST(Engine, StopsWhenInterrupted) {
  Sketch sketch("tflite");
  for (int i = 0; i < 20000; ++i) sketch.Node("RELU", {}, {});
  const auto stop = [] { return absl::CancelledError("enough"); };
  EXPECT_TRUE(Fails(Analyze(*sketch.Finish(), Alone(TryProfile(R"("ops": [])")), {}, stop).status(),
                    absl::StatusCode::kCancelled, "enough"));
}

TEST(Question, WhatIsNotGivenIsUnknown) {
  const auto profile = Must(WithRule(R"("ops": ["CONV_2D"], "require": [{"fact": "rank", "of": "input", "is": 4},
      {"fact": "is_constant", "of": "filter", "is": true}, {"fact": "attribute", "name": "stride_w", "min": 1}])"));
  const auto ask = [&](string_view inputs, const std::string& stride) {
    OpQuestion question{"CONV_2D", absl::StrSplit(inputs, ", "), {"int8"}};
    if (!stride.empty()) question.attributes = {{"stride_w", stride}};
    return Must(JudgeOp(Alone(profile), question)).report.verdict(NodeId{0});
  };
  EXPECT_EQ(ask("int8[1,2,2,1], const int8", "1"), Verdict::kSupported);
  EXPECT_EQ(ask("int8[1,2,2,1], const int8", "0"), Verdict::kUnsupported);
  EXPECT_EQ(ask("int8[1,2,2,1], const int8", ""), Verdict::kUnknown);
  EXPECT_EQ(ask("int8[1,2,2], const int8", ""), Verdict::kUnsupported);
  EXPECT_EQ(ask("int8[1,2,2,1], int8", "1"), Verdict::kUnknown);
  EXPECT_EQ(ask("int8[1,2,2,1]", "1"), Verdict::kUnknown);
  EXPECT_EQ(ask("int8, const int8", "1"), Verdict::kUnknown);
}

TEST(Question, TyposAreErrors) {
  const auto profile = Must(TryProfile(R"("ops": ["ADD"])"));
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_TRUE(Fails(JudgeOp(Alone(profile), {"SOFTMX"}).status(), absl::StatusCode::kNotFound, "\"SOFTMAX\""));
  EXPECT_TRUE(Fails(JudgeOp(Alone(profile), {"ADD", {"flaot32"}}).status(), kInvalid, "\"float32\""));
  EXPECT_TRUE(Fails(JudgeOp(Alone(profile), {"ADD", {"int8", "int8", "int8"}}).status(), kInvalid, "at most 2 inputs"));
  EXPECT_TRUE(Fails(JudgeOp(Alone(profile), {"ADD", {}, {}, {{"axis", "1"}}}).status(), kInvalid, "no attribute"));
}

}  // namespace
}  // namespace oplens::test
