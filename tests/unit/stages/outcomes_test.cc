// Effects, faults, stacks and signatures.
#include "core/support/place/partitions.h"
#include "core/support/support.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

using enum Outcome;

std::shared_ptr<const Model> Chain(const std::vector<string_view>& ops) {
  Sketch sketch("tflite");
  sketch.Input("t0:float32[1]");
  for (size_t i = 0; i < ops.size(); ++i) {
    sketch.Node(ops[i], {absl::StrCat("t", i, ":float32[1]")}, {absl::StrCat("t", i + 1, ":float32[1]")});
  }
  return sketch.Finish({absl::StrCat("t", ops.size())});
}

std::string Refusing(string_view op, string_view keys, string_view id = "r") {
  return absl::StrCat(R"({"id": ")", id, R"(", "says": "No.", "refuse": true, "ops": [")", op, R"("], )", keys, "}");
}

auto Delegate(string_view rules = "", string_view more = "") {
  return TryProfile(absl::StrCat(R"("ops": ["RELU", "ABS"], )", more, R"("rules": [)", rules, "]"));
}

auto Cpu(string_view rules = "") {
  return TryProfile(absl::StrCat(R"("ops": ["RELU", "COS"], "partitioning": "none", "rules": [)", rules, "]"));
}

TEST(Outcomes, TheWorstEffectDecides) {
  const auto outcome = [](string_view keys) {
    return Trial(Chain({"RELU", "COS"}), Delegate(Refusing("RELU", keys))).report.outcome();
  };
  EXPECT_EQ(Trial(Chain({"RELU"}), Delegate()).report.outcome(), kRuns);
  EXPECT_EQ(outcome(R"("effect": "falls_back")"), kFallsBack);
  EXPECT_EQ(outcome(R"("effect": "fails", "otherwise": "unknown")"), kUnknown);
  EXPECT_EQ(outcome(R"("effect": "wrong_results")"), kWrongResults);
  EXPECT_EQ(outcome(R"("effect": "fails")"), kFails);
  EXPECT_EQ(Trial(Chain({"ABS"}), Cpu()).report.outcome(), kFails);
}

TEST(Outcomes, AlikeNodesDifferByTheirPlaceInTheGraph) {
  const Trial trial(Chain({"RELU", "RELU", "RELU", "RELU"}), Delegate(R"(
      {"id": "first", "ops": "*", "require": [{"fact": "is_graph_input", "of": "inputs", "is": false}], "says": "No."},
      {"id": "last", "ops": "*", "require": [{"fact": "is_graph_output", "of": "outputs", "is": false}], "says": "No."})"));
  EXPECT_EQ(trial.Rules(0), "first");
  EXPECT_EQ(trial.Rules(2), "");
  EXPECT_EQ(trial.Rules(3), "last");
}

TEST(Outcomes, ARuleOnFaultsMayDependOnTheRestOfTheFile) {
  const auto outcome = [](string_view condition, uint32_t rounds = 0) {
    const auto cpu = Cpu(absl::StrCat(R"({"id": "fatal", "faults": ["late-shape-clash"], )", condition, R"(},
        {"id": "harmless", "faults": ["late-shape-clash", "recorded-shape"], "effect": "runs"})"));
    std::vector<Fault> found = {MakeFault(faults::kLateShapeClash, NodeId{0}, kNoValue, "late"),
                                MakeFault(faults::kRecordedShape, NodeId{0}, kNoValue, "stale")};
    found.front().rounds = rounds;
    return Trial(Chain({"RELU", "COS"}), Alone(cpu), found).report.outcome();
  };
  EXPECT_EQ(outcome(R"("if_any": {"ops": ["COS"]})"), kFails);
  EXPECT_EQ(outcome(R"("if_any": {"ops": ["ABS"]})"), kRuns);
  EXPECT_EQ(outcome(R"("if_faults": ["recorded-shape"])"), kFails);
  EXPECT_EQ(outcome(R"("if_faults": ["cycle"])"), kRuns);
  const string_view optimisers =
      R"("if_rounds": [[{"ops": ["ABS"]}, {"ops": ["COS"]}], [{"ops": ["RELU"]}], [{"ops": ["ABS"]}]])";
  EXPECT_EQ(outcome(optimisers, 2), kFails);
  EXPECT_EQ(outcome(optimisers, 3), kRuns);
}

TEST(Outcomes, ARuleMayDependOnTheRestOfTheGraph) {
  const auto rules = [](string_view keys) {
    return Trial(Chain({"RELU", "COS"}), Delegate(Refusing("RELU", keys))).Rules(0);
  };
  EXPECT_EQ(rules(R"("if_any": {"ops": ["COS"]})"), "r");
  EXPECT_EQ(rules(R"("if_any": {"ops": ["ABS"]})"), "");
}

TEST(Outcomes, AlikeNodesDifferByTheirOptionsTablesAndWhereTheirConstantsAre) {
  Sketch sketch("tflite");
  sketch.Input("x:float32[1]");
  for (int i = 0; i < 3; ++i) {
    const std::string constant = absl::StrCat("w", i);
    const ValueId value = sketch.Constant(constant + ":float32[1]", {1});
    sketch.Node("RELU", {constant}, {absl::StrCat("y", i, ":float32[1]")});
    if (i == 1) sketch.builder().NoteLackOfOptions();
    if (i == 2) sketch.builder()[sketch.builder()[value].constant].is_appended = true;
  }
  const Trial trial(sketch.Finish({"y0", "y1", "y2"}), Delegate(R"(
      {"id": "options", "ops": "*", "require": [{"fact": "lacks_options", "is": false}], "says": "No."},
      {"id": "place", "ops": "*", "require": [{"fact": "storage", "of": "inputs", "is": "embedded"}], "says": "No."})"));
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "options");
  EXPECT_EQ(trial.Rules(2), "place");
}

TEST(Outcomes, ARuleLooksBackThroughSeveralProducers) {
  const Trial trial(Chain({"ABS", "RELU", "RELU", "RELU", "RELU"}), Delegate(R"(
      {"id": "third", "ops": ["RELU"], "refuse": true, "says": "No.",
       "when": [{"fact": "producer_op", "of": "producer.producer.inputs[0]", "is": "ABS"}]})"));
  EXPECT_EQ(trial.Rules(2), "");
  EXPECT_EQ(trial.Rules(3), "third");
  EXPECT_EQ(trial.Rules(4), "");
}

TEST(Outcomes, ADelegateFailsOnlyOnWhatItTakes) {
  const auto outcome = [](string_view keys) {
    const std::string rules = Refusing("RELU", keys) + "," + Refusing("RELU", R"("effect": "falls_back")", "left");
    return Trial(Chain({"RELU"}), Delegate(rules)).report.outcome();
  };
  EXPECT_EQ(outcome(R"("effect": "fails")"), kFallsBack);
  EXPECT_EQ(outcome(R"("effect": "fails", "refuses": "model")"), kFails);
  EXPECT_EQ(outcome(R"("effect": "fails", "checked_at": "load")"), kFails);
}

TEST(Outcomes, OneNodeThatStopsOrHoldsBackTheModelIsOneCause) {
  const auto model = Chain({"ABS", "RELU", "ABS"});
  const Trial stopped(model, Delegate(Refusing("RELU", R"("effect": "fails", "refuses": "model")")));
  EXPECT_EQ(stopped.report.count(Verdict::kSupported), 2);
  const Trial held(model, Delegate(Refusing("RELU", R"("refuses": "model")")));
  EXPECT_EQ(held.report.count(Verdict::kSupported), 0);
  const std::vector<Cause> causes = FindCauses(held.report);
  ASSERT_EQ(causes.size(), 1);
  EXPECT_EQ(causes[0].nodes, std::vector{NodeId{1}});
  EXPECT_EQ(causes[0].follower_count, 2);
}

TEST(Outcomes, OnlyTheLargestPartitionsStay) {
  const Trial trial(Chain({"RELU", "COS", "RELU", "RELU", "COS", "RELU", "RELU"}),
                    Delegate(R"({"id": "largest", "pass": "largest_partitions", "says": "No."})"));
  EXPECT_EQ(trial.Rules(0), "largest");
  EXPECT_EQ(trial.Rules(2), "");
  EXPECT_EQ(trial.Rules(5), "largest");
  EXPECT_EQ(FormPartitions(trial.report).groups.size(), 1);
}

TEST(Outcomes, AFailureMayAlsoKeepEveryNodeOff) {
  const Trial trial(Chain({"ABS", "RELU", "ABS"}),
                    Delegate(Refusing("RELU", R"("effect": "fails", "refuses": "model", "takes_none": true)")));
  EXPECT_EQ(trial.report.outcome(), kFails);
  EXPECT_EQ(trial.report.count(Verdict::kSupported), 0);
  EXPECT_TRUE(FormPartitions(trial.report).groups.empty());
  const std::vector<Cause> causes = FindCauses(trial.report);
  ASSERT_EQ(causes.size(), 1);
  EXPECT_EQ(causes[0].nodes, std::vector{NodeId{1}});
}

TEST(Outcomes, NodesThatFollowTheirGraphDoNotEnlargeAPartition) {
  const auto profile = Delegate(R"({"id": "largest", "pass": "largest_partitions", "says": "No."},
                                   {"id": "whole", "ops": ["ABS"], "pass": "follow_graph", "says": "No."})");
  EXPECT_EQ(Trial(Chain({"ABS", "ABS", "RELU"}), profile).report.outcome(), kRuns);
  const Trial trial(Chain({"ABS", "ABS", "RELU", "COS", "RELU", "RELU"}), profile);
  EXPECT_EQ(trial.Rules(0), "whole");
  EXPECT_EQ(trial.Rules(2), "largest");
  EXPECT_EQ(trial.Rules(4), "");
}

TEST(Outcomes, ARuleOnUnlistedOpsSpeaksInsteadOfOpListed) {
  const auto profile = Cpu(R"({"id": "odd", "ops": "*", "unlisted": true, "refuse": true, "says": "No.",
                               "when": [{"fact": "op", "in": ["ABS", "RELU"]}]})");
  const Trial trial(Chain({"ABS", "RELU", "SIN"}), profile);
  EXPECT_EQ(trial.Rules(0), "odd");
  EXPECT_EQ(trial.Rules(1), "");
  EXPECT_EQ(trial.Rules(2), "op-listed");
}

TEST(Stacks, TheFallbackJudgesWhatIsLeft) {
  const Stack stack = StackOf({Delegate(), Cpu()});
  const Trial trial(Chain({"ABS", "COS"}), stack);
  EXPECT_EQ(trial.report.outcome(), kFallsBack);
  EXPECT_EQ(trial.report.RunsOn(NodeId{0}), &stack[0]);
  EXPECT_EQ(trial.report.RunsOn(NodeId{1}), &stack[1]);
  EXPECT_EQ(Trial(Chain({"ABS", "SIN"}), stack).report.outcome(), kFails);
}

TEST(Stacks, AFallbacksChecksReachTakenNodesAsFarAsTheProfileSays) {
  const auto outcome = [](string_view checks, string_view phase) {
    const Stack stack = StackOf({Delegate("", absl::StrCat(R"("fallback_checks": ")", checks, R"(", )")),
                                 Cpu(Refusing("RELU", absl::StrCat(R"("checked_at": ")", phase, "\"")))});
    return Trial(Chain({"RELU"}), stack).report.outcome();
  };
  EXPECT_EQ(outcome("nothing", "load"), kRuns);
  EXPECT_EQ(outcome("load", "load"), kFails);
  EXPECT_EQ(outcome("load", "prepare"), kRuns);
  EXPECT_EQ(outcome("prepare", "prepare"), kFails);
  EXPECT_EQ(outcome("prepare", "run"), kRuns);
}

TEST(Stacks, AFailureOfANodeThatMayNotFallBackIsUnknown) {
  const Stack stack = StackOf({Delegate(Refusing("ABS", R"("otherwise": "unknown")")), Cpu()});
  EXPECT_EQ(Trial(Chain({"ABS"}), stack).report.outcome(), kUnknown);
}

TEST(Stacks, ADefaultDelegateIsPartOfItsRuntime) {
  const Stack stack{"cpu", {{Must(Delegate(Refusing("RELU", R"("effect": "fails")"))), true}, {Must(Cpu())}}};
  const Trial trial(Chain({"ABS", "COS"}), stack);
  EXPECT_EQ(trial.report.outcome(), kRuns);
  EXPECT_EQ(trial.report.count(Verdict::kSupported), 2);
  EXPECT_EQ(Trial(Chain({"RELU"}), stack).report.outcome(), kFails);
}

TEST(Stacks, NothingFollowsARuntimeThatCannotFallBack) {
  const std::vector<SharedProfile> named = {Must(Cpu()), Must(Delegate())};
  EXPECT_TRUE(Fails(Stack::Of(named, FindBuiltinProfile).status(), absl::StatusCode::kInvalidArgument, "come last"));
}

TEST(Stacks, OnlyOpsNarrowsABuiltInList) {
  const auto firmware = ParseProfile(R"({"name": "f", "extends": "tflite-micro", "only_ops": ["RELU"]})", "f.json");
  const Trial trial(Chain({"RELU", "ABS"}), firmware);
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "op-listed");
  const auto reduced = ParseProfile(R"({"name": "f", "extends": "onnxruntime-cpu", "only_ops": ["Relu"]})", "f.json");
  EXPECT_EQ(Must(reduced)->ListedOps(), std::vector<string_view>{"onnx.Relu"});
}

TEST(Stacks, AKernelTableServesAFormatThatExtendsItsOwn) {
  const auto model = OneNode("ADD", {"x:float32[2]", "y:float32[2]"}, {"z:float32[2]"}, "{}", "circle");
  EXPECT_EQ(Trial(model, FindBuiltinProfile("onert-cpu")).Rules(), "");
}

TEST(Stacks, AKernelMeetsTheShapesThatFollowFromTheInputs) {
  Sketch sketch("tflite");
  sketch.Input("x:float32[1,0]");
  sketch.Constant("w:float32[4,2]");
  sketch.Constant("v:float32[4,4]");
  sketch.Node("FULLY_CONNECTED", {"x", "w", ""}, {"stale:float32[1,4]"});
  sketch.Node("BATCH_MATMUL", {"stale", "v"}, {"y:float32[1,4]"});
  const auto model = sketch.Finish({"y"});
  const auto profile = TryProfile(R"("ops": ["FULLY_CONNECTED", "BATCH_MATMUL"],
      "rewrites": [{"id": "s", "do": "infer_shapes", "if_taken": true}],
      "rules": [{"id": "claim", "ops": ["BATCH_MATMUL"], "says": "No.", "require": [{"fact": "shape", "of": "x", "min": 1}]},
                {"id": "kernel", "ops": ["BATCH_MATMUL"], "says": "No.", "effect": "fails", "checked_at": "run",
                 "require": [{"fact": "shape", "of": "x", "min": 1}]}])");
  EXPECT_EQ(Trial(model, profile).Rules(1), "kernel");
}

TEST(Faults, AProfileSaysWhatEachKindDoesOrTheOutcomeIsUnknown) {
  const auto outcome = [](string_view rule, NodeId node) {
    const std::vector<Fault> faults = {{"short-data", node, kNoValue, "it is short"}};
    return Trial(Chain({"RELU", "COS"}), Alone(Cpu(rule)), faults).report.outcome();
  };
  for (const NodeId node : {NodeId{0}, kNoNode}) {
    EXPECT_EQ(outcome("", node), kUnknown);
    EXPECT_EQ(outcome(R"({"id": "r", "faults": ["cycle"], "effect": "runs"})", node), kUnknown);
    EXPECT_EQ(outcome(R"({"id": "r", "faults": ["short-data"], "effect": "runs"})", node), kRuns);
    EXPECT_EQ(outcome(R"({"id": "r", "faults": ["short-data"]})", node), kFails);
  }
  constexpr string_view kByOp = R"({"id": "a", "faults": ["short-data"], "ops": ["COS"], "effect": "wrong_results"},
                                   {"id": "b", "faults": ["short-data"], "effect": "runs"})";
  EXPECT_EQ(outcome(kByOp, NodeId{0}), kRuns);
  EXPECT_EQ(outcome(kByOp, NodeId{1}), kWrongResults);
}

// Three graphs of one node each. The first two are signatures, and nothing runs the third.
std::shared_ptr<const Model> WithSignatures(const std::vector<string_view>& ops) {
  ModelBuilder builder(Dialect::Get("tflite"));
  for (const string_view op : ops) {
    builder.AddNode({.op = builder.AddOp({.name = builder.Intern(op)}), .graph = builder.AddGraph({})});
  }
  builder.metadata().signatures = {{"prefill", GraphId{0}}, {"decode", GraphId{1}}};
  return Must(std::move(builder).Finish());
}

TEST(Signatures, EachHasItsOutcomeAndIdleGraphsCountForNothing) {
  const auto outcomes = [](const std::vector<string_view>& ops, string_view rule = "") {
    const Trial trial(WithSignatures(ops), Cpu(rule));
    std::vector<Outcome> all(trial.report.signature_outcomes().begin(), trial.report.signature_outcomes().end());
    all.push_back(trial.report.outcome());
    return all;
  };
  EXPECT_EQ(outcomes({"RELU", "RELU", "ABS"}), (std::vector{kRuns, kRuns, kRuns}));
  EXPECT_EQ(outcomes({"RELU", "ABS", "RELU"}), (std::vector{kRuns, kFails, kFails}));
  EXPECT_EQ(outcomes({"RELU", "RELU", "ABS"}, R"({"id": "op-listed", "checked_at": "load"})"),
            (std::vector{kFails, kFails, kFails}));
}

}  // namespace
}  // namespace oplens::test
