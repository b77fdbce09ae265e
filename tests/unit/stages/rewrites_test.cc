#include "core/ir/fault_kinds.h"
#include "core/support/place/partitions.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

auto OnnxProfile(string_view members) {
  return ParseProfile(absl::StrCat(R"({"name": "npu", "formats": ["onnx"], )", members, "}"), "npu.json");
}

// The file's nodes that a placed node came from.
std::vector<uint32_t> Sources(const Trial& trial, uint32_t node) {
  std::vector<uint32_t> ids;
  const OriginTable& origins = trial.placed().origins();
  for (const SourceId source : origins.Sources(trial.placed()[NodeId{node}].origin)) ids.push_back(origins[source].id);
  return ids;
}

TEST(Rewrites, NothingIsCopiedUnlessSomethingChanges) {
  const Trial trial(OneNode("RELU", {"x:int8[1]"}, {"y:int8[1]"}), TryProfile(R"("ops": ["RELU"], "rewrites": [
      {"id": "a", "do": "fold"}, {"id": "b", "do": "drop_unused"}, {"id": "c", "do": "inline"}])"));
  EXPECT_EQ(&trial.placed(), trial.model.get());
}

TEST(Rewrites, AFoldedNodeIsSupportedAndItsResultConstant) {
  Sketch sketch("onnx");
  sketch.Constant("w:float32[2]");
  sketch.Node("Add", {"x:float32[2]", "b:float32[2]"}, {"y:float32[2]"});  // Out of order, as optimisers leave nodes.
  sketch.Node("Neg", {"a:float32[2]"}, {"b"});
  sketch.Node("Cos", {"w"}, {"a"});
  const auto model = sketch.Finish({"y"});
  constexpr string_view kRules = R"("ops": ["Add"], "rules": [{"id": "r", "ops": ["Add"], "says": "No.",
      "require": [{"fact": "is_constant", "of": "B", "is": true}]}])";
  EXPECT_EQ(Trial(model, OnnxProfile(kRules)).Rules(), "r");
  const Trial trial(model, OnnxProfile(absl::StrCat(kRules, R"(, "rewrites": [{"id": "f", "do": "fold"}])")));
  EXPECT_EQ(trial.PlacedOps(), "Add");
  EXPECT_EQ(trial.report.outcome(), Outcome::kRuns);
}

TEST(Rewrites, AnInputWithADefaultIsNotFolded) {
  Sketch sketch("onnx");
  sketch.Constant("w:float32[2]");
  sketch.Input("w");
  sketch.Node("Cos", {"w"}, {"y:float32[2]"});
  EXPECT_EQ(Trial(sketch.Finish({"y"}), OnnxProfile(R"("rewrites": [{"id": "f", "do": "fold"}])")).Rules(),
            "op-listed");
}

TEST(Rewrites, BypassJoinsTheNeighbours) {
  Sketch sketch("onnx");
  sketch.Node("Relu", {"x:float32[2]"}, {"a:float32[2]"});
  sketch.Node("Identity", {"a"}, {"b:float32[2]"});
  sketch.Node("Dropout", {"b"}, {"c:float32[2]", "unused:bool[2]"});
  sketch.Node("Dropout", {"c"}, {"d:float32[2]", "mask:bool[2]"});
  const Trial trial(sketch.Finish({"d", "mask"}),
                    OnnxProfile(R"("rewrites": [{"id": "b", "do": "bypass", "ops": ["Identity", "Dropout"]}])"));
  EXPECT_EQ(trial.PlacedOps(), "Relu Dropout");
  EXPECT_EQ(trial.placed().inputs(NodeId{1})[0], trial.placed().outputs(NodeId{0})[0]);
}

std::shared_ptr<const Model> ConvRelu(const std::string& type, bool is_shared) {
  Sketch sketch("onnx");
  sketch.Node("Conv", {"x:" + type, "w:" + type}, {"a:" + type});
  sketch.Node("Relu", {"a"}, {"y:" + type});
  return is_shared ? sketch.Finish({"y", "a"}) : sketch.Finish({"y"});
}

auto Fusing(string_view effect) {
  return OnnxProfile(absl::StrCat(R"("ops": ["Conv", "com.microsoft.FusedConv"],
      "rewrites": [{"id": "f", "do": "fuse", "ops": ["Conv"], "after": [{"ops": ["Relu"]}], "into": "com.microsoft.FusedConv"}],
      "rules": [{"id": "r", "ops": ["com.microsoft.FusedConv"], "says": "No.", "effect": ")",
                                  effect, R"(", "require": [{"fact": "type", "of": "inputs", "is": "float32"}]}])"));
}

TEST(Rewrites, AFusedNodeHasAllItsMembersAsOrigins) {
  const Trial trial(ConvRelu("float32", false), Fusing("falls_back"));
  EXPECT_EQ(trial.PlacedOps(), "FusedConv");
  EXPECT_EQ(Sources(trial, 0), (std::vector<uint32_t>{0, 1}));
  EXPECT_EQ(trial.Becomes(), "FusedConv");
  EXPECT_EQ(FormPartitions(trial.report).of_node, (std::vector<uint32_t>{0, 0}));
  EXPECT_EQ(Trial(ConvRelu("float32", true), Fusing("falls_back")).Rules(1), "op-listed");
}

TEST(Rewrites, AGroupFallsBackTogetherButOnlyItsAnchorFails) {
  const Trial left(ConvRelu("float64", false), Fusing("falls_back"));
  EXPECT_EQ(left.Rules(1), "r");
  EXPECT_TRUE(left.report.judgement(NodeId{1}).findings[0].follows_another);
  EXPECT_NE(left.Messages(1).find("at node 0:0 (Conv), in FusedConv"), std::string::npos) << left.Messages(1);
  const Trial failed(ConvRelu("float64", false), Fusing("fails"));
  EXPECT_EQ(failed.Rules(0), "r");
  EXPECT_EQ(failed.Rules(1), "");
}

TEST(Rewrites, AQuantizedGroupIsOneNodeWithScales) {
  const auto judge = [](float scale, bool is_shared) {
    Sketch sketch("onnx");
    sketch.Constant("s:float32[]", {scale});
    sketch.Constant("t:float32[]", {1});
    sketch.Node("DequantizeLinear", {"x:int8[2]", "s"}, {"a:float32[2]"});
    sketch.Node("Add", {"a", "a"}, {"b:float32[2]"});
    sketch.Node("QuantizeLinear", {"b", "t"}, {"y:int8[2]"});
    return Trial(is_shared ? sketch.Finish({"y", "a"}) : sketch.Finish({"y"}), OnnxProfile(R"("ops": ["Add"],
        "rewrites": [{"id": "q", "do": "group_quantized"}],
        "rules": [{"id": "r", "ops": "*", "says": "No.", "require": [{"fact": "type", "of": "inputs", "is": "int8"},
                   {"fact": "scale_ratio", "of": "inputs", "with": "C", "max": 4}]}])"));
  };
  EXPECT_EQ(judge(4, false).PlacedOps(), "Add");
  EXPECT_EQ(judge(4, false).report.outcome(), Outcome::kRuns);
  EXPECT_EQ(judge(5, false).report.count(Verdict::kUnsupported), 3);
  EXPECT_EQ(judge(4, true).PlacedOps(), "DequantizeLinear Add");
}

TEST(Rewrites, CastsSurroundANodeAndAreSharedByNeighbours) {
  Sketch sketch("onnx");
  sketch.Node("Cos", {"x:float16[2]"}, {"a:float16[2]"});
  sketch.Node("Cos", {"a"}, {"y:float16[2]"});
  const Trial trial(sketch.Finish({"y"}), OnnxProfile(R"("ops": ["Cos", "Cast"],
      "rewrites": [{"id": "c", "do": "cast", "ops": ["Cos"], "from": "float16", "to": "float32", "into": "Cast"},
                   {"id": "d", "do": "drop_unused"}],
      "rules": [{"id": "r", "ops": ["Cos"], "says": "No.", "require": [{"fact": "type", "of": "inputs", "is": "float32"}]}])"));
  EXPECT_EQ(trial.PlacedOps(), "Cast Cos Cos Cast");
  EXPECT_EQ(trial.report.outcome(), Outcome::kRuns);
}

TEST(Rewrites, RetypingReplacesAStaleTypeAndReachesLaterNodes) {
  const auto profile = TryProfile(R"("ops": ["NEG", "COS"], "partitioning": "none",
      "rewrites": [{"id": "t", "do": "retype", "ops": ["NEG"], "type_of": ["x"]}],
      "rules": [{"id": "r", "ops": ["COS"], "says": "No.", "require": [{"fact": "type", "of": "x", "is": "float32"}]}])");
  const auto chain = [](string_view given, string_view recorded) {
    Sketch sketch("tflite");
    sketch.Node("NEG", {absl::StrCat("x:", given, "[2]")}, {absl::StrCat("a:", recorded, "[2]")});
    sketch.Node("NEG", {"a"}, {absl::StrCat("b:", recorded, "[2]")});
    sketch.Node("COS", {"b"}, {"y:float32[2]"});
    return sketch.Finish({"y"});
  };
  EXPECT_EQ(Trial(chain("float32", "int32"), profile).report.outcome(), Outcome::kRuns);
  EXPECT_EQ(Trial(chain("int32", "float32"), profile).report.outcome(), Outcome::kFails);
  const Trial sound(chain("float32", "float32"), profile);
  EXPECT_EQ(&sound.placed(), sound.model.get());
}

TEST(Rewrites, ShapesAreInferredAgainOnlyInAFileWithTheNamedFault) {
  const auto profile = TryProfile(R"("ops": ["NEG", "COS"], "partitioning": "none",
      "rewrites": [{"id": "s", "do": "infer_shapes", "if_faults": ["recorded-shape"]}],
      "rules": [{"id": "stale", "faults": ["recorded-shape"], "effect": "runs"},
                {"id": "r", "ops": ["COS"], "says": "No.", "require": [{"fact": "rank", "of": "x", "is": 1}]}])");
  const auto chain = [](string_view recorded) {
    Sketch sketch("tflite");
    sketch.Node("NEG", {"x:float32[2]"}, {absl::StrCat("a:float32", recorded)});
    sketch.Node("COS", {"a"}, {"y:float32[2]"});
    return sketch.Finish({"y"});
  };
  const auto stale = chain("[3,3]");
  const std::vector<Fault> found = {MakeFault(faults::kRecordedShape, NodeId{0}, kNoValue, "stale")};
  EXPECT_EQ(Trial(stale, Alone(profile), found).report.outcome(), Outcome::kRuns);
  EXPECT_EQ(Trial(stale, profile).report.outcome(), Outcome::kFails);
}

// IF(condition) of a graph with a COS, or else one with a RELU.
std::shared_ptr<const Model> Conditional(std::optional<char> condition) {
  ModelBuilder builder(Dialect::Get("tflite"));
  const TypeId type = builder.TensorType(ElementType::kFloat32, {});
  const auto add_node = [&](GraphId graph, string_view op, std::vector<ValueId> inputs,
                            std::vector<Attribute> attributes) {
    const ValueId output = builder.AddValue({.type = type, .graph = graph});
    const ValueId input = inputs.emplace_back(builder.AddValue({.type = type, .graph = graph}));
    builder.AddGraph({.inputs = builder.AddOperands({&input, 1}), .outputs = builder.AddOperands({&output, 1})});
    builder.AddNode({.op = builder.AddOp({.name = builder.Intern(op)}),
                     .graph = graph,
                     .inputs = builder.AddOperands(inputs),
                     .outputs = builder.AddOperands({&output, 1}),
                     .attributes = builder.AddAttributes(attributes)});
  };
  Value flag{.type = builder.TensorType(ElementType::kBool, {})};
  if (condition) flag.constant = builder.AddConstant({builder.AddBytes({&*condition, 1}), flag.type, kInModel});
  add_node(kMainGraph, "IF", {builder.AddValue(flag)},
           {{builder.Intern("then_graph"), AttributeKind::kGraph, false, 1},
            {builder.Intern("else_graph"), AttributeKind::kGraph, false, 2}});
  add_node(GraphId{1}, "COS", {}, {});
  add_node(GraphId{2}, "RELU", {}, {});
  return Must(std::move(builder).Finish());
}

TEST(Rewrites, ADeadBranchDoesNotCount) {
  const auto profile = TryProfile(R"("ops": ["IF", "RELU"], "partitioning": "none",
                                     "rewrites": [{"id": "b", "do": "take_branch", "ops": ["IF"]}])");
  const Trial dead(Conditional(0), profile);
  EXPECT_EQ(dead.PlacedOps(), "RELU");
  EXPECT_EQ(dead.report.outcome(), Outcome::kRuns);
  const Trial live(Conditional(1), profile);
  EXPECT_EQ(live.PlacedOps(), "COS");
  EXPECT_EQ(Sources(live, 0), (std::vector<uint32_t>{0, 1}));
  EXPECT_EQ(live.report.outcome(), Outcome::kFails);
  EXPECT_EQ(Trial(Conditional(std::nullopt), profile).report.outcome(), Outcome::kFails);
}

TEST(Rewrites, TheGraphsOfANodeThatIsTakenWholeNeverRun) {
  const Trial whole(Conditional(std::nullopt), TryProfile(R"("ops": ["IF"], "whole_ops": ["IF"])"));
  EXPECT_EQ(whole.report.outcome(), Outcome::kRuns);
  EXPECT_EQ(whole.report.count(Verdict::kUnsupported), 0);
  EXPECT_EQ(whole.report.verdict(NodeId{1}), Verdict::kUnsupported);
  const Trial left(Conditional(std::nullopt), TryProfile(R"("ops": [], "whole_ops": ["IF"])"));
  EXPECT_EQ(left.report.count(Verdict::kUnsupported), 3);
}

TEST(Rewrites, MistakesFailAtLoad) {
  const auto fails = [](string_view rewrite, string_view words) {
    return Fails(TryProfile(absl::StrCat(R"("rewrites": [{"id": "r", )", rewrite, "}]")).status(),
                 absl::StatusCode::kInvalidArgument, words);
  };
  EXPECT_TRUE(fails(R"("do": "fusee")", R"("fuse")"));
  EXPECT_TRUE(fails(R"("do": "cast", "from": "float16", "into": "CAST")", R"(needs "to")"));
  EXPECT_TRUE(fails(R"("do": "fold", "into": "ADD")", "into"));
  EXPECT_TRUE(fails(R"("do": "fuse", "after": [{"ops": ["RELUU"]}])", R"("RELU")"));
}

}  // namespace
}  // namespace oplens::test
