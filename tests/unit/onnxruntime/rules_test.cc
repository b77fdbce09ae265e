// The kernel tables of the onnxruntime-cpu profiles. The verdicts expected here are the runtime's.
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "core/support/op_question.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

constexpr string_view kOld = "onnxruntime-cpu@1.26";
constexpr string_view kNew = "onnxruntime-cpu@1.32";

struct Case {
  string_view op;  // "ms::" stands for com.microsoft.
  int opset;
  // Types, separated by spaces, with ">" before the outputs. "-" is omitted, and "=1,2" a float32 constant.
  string_view operands;
  string_view attributes;  // The members of a JSON object.
};

Trial Try(string_view release, const Case& node) {
  Sketch sketch("onnx", node.opset);
  std::vector<std::string> sides[2];
  size_t side = 0;
  for (const string_view word : absl::StrSplit(node.operands, ' ')) {
    const std::string name = absl::StrCat("v", side, sides[side].size(), ":");
    if (word == ">") {
      side = 1;
    } else if (absl::StartsWith(word, "=")) {
      std::vector<double> items;
      for (const string_view item : absl::StrSplit(word.substr(1), ',')) items.push_back(std::stod(std::string(item)));
      sketch.Constant(sides[side].emplace_back(absl::StrCat(name, "float32[", items.size(), "]")), items);
    } else {
      sides[side].push_back(word == "-" ? "" : absl::StrCat(name, word));
    }
  }
  const bool is_contrib = absl::StartsWith(node.op, "ms::");
  sketch.Node(is_contrib ? absl::StrCat("com.microsoft", node.op.substr(2)) : std::string(node.op), sides[0], sides[1],
              absl::StrCat("{", node.attributes, "}"), node.opset);
  return {sketch.Finish(), FindBuiltinProfile(release)};
}

std::string Rules(string_view release, const Case& node) { return Try(release, node).Rules(); }

TEST(OnnxRuntimeKernels, TypesDependOnTheOpset) {
  EXPECT_EQ(Rules(kOld, {"Add", 13, "int8 int8 > int8"}), "kernel-types");
  EXPECT_EQ(Rules(kOld, {"Add", 14, "int8 int8 > int8"}), "");
  EXPECT_EQ(Rules(kOld, {"Add", 14, "bfloat16 bfloat16 > bfloat16"}), "kernel-types");
  EXPECT_EQ(Rules(kOld, {"Add", 14, "[2] [2] > [2]"}), "kernel-types?");
  EXPECT_EQ(Rules(kOld, {"SequenceLength", 11, "sequence<int8> > int64"}), "");
}

TEST(OnnxRuntimeKernels, ARefusalListsTheTypesThatWouldDo) {
  const std::string text = Try(kOld, {"Conv", 17, "float64 float64 > float64"}).Messages();
  EXPECT_TRUE(absl::StrContains(text, "is float64, and the kernels take float32.")) << text;
}

TEST(OnnxRuntimeKernels, Float16RunsBetweenCastsIfAnInputHasIt) {
  EXPECT_EQ(Rules(kOld, {"Conv", 6, "float16 float16 > float16"}), "");
  EXPECT_EQ(Rules(kOld, {"EyeLike", 17, "float16 > float16"}), "");
  EXPECT_EQ(Rules(kOld, {"EyeLike", 17, "float32 > float16"}), "kernel-types");
}

TEST(OnnxRuntimeKernels, AFunctionBodyServesOnlySomeOpsets) {
  EXPECT_EQ(Rules(kOld, {"Elu", 17, "float64 > float64"}), "kernel-types");
  EXPECT_EQ(Rules(kOld, {"Elu", 18, "float64 > float64"}), "");
  EXPECT_EQ(Rules(kOld, {"Elu", 19, "float64 > float64"}), "kernel-types");
  EXPECT_EQ(Rules(kOld, {"Swish", 24, "float32 > float32"}), "");
  EXPECT_EQ(Rules(kOld, {"Swish", 25, "float32 > float32"}), "kernel-opset");
}

TEST(OnnxRuntimeKernels, AFunctionBodyDependsOnAttributesAndOperands) {
  EXPECT_EQ(Rules(kNew, {"Gelu", 20, "float64 > float64", R"("approximate": "tanh")"}), "");
  EXPECT_EQ(Rules(kNew, {"Gelu", 20, "float64 > float64"}), "kernel-types");
  EXPECT_EQ(Rules(kNew, {"Clip", 13, "int16 > int16"}), "");
  EXPECT_EQ(Rules(kNew, {"Clip", 13, "int16 - int16 > int16"}), "kernel-types");
}

TEST(OnnxRuntimeKernels, OpsOutsideTheirOpsets) {
  EXPECT_EQ(Rules(kOld, {"Add", 6, "float32 float32 > float32"}), "kernel-opset");
  EXPECT_EQ(Rules(kOld, {"Gelu", 19, "float32 > float32"}), "kernel-opset");
  EXPECT_EQ(Rules(kOld, {"Upsample", 9, "float32 float32 > float32"}), "");
  EXPECT_EQ(Rules(kOld, {"Upsample", 10, "float32 float32 > float32"}), "kernel-opset");
  EXPECT_EQ(Rules(kOld, {"Relu", 27, "float32 > float32"}), "op-version");
  EXPECT_EQ(Rules(kNew, {"Relu", 28, "float32 > float32"}), "");
  EXPECT_EQ(Rules(kNew, {"Relu", 29, "float32 > float32"}), "op-version");
}

TEST(OnnxRuntimeKernels, OpsAndTypesThatAReleaseLacks) {
  EXPECT_EQ(Rules(kNew, {"ms::BiasSoftmax", 1, "float32 float32 > float32"}), "contrib-op");
  EXPECT_EQ(Rules(kNew, {"com.example::Relu", 1, "float32 > float32"}), "op-listed");
  EXPECT_TRUE(absl::StrContains(Rules(kNew, {"Identity", 21, "complex64 > complex64"}), "element-types"));
}

TEST(OnnxRuntimeKernels, QuestionsWithoutAModel) {
  const auto ask = [](const char* op, const char* type) {
    return Must(JudgeOp(Alone(FindBuiltinProfile(kNew)), {.op = op, .inputs = {type}, .outputs = {type}}))
        .report.verdict(NodeId{0});
  };
  EXPECT_EQ(ask("Relu", "float16"), Verdict::kSupported);
  EXPECT_EQ(ask("MaxPool", "float32"), Verdict::kSupported);
  EXPECT_EQ(ask("LSTM", "float32"), Verdict::kSupported);
  EXPECT_EQ(ask("Gelu", "bfloat16"), Verdict::kUnsupported);
  EXPECT_EQ(ask("Gelu", "float64"), Verdict::kUnknown);  // That depends on `approximate`.
}

TEST(OnnxRuntimeKernels, FusionsAndFoldsLeaveAQuestionWithoutAModelAlone) {
  for (const string_view release : {kOld, kNew}) {
    for (const auto& [op, inputs] : {std::pair{"MaxPool", 1}, {"ReduceMean", 1}, {"Range", 3}}) {
      const OpQuestion question{
          .op = op, .inputs = std::vector<std::string>(inputs, "float32"), .outputs = {"float32"}};
      EXPECT_EQ(Must(JudgeOp(Alone(FindBuiltinProfile(release)), question)).report.verdict(NodeId{0}),
                Verdict::kSupported)
          << op << " on " << release;
    }
  }
}

TEST(BorrowedRules, KeepTheirTestsAndOpSetsAndTakeChanges) {
  const auto with_rule = [](string_view id) {
    return ParseProfile(absl::StrCat(R"({"name": "npu", "formats": ["onnx"], "ops": ["LSTM"], "rules": [{"id": ")", id,
                                     R"(", "like": "onnxruntime-cpu@1.32", "says": "No batches first."}]})"),
                        "npu.json");
  };
  Sketch sketch("onnx", 20);
  sketch.Node("LSTM", {"x:float32"}, {"y:float32"}, R"({"layout": 1})", 20);
  const Trial trial(sketch.Finish(), with_rule("recurrent-layout"));
  EXPECT_EQ(trial.Rules(), "recurrent-layout");
  EXPECT_TRUE(absl::StrContains(trial.Messages(), "No batches first")) << trial.Messages();
  EXPECT_TRUE(absl::StrContains(with_rule("unheard").status().message(), "has no \"unheard\""));
}

// Both profiles have a set named "convolutions", and only XNNPACK's holds TRANSPOSE_CONV.
TEST(BorrowedRules, LeaveTheInheritedOpSetsAlone) {
  const auto profile = ParseProfile(
      R"({"name": "app", "extends": "litert@2.4", "rules": [{"id": "unquantized-weights", "like": "xnnpack@2.19"}]})",
      "app.json");
  EXPECT_EQ(profile.status().message(), "");
}

}  // namespace
}  // namespace oplens::test
