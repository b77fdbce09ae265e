// The rules of the onnxruntime-cpu profiles that concern one node. The verdicts expected here are the runtime's.
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <set>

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
  EXPECT_EQ(Rules(kOld, {"Add", 13, "int8 int8 > int8"}), "kernel-types schema-types");
  EXPECT_EQ(Rules(kOld, {"Add", 14, "int8 int8 > int8"}), "");
  EXPECT_EQ(Rules(kOld, {"Add", 14, "bfloat16 bfloat16 > bfloat16"}), "kernel-types");
  EXPECT_EQ(Rules(kOld, {"Add", 14, "[2] [2] > [2]"}), "kernel-types?");
  EXPECT_EQ(Rules(kOld, {"SequenceLength", 11, "sequence<int8> > int64"}), "");
}

TEST(OnnxRuntimeKernels, ARefusalListsTheTypesThatWouldDo) {
  const std::string text = Try(kOld, {"Conv", 17, "float64 float64 > float64"}).Messages();
  EXPECT_TRUE(absl::StrContains(text, "; bound_type(X) is float64, kernel_types(X) is [float16,float32].")) << text;
}

TEST(OnnxRuntimeKernels, Float16RunsBetweenCastsIfAnInputHasIt) {
  EXPECT_EQ(Rules(kOld, {"Conv", 6, "float16 float16 > float16"}), "");
  EXPECT_EQ(Rules(kOld, {"Conv", 5, "float16 float16 > float16"}), "kernel-types");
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
  EXPECT_EQ(Rules(kNew, {"ms::BiasSoftmax", 1, "float32 float32 > float32"}), "op-listed");
  EXPECT_EQ(Rules(kNew, {"com.example::Relu", 1, "float32 > float32"}), "op-listed");
  EXPECT_TRUE(absl::StrContains(Rules(kNew, {"Identity", 21, "complex64 > complex64"}), "element-types"));
}

TEST(OnnxRuntimeKernels, QuestionsWithoutAModel) {
  const auto ask = [](const char* op, const char* type) {
    return Must(JudgeOp(*Must(FindBuiltinProfile(kNew)), {.op = op, .inputs = {type}, .outputs = {type}}))
        .outcome.verdict;
  };
  EXPECT_EQ(ask("Relu", "float16"), Verdict::kSupported);
  EXPECT_EQ(ask("MaxPool", "float32"), Verdict::kSupported);
  EXPECT_EQ(ask("LSTM", "float32"), Verdict::kSupported);
  EXPECT_EQ(ask("Gelu", "bfloat16"), Verdict::kUnsupported);
  EXPECT_EQ(ask("Gelu", "float64"), Verdict::kUnknown);  // That depends on `approximate`.
}

// A node on each side of a rule's limit.
struct Limit {
  string_view rule;
  Case taken;
  string_view refused_attributes;
  string_view refused_operands;  // If they differ.
};

constexpr string_view kUnary = "float32 > float32";
constexpr string_view kBinary = "float32 float32 > float32";
constexpr string_view kTernary = "float32 float32 float32 > float32";
constexpr string_view kResize = "float32 - float32 > float32";
constexpr string_view kExperts = "float32 float32 uint8 float32 - uint8 float32 > float32";
constexpr string_view kGather = "uint8 int64 float32 > float32";
constexpr string_view kMatMul = "float32 uint8 float32 > float32";
constexpr string_view kGroup = "float32 - - - - int32 int32 > float32";
constexpr string_view kGroupWithNorm = "float32 - - - - int32 int32 - - - - - - - float32 > float32";

const Limit kSharedLimits[] = {
    {"attention-scale", {"Attention", 23, kTernary, R"("scale": 0.1)"}, R"("scale": 0.0)"},
    {"batch-norm-training",
     {"BatchNormalization", 7, "float32 > float32 float32", R"("spatial": 1)"},
     R"("spatial": 0)"},
    {"cast-output-datatype",
     {"MelWeightMatrix", 17, "int32 int32 int32 float16 float16 > float32"},
     R"("output_datatype": 10)",
     "int32 int32 int32 float16 float16 > float16"},
    {"cast-saturate", {"Cast", 19, "float32 > float8e5m2", R"("saturate": 0)"}, R"("saturate": 0)", kUnary},
    {"constant-of-shape-type", {"ConstantOfShape", 21, "int64 > bfloat16"}, "", "int64 > float8e5m2"},
    {"conv-padding", {"Conv", 11, kBinary, R"("auto_pad": "VALID")"}, R"("auto_pad": "VALID", "pads": [0, 0])"},
    {"grid-sample-mode", {"GridSample", 16, kBinary, R"("mode": "bicubic")"}, R"("mode": "cubic")"},
    {"grid-sample-mode", {"GridSample", 20, kBinary, R"("mode": "cubic")"}, R"("mode": "bicubic")"},
    {"lp-normalization-order", {"LpNormalization", 11, kUnary, R"("p": 2)"}, R"("p": 3)"},
    {"lrn-size", {"LRN", 13, kUnary, R"("size": 3)"}, R"("size": 2)"},
    {"lrn-positive", {"LRN", 13, kUnary, R"("size": 3)"}, R"("size": 3, "beta": 0.0)"},
    {"reshape-attribute", {"Reshape", 4, kUnary, R"("shape": [4])"}, ""},
    {"pool-padding",
     {"MaxPool", 12, kUnary, R"("kernel_shape": [2, 3], "pads": [1, 2, 1, 2])"},
     R"("kernel_shape": [2, 3], "pads": [1, 2, 2, 2])"},
    {"pool-padding",
     {"AveragePool", 12, kUnary, R"("kernel_shape": [2], "pads": [1, 1])"},
     R"("kernel_shape": [2], "pads": [0, 2])"},
    {"recurrent-layout", {"GRU", 14, kTernary, R"("hidden_size": 2)"}, R"("hidden_size": 2, "layout": 1)"},
    {"recurrent-hidden-size", {"LSTM", 7, kTernary, R"("hidden_size": 2)"}, ""},
    {"resize-antialias", {"Resize", 18, kResize, R"("antialias": 1, "mode": "linear")"}, R"("antialias": 1)"},
    {"resize-exclude-outside",
     {"Resize", 13, kResize, R"("exclude_outside": 1, "mode": "cubic")"},
     R"("exclude_outside": 1, "mode": "linear")"},
    {"resize-linear-axes",
     {"Resize", 13, "float32 - =1,2,2,1 > float32", R"("mode": "linear")"},
     R"("mode": "linear")",
     "float32 - =1,2,2,2 > float32"},
    {"resize-cubic-axes",
     {"Resize", 18, "float32 - =1,0.5,2,1 > float32", R"("mode": "cubic", "antialias": 1)"},
     R"("mode": "cubic")"},
    {"upsample-linear-axes",
     {"Upsample", 7, kUnary, R"("mode": "linear", "scales": [1.0, 1.0, 2.0, 2.0])"},
     R"("mode": "linear", "scales": [2.0, 1.0, 2.0, 2.0])"},
    {"cdist-metric", {"ms::CDist", 1, kBinary, R"("metric": "euclidean")"}, R"("metric": "cosine")"},
    {"experts-sparse-mixer", {"ms::MoE", 1, kTernary, R"("use_sparse_mixer": 1, "k": 2)"}, R"("use_sparse_mixer": 1)"},
    {"experts-swiglu",
     {"ms::MoE", 1, kTernary, R"("activation_type": "swiglu", "swiglu_fusion": 1)"},
     R"("activation_type": "swiglu", "swiglu_fusion": 2)"},
    {"experts-bits", {"ms::QMoE", 1, kExperts, R"("expert_weight_bits": 8)"}, R"("expert_weight_bits": 16)"},
    {"experts-block-size", {"ms::QMoE", 1, kExperts, R"("block_size": 16)"}, R"("block_size": 8)"},
    {"fused-conv-activation", {"ms::FusedConv", 1, kBinary, R"("activation": "Relu")"}, R"("activation": "Elu")"},
    {"fused-gemm-activation", {"ms::FusedGemm", 1, kBinary, R"("activation": "Elu")"}, ""},
    {"gather-bits", {"ms::GatherBlockQuantized", 1, kGather, R"("bits": 8)"}, R"("bits": 3)"},
    {"gather-block-size", {"ms::GatherBlockQuantized", 1, kGather, R"("block_size": 16)"}, R"("block_size": 0)"},
    {"matmul-bits", {"ms::MatMulNBits", 1, kMatMul, R"("bits": 2)"}, R"("bits": 3)"},
    {"rotary-heads",
     {"ms::RotaryEmbedding", 1, "float32 int64 > float32", R"("rotary_embedding_dim": 2, "num_heads": 1)"},
     R"("rotary_embedding_dim": 2)"},
};

const Limit kOldLimits[] = {
    {"newer-attributes", {"Attention", 25, kTernary}, R"("left_window_size": 1)"},
    {"newer-prepacking", {"ms::MatMulNBits", 1, kMatMul}, R"("weight_prepacked": 0)"},
    {"newer-operands", {"ms::GroupQueryAttention", 1, kGroup}, "", kGroupWithNorm},
};

const Limit kNewLimits[] = {
    {"cast-round-mode",
     {"Cast", 24, "float32 > float8e8m0", R"("round_mode": "down")"},
     R"("round_mode": "down")",
     kUnary},
    {"causal-conv-options", {"ms::CausalConvWithState", 1, kBinary}, R"("state_window": 1)"},
    {"experts-late-clipping", {"ms::MoE", 1, kTernary}, R"("swiglu_limit_after_activation": 1)"},
    {"experts-bfloat16", {"ms::QMoE", 1, kExperts}, "", "bfloat16 bfloat16 uint8 bfloat16 - uint8 bfloat16 > bfloat16"},
    {"experts-prepacked",
     {"ms::QMoE", 1, kExperts,
      R"("weights_prepacked": 1, "block_size": 32, "activation_type": "swiglu", "swiglu_fusion": 1)"},
     R"("weights_prepacked": 1, "block_size": 32)"},
    {"experts-three-bits",
     {"ms::QMoE", 1, kExperts,
      R"("expert_weight_bits": 3, "weights_prepacked": 0, "activation_type": "swiglu", "swiglu_fusion": 1)"},
     R"("expert_weight_bits": 3)"},
    {"group-attention-window-cache",
     {"ms::GroupQueryAttention", 1, kGroup, R"("sliding_window_cache": 1, "local_window_size": 1)"},
     R"("sliding_window_cache": 1)"},
    {"group-attention-window",
     {"ms::GroupQueryAttention", 1, kGroup, R"("causal": 0)"},
     R"("causal": 0, "local_window_size": 1)"},
    {"linear-attention-window", {"ms::LinearAttention", 1, kTernary}, R"("state_window": 1)"},
    {"matmul-block-size", {"ms::MatMulNBits", 1, kMatMul, R"("block_size": 16)"}, R"("block_size": 24)"},
    {"matmul-large-blocks",
     {"ms::MatMulNBits", 1, kMatMul, R"("bits": 2, "block_size": 256)"},
     R"("bits": 2, "block_size": 512)"},
    {"matmul-zero-points",
     {"ms::MatMulNBits", 1, "float32 uint8 float32 float32 > float32", R"("bits": 4)"},
     R"("bits": 8)"},
};

void ExpectLimits(string_view release, std::span<const Limit> own) {
  std::set<string_view> untested;
  for (const Rule& rule : Must(FindBuiltinProfile(release))->rules) {
    if (!rule.all_listed) untested.insert(rule.id);
  }
  // These look beyond the node, so models_test.cc has them.
  for (const string_view rule : {"block-body-opset", "constant-types", "gelu-body-opset", "maybe-casts-opset"}) {
    untested.erase(rule);
  }
  for (const std::span<const Limit> limits : {std::span<const Limit>(kSharedLimits), own}) {
    for (const auto& [rule, taken, attributes, operands] : limits) {
      EXPECT_EQ(Rules(release, taken), "") << rule;
      EXPECT_EQ(Rules(release, {taken.op, taken.opset, operands.empty() ? taken.operands : operands, attributes}),
                rule);
      untested.erase(rule);
    }
  }
  EXPECT_EQ(untested, std::set<string_view>());
}

TEST(OnnxRuntimeLimits, EachRuleOfTheOlderRelease) { ExpectLimits(kOld, kOldLimits); }

TEST(OnnxRuntimeLimits, EachRuleOfTheNewerRelease) { ExpectLimits(kNew, kNewLimits); }

}  // namespace
}  // namespace oplens::test
