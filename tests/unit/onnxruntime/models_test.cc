// What the onnxruntime-cpu profiles make of a model's header, nested graphs and functions.
#include <absl/strings/match.h>

#include "tests/support/onnx_file.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

namespace file = onnx_file;

Trial Try(string_view bytes, string_view release = "onnxruntime-cpu@1.26") {
  return {Must(OpenBytes(bytes)), FindBuiltinProfile(release)};
}

Trial TryLocal(string_view graph, string_view functions) {
  return Try(file::Model(graph, 21, absl::StrCat(file::Opset("local", 1), functions)));
}

std::string Relu() { return file::Input("x:float32[2]") + file::Node("Relu", {"x"}, {"y"}); }

TEST(OnnxRuntimeHeader, AnIrVersionThatIsTooNew) {
  const auto with_version = [](int64_t version) { return file::Model(Relu(), 21, file::Field(1, version)); };
  EXPECT_EQ(Try(with_version(13)).report.outcome(), Outcome::kRuns);
  EXPECT_EQ(Try(with_version(14)).report.outcome(), Outcome::kFails);
  EXPECT_EQ(Try(with_version(14), "onnxruntime-cpu").report.outcome(), Outcome::kRuns);
  EXPECT_EQ(Try(with_version(15), "onnxruntime-cpu").report.outcome(), Outcome::kFails);
}

TEST(OnnxRuntimeHeader, AnImportThatIsTooNewThoughUnused) {
  EXPECT_EQ(
      Try(file::Model(Relu(), 21, file::Opset("ai.onnx.ml", 5) + file::Opset("com.example", 99))).report.outcome(),
      Outcome::kRuns);
  const Trial trial = Try(file::Model(Relu(), 21, file::Opset("ai.onnx.ml", 6)));
  EXPECT_EQ(trial.report.outcome(), Outcome::kFails);
  EXPECT_EQ(trial.Rules(), "");  // The model is to blame, and no node.
  ASSERT_EQ(trial.report.model_reasons().size(), 1);
  EXPECT_TRUE(absl::StrContains(trial.report.model_reasons()[0].seen, "opset 6 of \"ai.onnx.ml\""));
}

TEST(OnnxRuntimeHeader, CastsAndBodiesOfOtherDomainsNeedTheStandardOpset) {
  const auto rules = [](const std::string& op, const std::string& type, int64_t opset) {
    const std::string graph = file::Input("x:" + type) + file::Node("com.microsoft::" + op, {"x"}, {"y"});
    return Try(file::Model(graph, opset, file::Opset("com.microsoft", 1))).Rules();
  };
  EXPECT_EQ(rules("Gelu", "float32", 1), "");
  EXPECT_EQ(rules("Gelu", "float16", 8), "gelu-body-opset");
  EXPECT_EQ(rules("Gelu", "float16", 9), "");
  EXPECT_EQ(rules("FastGelu", "float64", 6), "gelu-body-opset");
  EXPECT_EQ(rules("FastGelu", "float64", 7), "");
  EXPECT_EQ(rules("Trilu", "float16", 5), "kernel-opset");
  EXPECT_EQ(rules("Trilu", "float16", 6), "");
  EXPECT_EQ(rules("Inverse", "float16", 5), "");

  const auto blocks = [](int64_t opset) {
    const std::string node = file::Node("com.ms.internal.nhwc::SpaceToDepth", {"x"}, {"y"}, file::Int("blocksize", 2));
    return Try(file::Model(file::Input("x:float32") + node, opset, file::Opset("com.ms.internal.nhwc", 28)),
               "onnxruntime-cpu")
        .Rules();
  };
  EXPECT_EQ(blocks(13), "block-body-opset");
  EXPECT_EQ(blocks(14), "");
}

TEST(OnnxRuntimeTypes, AConstantThatNothingReadsIsDropped) {
  constexpr int64_t kComplex64 = 14;
  constexpr int64_t kFloat8E8M0 = 24;
  const auto rules = [](int64_t element, const std::string& use, string_view release) {
    const std::string empty = file::Field(1, int64_t{0}) + file::Field(2, element);
    const std::string constant = file::Node("Constant", {}, {"c"}, file::TensorAttribute("value", empty));
    return Try(file::Model(constant + use, 24), release).Rules();
  };
  EXPECT_EQ(rules(kComplex64, "", "onnxruntime-cpu"), "");
  EXPECT_EQ(rules(kComplex64, file::Output("c"), "onnxruntime-cpu"), "constant-types");
  EXPECT_EQ(rules(kComplex64, file::Node("Shape", {"c"}, {"s"}), "onnxruntime-cpu"), "constant-types");
  EXPECT_EQ(rules(kFloat8E8M0, file::Output("c"), "onnxruntime-cpu@1.26"), "constant-types");
  EXPECT_EQ(rules(kFloat8E8M0, file::Output("c"), "onnxruntime-cpu"), "");
}

TEST(OnnxRuntimeTypes, AnAttributeTypesAResultThatTheFileDoesNot) {
  const std::string gather = file::Input("w:uint8[2,16]") + file::Input("i:int32[1]") +
                             file::Node("com.microsoft::GatherPacked", {"w", "i"}, {"y"});
  EXPECT_EQ(Try(file::Model(gather, 21, file::Opset("com.microsoft", 1)), "onnxruntime-cpu").Rules(), "");
  const auto normalize = [](const std::string& type) {
    const std::string node = file::Node("SimplifiedLayerNormalization", {"x", "x"}, {"y", "inverse"});
    return Try(file::Model(file::Input("x:" + type) + node)).Rules();
  };
  EXPECT_EQ(normalize("float32[2]"), "");
  EXPECT_EQ(normalize("float64[2]"), "kernel-types");
}

TEST(OnnxRuntimeBodies, ANodeFallsWithItsNestedGraph) {
  const auto with_type = [](const std::string& type) {
    const std::string branch = file::Node("Cosh", {"x"}, {"z"}) + file::Output("z");
    return Try(file::Model(
        file::Input("c:bool[]") + file::Input("x:" + type) +
        file::Node("If", {"c"}, {"y"}, file::Subgraph("then_branch", branch) + file::Subgraph("else_branch", branch))));
  };
  EXPECT_EQ(with_type("float32[2]").Rules(), "");
  const Trial trial = with_type("float64[2]");
  EXPECT_EQ(trial.Rules(), "op-body");
  EXPECT_TRUE(absl::StrContains(trial.Messages(), "1:0 (Cosh)")) << trial.Messages();
}

TEST(OnnxRuntimeBodies, AKernelThatFailsOnlyWhenRunMayNeverBeReached) {
  const std::string normalize = file::Node("LRN", {"x"}, {"z"}, file::Int("size", 3)) + file::Output("z");
  const std::string pass = file::Node("Abs", {"x"}, {"w"}) + file::Output("w");
  const std::string input = file::Input("x:float32[1,2,3]");
  EXPECT_EQ(Try(file::Model(input + normalize)).report.outcome(), Outcome::kFails);
  const std::string choice =
      file::Node("If", {"c"}, {"y"}, file::Subgraph("then_branch", normalize) + file::Subgraph("else_branch", pass));
  EXPECT_EQ(Try(file::Model(file::Input("c:bool[]") + input + choice)).report.outcome(), Outcome::kUnknown);
}

TEST(OnnxRuntimeBodies, ABranchThatFixedSizesRuleOutNeedsNoKernels) {
  const auto outcome = [](const std::string& type) {
    const std::string branches = file::Subgraph("then_branch", file::Node("Neg", {"x"}, {"t"}) + file::Output("t")) +
                                 file::Subgraph("else_branch", file::Node("Cosh", {"x"}, {"e"}) + file::Output("e"));
    return Try(file::Model(file::Input("x:" + type) + file::Node("Shape", {"x"}, {"s"}) +
                           file::Node("Equal", {"s", "s"}, {"c"}) + file::Node("If", {"c"}, {"y"}, branches)))
        .report.outcome();
  };
  EXPECT_EQ(outcome("float64[2]"), Outcome::kRuns);
  EXPECT_EQ(outcome("float64[n]"), Outcome::kFails);
}

TEST(OnnxRuntimeWebGpu, ShapeArithmeticIsToldFromAMissingKernel) {
  const Trial trial = Try(file::Model(file::Input("x:float32[n,2]") + file::Node("Shape", {"x"}, {"s"}) +
                                      file::Node("Mul", {"s", "s"}, {"m"}) + file::Node("ArgMax", {"x"}, {"i"}) +
                                      file::Node("Mul", {"i", "m"}, {"y"})),
                          "onnxruntime-webgpu@1.32");
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "shape-arithmetic");
  EXPECT_EQ(trial.Rules(3), "kernel-types");
}

TEST(OnnxRuntimeBodies, EachCallIsJudgedWithItsOwnTypes) {
  const std::string functions =
      file::Function("local::Inner", {"a"}, {"b"}, file::Node("Neg", {"a"}, {"b"})) +
      file::Function("local::Outer", {"a"}, {"c"},
                     file::Node("local::Inner", {"a"}, {"b"}) + file::Node("Cosh", {"b"}, {"c"}));
  const auto with_second = [&](const std::string& type) {
    return TryLocal(file::Input("x:float32[2]") + file::Input("y:" + type) + file::Node("local::Outer", {"x"}, {"p"}) +
                        file::Node("local::Outer", {"y"}, {"q"}),
                    functions);
  };
  EXPECT_EQ(with_second("float16[2]").report.count(Verdict::kSupported), 5);
  const Trial trial = with_second("float64[2]");
  const std::string expected[] = {"", "kernel-types", "", "", "kernel-types"};
  for (uint32_t node = 0; node < std::size(expected); ++node) EXPECT_EQ(trial.Rules(node), expected[node]) << node;
}

TEST(OnnxRuntimeBodies, EachCallIsJudgedWithItsOwnAttributes) {
  const std::string body = file::Node("LpNormalization", {"a"}, {"b"}, file::Reference("p", "order"));
  const Trial trial = TryLocal(
      file::Input("x:float32[2]") + file::Node("local::Norm", {"x"}, {"p"}, file::Int("order", 1)) +
          file::Node("local::Norm", {"x"}, {"q"}, file::Int("order", 3)) + file::Node("local::Norm", {"x"}, {"r"}),
      file::Function("local::Norm", {"a"}, {"b"}, body));
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "lp-normalization-order");
  EXPECT_EQ(trial.Rules(2), "");
  EXPECT_EQ(trial.Rules(3), "lp-normalization-order");
}

TEST(OnnxRuntimeBodies, AFunctionThatNothingCallsRefusesNothingElse) {
  const Trial trial =
      TryLocal(Relu(), file::Function("local::Idle", {"a"}, {"b"}, file::Node("local::Unheard", {"a"}, {"b"})));
  EXPECT_EQ(trial.Rules(0), "");
  EXPECT_EQ(trial.Rules(1), "op-listed");
}

TEST(OnnxRuntimeBodies, RecursionAndEndlessNestingAreUndecided) {
  const std::string call = file::Input("x:float32[2]") + file::Node("local::F0", {"x"}, {"y"});
  const auto calling_twice = [](int from, int to) {
    const std::string callee = absl::StrCat("local::F", to);
    return file::Function(absl::StrCat("local::F", from), {"a"}, {"c"},
                          file::Node(callee, {"a"}, {"b"}) + file::Node(callee, {"b"}, {"c"}));
  };
  const auto chain = [&](int length) {
    std::string functions =
        file::Function(absl::StrCat("local::F", length), {"a"}, {"b"}, file::Node("Neg", {"a"}, {"b"}));
    for (int i = 0; i < length; ++i) functions += calling_twice(i, i + 1);
    return functions;
  };
  EXPECT_EQ(TryLocal(call, calling_twice(0, 0)).Rules(), "op-lowering?");
  EXPECT_EQ(TryLocal(call, chain(2000)).Rules(), "op-lowering? op-body?");
}

TEST(OnnxRuntimeBodies, CallsThatAllDifferAreJudgedOnlyUpToALimit) {
  // Each level calls the next twice, with one more attribute set to 0 or 1, so no two of the 2^40 calls are alike.
  constexpr int kLevels = 40;
  std::string functions =
      file::Function(absl::StrCat("local::F", kLevels), {"a"}, {"b"}, file::Node("Neg", {"a"}, {"b"}));
  std::string passed_on;
  for (int level = 0; level < kLevels; ++level) {
    const std::string name = absl::StrCat("bit", level);
    const std::string callee = absl::StrCat("local::F", level + 1);
    functions += file::Function(absl::StrCat("local::F", level), {"a"}, {"c"},
                                file::Node(callee, {"a"}, {"b"}, passed_on + file::Int(name, 0)) +
                                    file::Node(callee, {"b"}, {"c"}, passed_on + file::Int(name, 1)));
    passed_on += file::Reference(name, name);
  }
  EXPECT_EQ(TryLocal(file::Input("x:float32[2]") + file::Node("local::F0", {"x"}, {"y"}), functions).Rules(),
            "op-lowering? op-body?");
}

}  // namespace
}  // namespace oplens::test
