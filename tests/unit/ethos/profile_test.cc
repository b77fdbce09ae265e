// Each case sits on one side of a limit. tests/conformance compares the same limits with Vela itself.
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <regex>

#include "core/support/load_profile.h"
#include "core/support/partitions.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

// For each node, the rules that it fails, or "ok". One that cannot be decided ends in "?".
std::vector<std::string> Findings(const Model& model) {
  const std::shared_ptr<const Profile> profile = Must(FindBuiltinProfile("ethos-u55"));
  const SupportReport report = Must(Analyze(model, *profile));
  std::vector<std::string> findings;
  for (const NodeId node : model.nodes()) {
    const std::string rules = absl::StrJoin(report.Explain(node), " ", [](std::string* out, const Reason& reason) {
      absl::StrAppend(out, reason.rule->id, reason.verdict == Verdict::kUnknown ? "?" : "");
    });
    findings.push_back(rules.empty() ? "ok" : rules);
  }
  return findings;
}

// A graph input of this type, or a constant if it has elements.
struct Operand {
  std::string type;
  std::vector<double> elements;
};

// Builds a model whose 8-bit and 16-bit tensors are all quantized alike.
class Net {
 public:
  std::string Add(const Operand& operand) {
    const std::string name = Declare(operand.type);
    operand.elements.empty() ? sketch_.Input(name) : sketch_.Constant(name, operand.elements);
    return name;
  }

  std::string Node(string_view op, const std::vector<std::string>& inputs, const std::string& output,
                   string_view attributes = "{}") {
    last_ = Declare(output);
    sketch_.Node(op, inputs, {last_}, attributes);
    return last_;
  }

  // The last node's result is a graph output, and so are `others`.
  std::vector<std::string> Judge(std::vector<std::string> others = {}) {
    others.push_back(last_);
    return Findings(*sketch_.Finish(others));
  }
  Sketch& sketch() { return sketch_; }

 private:
  std::string Declare(const std::string& type) {
    const std::string name = absl::StrCat("t", count_++);
    // "~5" is a dynamic size that is stored as 5.
    const ValueId value = sketch_.Value(absl::StrCat(name, ":", std::regex_replace(type, std::regex("~\\d+"), "?")));
    const TypeId stored = sketch_.builder().ParseType(absl::StrReplaceAll(type, {{"~", ""}})).value_or(kUnknownType);
    sketch_.builder()[value].initial_type = stored;
    if (absl::StrContains(type, "int8") || absl::StartsWith(type, "int16")) sketch_.Quantize(name, {0.5});
    return name;
  }

  Sketch sketch_{"tflite"};
  std::string last_;
  int count_ = 0;
};

std::string Judge(string_view op, const std::vector<Operand>& operands, const std::string& output,
                  string_view attributes = "{}") {
  Net net;
  std::vector<std::string> inputs;
  inputs.reserve(operands.size());
  for (const Operand& operand : operands) inputs.push_back(net.Add(operand));
  net.Node(op, inputs, output, attributes);
  return net.Judge()[0];
}

// An int8 image of one channel.
std::string Image(int height, int width) { return absl::StrFormat("int8[1,%d,%d,1]", height, width); }

std::string Window(string_view padding, int stride, string_view more = "") {
  return absl::StrFormat(R"({"padding": "%s", "stride_h": %d, "stride_w": %d%s})", padding, stride, stride, more);
}

using Strings = std::vector<std::string>;

TEST(EthosU55, FitsTheCatalog) {
  const auto file = std::ranges::find(ProfileFiles(), string_view("ethos-u55@5.2.json"), &EmbeddedFile::name);
  ASSERT_NE(file, ProfileFiles().end());
  EXPECT_EQ(ParseProfile(file->contents, file->name).status(), absl::OkStatus());
}

TEST(EthosU55, GivesAFloatLayerOneReason) {
  EXPECT_EQ(Judge("CONV_2D", {{"float32[1,4,4,1]"}, {"float32[1,1,1,1]", {1}}, {"float32[1]", {1}}}, "float32[1,4,4,1]",
                  Window("SAME", 1)),
            "feature-map-type");
}

TEST(EthosU55, TakesInt32OnlyForSomeOpsAndWithoutAnActivation) {
  const Operand x = {"int32[4]"};
  EXPECT_EQ(Judge("ADD", {x, x}, "int32[4]"), "ok");
  EXPECT_EQ(Judge("ADD", {x, x}, "int32[4]", R"({"fused_activation_function": "RELU"})"), "fused-activation-output");
  EXPECT_EQ(Judge("MAXIMUM", {x, x}, "int32[4]"), "no-32-bit");
  EXPECT_EQ(Judge("DIV", {x, x}, "int32[4]"), "op-listed");
}

TEST(EthosU55, NeedsShapes) {
  EXPECT_EQ(Judge("RELU", {{"int8[?,4]"}}, "int8[?,4]"), "ok");
  EXPECT_EQ(Judge("RELU", {{"int8[1,?]"}}, "int8[1,?]"), "static-shape");
  EXPECT_EQ(Judge("MUL", {{"int8[4]"}, {"int8[]", {2}}}, "int8[4]"), "ok");
  EXPECT_EQ(Judge("MUL", {{"int8[4]"}, {"int8[]"}}, "int8[4]"), "scalar-input");
}

TEST(EthosU55, TakesWideStridesOnlyWithoutPadding) {
  const auto conv = [](int kernel, int stride, int size) {
    return Judge("CONV_2D", {{Image(12, 12)}, {Image(kernel, kernel), {1}}}, Image(size, size), Window("SAME", stride));
  };
  EXPECT_EQ(conv(5, 3, 4), "ok");
  EXPECT_EQ(conv(4, 4, 3), "ok");
  EXPECT_EQ(conv(5, 4, 3), "wide-stride-padding");
  EXPECT_EQ(conv(13, 12, 1), "ok");
}

TEST(EthosU55, LimitsPoolWindows) {
  const auto pool = [](string_view padding, int height, int width) {
    const std::string window = absl::StrFormat(R"(, "filter_height": %d, "filter_width": %d)", height, width);
    const std::string input = Image(height, width);
    return Judge("AVERAGE_POOL_2D", {{input}}, padding == "SAME" ? input : Image(1, 1), Window(padding, 1, window));
  };
  EXPECT_EQ(pool("SAME", 8, 8), "ok");
  EXPECT_EQ(pool("SAME", 8, 9), "padded-average-window");
  EXPECT_EQ(pool("VALID", 256, 256), "ok");
  EXPECT_EQ(pool("VALID", 256, 257), "pool-window");
  EXPECT_EQ(pool("VALID", 257, 1), "pool-window");
}

TEST(EthosU55, LimitsTheSumOfWeights) {
  const auto dense = [](double first) {
    return Judge("FULLY_CONNECTED", {{"int8[1,65536]"}, {"int8[1,65536]", {first, 127}}}, "int8[1,1]");
  };
  EXPECT_EQ(dense(127), "ok");
  EXPECT_EQ(dense(-128), "weight-sum");
}

TEST(EthosU55, ReadsNoWeightsThatAreTooFewToMatter) {
  const auto dense = [](int depth) {
    Net net;
    const std::string type = absl::StrFormat("int8[1,%d]", depth);
    const std::string weights = net.Add({type, {1}});
    ModelBuilder& builder = net.sketch().builder();
    const ValueId id = net.sketch().Value(weights);
    Constant unreadable = builder[builder[id].constant];
    unreadable.encoding = Encoding::kOpaque;
    builder[id].constant = builder.AddConstant(unreadable);
    net.Node("FULLY_CONNECTED", {net.Add({type}), weights}, "int8[1,1]");
    return net.Judge()[0];
  };
  EXPECT_EQ(dense(32639), "ok");
  EXPECT_EQ(dense(32640), "weight-sum?");
}

TEST(EthosU55, LimitsALongBias) {
  const auto dense = [](double last) {
    return Judge("FULLY_CONNECTED", {{"int16[1,2]"}, {"int8[2000,2]", {1}}, {"int64[2000]", {0, last}}},
                 "int16[1,2000]");
  };
  EXPECT_EQ(dense(0x1p40 - 1), "ok");
  EXPECT_EQ(dense(0x1p40), "bias-40-bit");
}

TEST(EthosU55, ResizesByPowersOfTwo) {
  const auto resize = [](int height, int width, string_view attributes = "{}") {
    return Judge("RESIZE_BILINEAR", {{Image(3, 3)}, {"int32[2]", {1}}}, Image(height, width), attributes);
  };
  EXPECT_EQ(resize(24, 24), "ok");
  EXPECT_EQ(resize(9, 9), "resize-factor");
  EXPECT_EQ(resize(9, 9, R"({"align_corners": true})"), "ok");
  EXPECT_EQ(resize(6, 12), "resize-factor");
  EXPECT_EQ(resize(6, 6, R"({"half_pixel_centers": true})"), "ok");
  EXPECT_EQ(resize(12, 12, R"({"half_pixel_centers": true})"), "resize-half-pixel");
}

TEST(EthosU55, LimitsMeans) {
  const auto mean = [](const std::string& input, double axis) {
    return Judge("MEAN", {{input}, {"int32[1]", {axis}}}, "int8[1,1,1]");
  };
  EXPECT_EQ(mean(Image(4096, 1), 1), "ok");
  EXPECT_EQ(mean(Image(4097, 1), 1), "mean-axis-size");
  EXPECT_EQ(mean("int8[1,1,2,2]", -1), "ok");
  EXPECT_EQ(mean("int8[1,2,2,2]", -1), "mean-channels");
  EXPECT_EQ(mean("int8[2,2,2,2]", 1), "mean-batch");
  const Operand spatial = {"int32[2]", {1, 2}};
  EXPECT_EQ(Judge("MEAN", {{"int16[1,256,256,1]"}, spatial}, "int16[1,1]"), "ok");
  EXPECT_EQ(Judge("MEAN", {{"int16[1,256,257,1]"}, spatial}, "int16[1,1]"), "mean-int16-elements");
  EXPECT_EQ(Judge("MEAN", {{"uint8[1,4096,2048,1]"}, spatial}, "uint8[1,1]"), "ok");
  EXPECT_EQ(Judge("MEAN", {{"uint8[1,4096,2049,1]"}, spatial}, "uint8[1,1]"), "mean-uint8-elements");
}

TEST(EthosU55, LimitsTransposes) {
  const auto transpose = [](const std::string& type, const std::vector<double>& order) {
    return Judge("TRANSPOSE", {{type}, {"int32[4]", order}}, type);
  };
  EXPECT_EQ(transpose("int32[1,2,2,16384]", {0, 2, 1, 3}), "ok");
  EXPECT_EQ(transpose("int32[1,2,2,16385]", {0, 2, 1, 3}), "transpose-int32");
  EXPECT_EQ(transpose("int32[1,2,2,2]", {0, 3, 1, 2}), "transpose-int32");
  EXPECT_EQ(transpose("int8[1,300,300,2]", {0, 2, 1, 3}), "ok");
  EXPECT_EQ(transpose("int8[2,300,300,2]", {0, 2, 1, 3}), "transpose-size");
}

TEST(EthosU55, RefusesFormsThatConvertersSeldomWrite) {
  const Operand x = {"int8[1,4]"};
  const Operand axis = {"int32[1]", {1}};
  EXPECT_EQ(Judge("FULLY_CONNECTED", {x, {"int8[2,1,4]", {1}}}, "int8[1,2]"), "ok");
  EXPECT_EQ(Judge("FULLY_CONNECTED", {x, {"int8[2,2,2]", {1}}}, "int8[1,2]"), "dense-weights-shape");
  EXPECT_EQ(Judge("FULLY_CONNECTED", {x, {"int8[2,4]", {1}}}, "int8[2]", R"({"keep_num_dims": true})"),
            "dense-keeps-rank");
  EXPECT_EQ(Judge("SPLIT", {axis, x}, x.type, R"({"num_splits": 1})"), "ok");
  EXPECT_EQ(Judge("SPLIT", {axis, x}, x.type, R"({"num_splits": 2})"), "split-count");
  EXPECT_EQ(Judge("LOG", {x}, "int8[4]"), "table-shape");
  EXPECT_EQ(Judge("LOG", {x}, "int16[1,4]"), "log-output-type");
  EXPECT_EQ(Judge("RESHAPE", {x}, "int8[5]"), "reshape-elements");
  EXPECT_EQ(Judge("ARG_MAX", {x, axis}, "int16[1]"), "arg-max-output");
  EXPECT_EQ(Judge("ADD", {x, x}, "uint8[1,4]"), "arithmetic-signed");
  EXPECT_EQ(Judge("CONV_2D", {{"int8[1,1,1,4]"}, {"int8[3,1,1,2]", {1}}}, "int8[1,1,1,3]", Window("SAME", 1)),
            "conv-groups");
}

TEST(EthosU55, RefusesAllOfAModelThatVelaRejects) {
  Net net;
  net.Node("HARD_SWISH", {net.Node("RELU", {net.Add({"int16[4]"})}, "int16[4]")}, "int16[4]");
  EXPECT_EQ(net.Judge(), (Strings{"8-bit-only", "8-bit-only"}));
}

TEST(EthosU55, RejectsStoredShapesThatDoNotAddUp) {
  const Operand row = {"int8[1,4]"};
  EXPECT_EQ(Judge("CONCATENATION", {row, row}, "int8[2,4]"), "ok");
  EXPECT_EQ(Judge("CONCATENATION", {row, row}, "int8[3,4]"), "concatenation-shapes");
  EXPECT_EQ(Judge("CONCATENATION", {row, {"int8[1,1]"}}, "int8[2,4]"), "concatenation-shapes");
  EXPECT_EQ(Judge("ADD", {row, {"int8[3,1]"}}, "int8[3,4]"), "ok");
  EXPECT_EQ(Judge("ADD", {row, row}, "int8[3,4]"), "broadcast-shapes");
}

TEST(EthosU55, RejectsAModelForALateLimitOnlyIfItTookTheNode) {
  const auto resize = [](int size) {
    Net net;
    const std::string image = net.Node("RELU", {net.Add({"int8[2,2,2,1]"})}, "int8[2,2,2,1]");
    net.Node("RESIZE_BILINEAR", {image, net.Add({"int32[2]", {1}})}, absl::StrFormat("int8[2,%d,%d,1]", size, size));
    return net.Judge();
  };
  EXPECT_EQ(resize(4), Strings(2, "resize-batch"));
  EXPECT_EQ(resize(5), (Strings{"ok", "resize-factor"}));
}

TEST(EthosU55, DropsWhatOnlyComputesTheShapeOfAReshapeThatItTakes) {
  const auto reshape = [](const std::string& type, bool is_shared) {
    Net net;
    const std::string x = net.Add({type});
    const std::string shape = net.Node("SHAPE", {x}, "int32[2]");
    const std::string reshaped = net.Node("RESHAPE", {x, net.Node("ABS", {shape}, "int32[2]")}, type);
    if (is_shared) net.Node("NEG", {shape}, "int32[2]");
    return net.Judge({reshaped});
  };
  EXPECT_EQ(reshape("int8[1,4]", false), Strings(3, "ok"));
  EXPECT_EQ(reshape("int8[1,4]", true), (Strings{"op-listed", "ok", "ok", "ok"}));
  EXPECT_EQ(reshape("float32[1,4]", false), (Strings{"op-listed", "no-32-bit", "feature-map-type"}));
}

// A dilated convolution over one axis, as TensorFlow spells it.
enum class Sharer : uint8_t { kNone, kUsed, kUnused };
Strings JudgeDilation(string_view activation, Sharer sharer, const std::string& input = "int8[1,8,1]") {
  Net net;
  const std::string block = net.Add({"int32[1]", {2}});
  const std::string edges = net.Add({"int32[1,2]", {0}});
  const std::string batched = net.Node("SPACE_TO_BATCH_ND", {net.Add({input}), block, edges}, "int8[2,4,1]");
  const std::string image = net.Node("RESHAPE", {batched}, "int8[2,1,4,1]");
  const std::string fused = absl::StrFormat(R"(, "fused_activation_function": "%s")", activation);
  const std::string result =
      net.Node("CONV_2D", {image, net.Add({Image(1, 3), {1}})}, "int8[2,1,2,1]", Window("VALID", 1, fused));
  const std::string output =
      net.Node("BATCH_TO_SPACE_ND", {net.Node("SQUEEZE", {result}, "int8[2,2,1]"), block, edges}, "int8[1,4,1]");
  if (sharer != Sharer::kNone) net.Node("RELU", {batched}, "int8[2,4,1]");
  if (sharer == Sharer::kUnused) net.Node("RELU", {output}, "int8[1,4,1]");
  return net.Judge({output});
}

TEST(EthosU55, AbsorbsBatchOpsAroundAConvolution) {
  using enum Sharer;
  EXPECT_EQ(JudgeDilation("NONE", kNone), Strings(5, "ok"));
  EXPECT_EQ(JudgeDilation("RELU", kNone), (Strings{"op-listed", "ok", "ok", "ok", "op-listed"}));
  EXPECT_EQ(JudgeDilation("NONE", kUsed), (Strings{"op-listed", "ok", "ok", "ok", "op-listed", "ok"}));
  EXPECT_EQ(JudgeDilation("NONE", kUnused), Strings(7, "ok"));
  EXPECT_EQ(JudgeDilation("NONE", kNone, "int8[~1,8,1]"), Strings(5, "ok"));
  EXPECT_EQ(JudgeDilation("NONE", kNone, "int8[1,~8,1]"),
            (Strings{"dilation-input-shape", "ok", "ok", "ok", "op-listed"}));
}

// Each node's partition, or -1, then the number of values that enter each partition.
std::vector<int> Placement(Net& net, const Strings& outputs) {
  const std::shared_ptr<const Model> model = net.sketch().Finish(outputs);
  const std::shared_ptr<const Profile> profile = Must(FindBuiltinProfile("ethos-u55"));
  const SupportReport report = Must(Analyze(*model, *profile));
  const Partitions partitions = FormPartitions(report);
  std::vector<int> placement(partitions.of_node.begin(), partitions.of_node.end());
  for (const Border& border : FindBorders(report, partitions)) placement.push_back(std::ssize(border.in.values));
  return placement;
}

TEST(EthosU55, LeavesUnusedNodesOutOfPartitions) {
  for (const bool takes_any : {true, false}) {
    Net net;
    const std::string first = net.Node(takes_any ? "RELU" : "COS", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    const std::string output = net.Node("COS", {first}, "int8[1,4]");
    net.Node("RELU", {output}, "int8[1,4]");
    EXPECT_EQ(Placement(net, {output}), (takes_any ? std::vector{0, -1, -1, 1} : std::vector{-1, -1, -1}));
  }
}

TEST(EthosU55, DoesNotWaitForASizeThatItNeverReads) {
  for (const bool is_output : {true, false}) {
    Net net;
    const std::string x = net.Node("RELU", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    const std::string size = net.Node("SHAPE", {x}, "int32[2]");
    const std::string y = net.Node("RESHAPE", {x, size}, "int8[1,4]");
    EXPECT_EQ(Placement(net, is_output ? Strings{y, size} : Strings{y}), (std::vector{0, -1, 0, 1}));
  }
}

TEST(EthosU55, DropsAnUnusedNodeOnlyAfterReadingTheModel) {
  const auto beside = [](string_view op, const std::vector<Operand>& operands, const std::string& output) {
    Net net;
    Strings inputs;
    for (const Operand& operand : operands) inputs.push_back(net.Add(operand));
    net.Node(op, inputs, output);
    net.Node("RELU", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    return net.Judge();
  };
  EXPECT_EQ(beside("COS", {{"float32[4]"}}, "float32[4]"), Strings(2, "ok"));
  EXPECT_EQ(beside("LOGICAL_NOT", {{"bool[4]"}}, "bool[4]"), Strings(2, "ok"));
  EXPECT_EQ(beside("TILE", {{"int8[4]"}, {"int32[1]"}}, "int8[8]"), Strings(2, "ok"));
  EXPECT_EQ(beside("HARD_SWISH", {{"float32[4]"}}, "float32[4]"), Strings(2, "8-bit-only"));
}

TEST(EthosU55, TakesADynamicBatchAsOne) {
  const Operand last = {"int32[1]", {-1}};
  EXPECT_EQ(Judge("SOFTMAX", {{"int8[~65537,2]"}}, "int8[~65537,2]"), "ok");
  EXPECT_EQ(Judge("SOFTMAX", {{"int8[65537,2]"}}, "int8[65537,2]"), "softmax-area");
  EXPECT_EQ(Judge("MEAN", {{"int8[~2,2,2]"}, last}, "int8[~2,2]"), "ok");
  EXPECT_EQ(Judge("ARG_MAX", {{"int8[~2,2,2,4]"}, last}, "int32[~2,2,2]"), "ok");
  EXPECT_EQ(Judge("ARG_MAX", {{"int8[2,2,2,4]"}, last}, "int32[2,2,2]"), "arg-max-batch");
  EXPECT_EQ(Judge("LOG", {{"int8[~2,3]"}}, "int8[2,3]"), "table-shape");
  EXPECT_EQ(Judge("FULLY_CONNECTED", {{"int8[2,4]"}, {"int8[1,8]", {1}}}, "int8[1,1]"), "ok");
  EXPECT_EQ(Judge("FULLY_CONNECTED", {{"int8[~2,4]"}, {"int8[1,8]", {1}}}, "int8[1,1]"), "dense-input-size");
}

TEST(EthosU55, NeedsTheFiveIntermediatesOfAnLstm) {
  for (const size_t count : {0, 4, 5, 6}) {
    Net net;
    Strings inputs(24);
    inputs[0] = net.Add({"int8[1,2,2]"});
    std::fill_n(inputs.begin() + 1, 8, net.Add({"int8[2,2]", {1}}));
    net.Node("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, "int8[1,2,2]");
    net.sketch().builder().AddIntermediates(std::vector(count, ValueId{0}));
    EXPECT_EQ(net.Judge()[0], count == 5 ? "ok" : "lstm-intermediates");
  }
}

TEST(EthosU55, NeedsTheOptionsTableOfSomeOps) {
  const auto verdict = [](const char* op, const TfliteOptions& options) {
    TfliteFile file;
    const int x = file.Input("x", "int8[1,4]");
    const int y = file.Apply(op, {x, x}, "y", op == std::string("ADD") ? "int8[1,4]" : "int8[2,4]", options);
    file.Output(y);
    for (const int tensor : {x, y}) file.Quantize(tensor, {0.5}, {0});
    const auto model = Must(OpenBytes(file.Bytes()));
    return Must(Analyze(*model, *Must(FindBuiltinProfile("ethos-u55")))).verdict(NodeId{0});
  };
  EXPECT_EQ(verdict("CONCATENATION", {{"axis", 0}}), Verdict::kSupported);
  EXPECT_EQ(verdict("CONCATENATION", {}), Verdict::kUnsupported);
  EXPECT_EQ(verdict("ADD", {}), Verdict::kSupported);
}

TEST(EthosU55, CrashesOnNewAxesOfADeepSlice) {
  const auto slice = [](const std::string& input, int bounds, const std::string& output) {
    const Operand ones = {absl::StrFormat("int32[%d]", bounds), {1}};
    return Judge("STRIDED_SLICE", {{input}, ones, ones, ones}, output, R"({"new_axis_mask": 1})");
  };
  EXPECT_EQ(slice("int8[2,2,2,2]", 5, "int8[1,2,2,2,2]"), "ok");
  EXPECT_EQ(slice("int8[2,2,2,2,2]", 5, "int8[1,2,2,2,2,2]"), "ok");
  EXPECT_EQ(slice("int8[2,2,2,2,2]", 6, "int8[1,2,2,2,2,2]"), "slice-new-axes");
  EXPECT_EQ(slice("int8[2]", 4, "int8[1,1,1,2]"), "slice-many-new-axes?");
}

TEST(EthosU55, ChecksZeroPointsOfWhatItRewritesAnOpTo) {
  const auto judge = [](string_view op, const std::string& type, bool is_input, string_view attributes) {
    Net net;
    const std::string x = net.Add({type});
    const std::string y = net.Node(op, {x}, type, attributes);
    net.sketch().Quantize(is_input ? x : y, {0.5}, {-1});
    return net.Judge()[0];
  };
  const auto pool = [&](string_view activation) {
    const std::string more =
        absl::StrFormat(R"(, "filter_height": 1, "filter_width": 1, "fused_activation_function": "%s")", activation);
    return judge("AVERAGE_POOL_2D", "uint8[1,2,2,1]", false, Window("VALID", 1, more));
  };
  EXPECT_EQ(pool("NONE"), "ok");
  EXPECT_EQ(pool("RELU"), "fused-activation-zero-point");
  EXPECT_EQ(judge("SOFTMAX", "int8[1,4]", true, "{}"), "ok");
  EXPECT_EQ(judge("SOFTMAX", "int16[1,4]", true, "{}"), "softmax-int16-input-zero-point");
}

TEST(EthosU55, CompilesNothingWithABoolInputOfAnyOp) {
  const auto beside = [](const std::string& type, bool is_read) {
    Net net;
    net.Node("RELU", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    const std::string mask = net.Add({type});
    if (is_read) net.Node("custom::Mine", {mask}, "float32[4]");
    return net.Judge()[0];
  };
  EXPECT_EQ(beside("bool[4]", true), "bool-at-border");
  EXPECT_EQ(beside("bool[]", true), "ok");
  EXPECT_EQ(beside("bool[4]", false), "ok");
}

TEST(EthosU55, CompilesNothingWithAnInfiniteScaleRatioOnAnyOp) {
  const auto beside = [](float output_scale) {
    Net net;
    const std::string x = net.Node("RELU", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    net.sketch().Quantize(net.Node("L2_NORMALIZATION", {x}, "int8[1,4]"), {output_scale});
    return net.Judge()[0];
  };
  EXPECT_EQ(beside(0.5F), "ok");
  EXPECT_EQ(beside(1e-42F), "finite-scale-ratio");
}

TEST(EthosU55, CrashesOnSomeMeansOfManyAxes) {
  const auto mean = [](const std::string& input, double axis) {
    return Judge("MEAN", {{input}, {"int32[1]", {axis}}}, "int8[1,1,1]");
  };
  EXPECT_EQ(mean("int8[3,1,2,2,2]", -2), "ok");
  EXPECT_EQ(mean("int8[3,1,2,1,2]", -1), "ok");
  EXPECT_EQ(mean("int8[3,1,2,2,2]", -1), "mean-deep-channels");
  EXPECT_EQ(mean("int8[3,1,1,2,2,2]", -2), "ok");
  EXPECT_EQ(mean("int8[1,3,1,2,2,2]", -2), "mean-outer-axes");
  EXPECT_EQ(mean("int8[3,1,1,3,1,3]", -1), "mean-deeper-channels?");
}

TEST(EthosU55, CrashesOnADenseOutputWithoutAScale) {
  EXPECT_EQ(Judge("FULLY_CONNECTED", {{"int16[1,4]"}, {"int8[2,4]", {1}}}, "int32[1,2]"), "dense-output-scale");
}

TEST(EthosU55, CrashesOnEqualSlopesWithoutAScale) {
  const auto prelu = [](const std::vector<double>& slopes) {
    Net net;
    net.sketch().Constant("slopes:int8[2]", slopes);
    net.Node("PRELU", {net.Add({"int8[1,2]"}), "slopes"}, "int8[1,2]");
    return net.Judge()[0];
  };
  EXPECT_EQ(prelu({1, 1}), "prelu-slope-scale");
  EXPECT_EQ(prelu({1, 2}), "ok");
  EXPECT_EQ(prelu({0, 0}), "ok");
}

TEST(EthosU55, CompilesNothingWithShapesThatContradict) {
  const Operand paddings = {"int32[1,2]", {1}};
  EXPECT_EQ(Judge("PAD", {{"int8[4]"}, paddings}, "int8[6]"), "ok");
  EXPECT_EQ(Judge("PAD", {{"int8[4]"}, paddings}, "int8[5]"), "pad-shape");
  EXPECT_EQ(Judge("BATCH_MATMUL", {{"int8[2,2,3]"}, {"int8[3,4]"}}, "int8[2,2,4]"), "ok");
  EXPECT_EQ(Judge("BATCH_MATMUL", {{"int8[2,2,3]"}, {"int8[3,3,4]"}}, "int8[3,2,4]"), "matmul-batches");
  EXPECT_EQ(Judge("BATCH_MATMUL", {{"int8[1,2,3]"}, {"int8[1,3,4]"}}, "int8[2,2,4]"), "matmul-batches");
  const auto split = [](const std::string& type) {
    return Judge("SPLIT", {{"int32[1]", {1}}, {type}}, "int8[1,2]", R"({"num_splits": 2})");
  };
  EXPECT_FALSE(absl::StrContains(split("int8[1,4]"), "split-evenly"));
  EXPECT_TRUE(absl::StrContains(split("int8[1,5]"), "split-evenly"));
}

TEST(EthosU55, ComparesShapesAndNotOnlyTheirProducts) {
  EXPECT_EQ(Judge("ABS", {{"int8[2,3]"}}, "int8[1,2,3]"), "ok");
  EXPECT_EQ(Judge("ABS", {{"int8[2,3]"}}, "int8[3,2]"), "same-size");
  EXPECT_EQ(Judge("SOFTMAX", {{"int8[2,3]"}}, "int8[1,2,3]"), "softmax-shape");
  EXPECT_EQ(Judge("ADD", {{"int8[2,1]"}, {"int8[3]"}}, "int8[2,3]"), "ok");
  EXPECT_EQ(Judge("ADD", {{"int8[2,1]"}, {"int8[3]"}}, "int8[3,2]"), "broadcast-shapes");
  EXPECT_EQ(Judge("ADD", {{"int8[2,4]"}, {"int8[3,2]"}}, "int8[3,4]"), "broadcast-shapes");
}

TEST(EthosU55, CompilesNothingWithInvalidOperands) {
  const auto split_v = [](const Operand& sizes) {
    return Judge("SPLIT_V", {{"int8[1,4]"}, sizes, {"int32[1]", {1}}}, "int8[1,4]", R"({"num_splits": 1})");
  };
  EXPECT_EQ(split_v({"int32[2]", {-1, 0}}), "ok");
  EXPECT_EQ(split_v({"int32[2]", {-1, -1}}), "split-inferred");
  EXPECT_EQ(split_v({"int64[2]", {0, -1}}), "ok");
  EXPECT_EQ(split_v({"int64[2]", {-1, 0}}), "split-inferred");
  EXPECT_EQ(split_v({"int32[]", {4}}), "split-scalar-size?");
  const auto split = [](double axis) {
    return Judge("SPLIT", {{"int32[1]", {axis}}, {"int8[1,4]"}}, "int8[1,4]", R"({"num_splits": 1})");
  };
  EXPECT_EQ(split(1), "ok");
  EXPECT_TRUE(absl::StartsWith(split(2), "split-range"));
  const auto join = [](const std::string& input, int axis) {
    return Judge("CONCATENATION", {{input}}, "int8[2,1]", absl::StrFormat(R"({"axis": %d})", axis));
  };
  EXPECT_EQ(join("int8[2,1]", -2), "ok");
  EXPECT_EQ(join("int8[2,1]", -3), "concatenation-axis");
  EXPECT_TRUE(absl::StartsWith(join("int8[2]", 1), "concatenation-axis"));
  const Operand ones = {"int32[1]", {1}};
  EXPECT_EQ(Judge("STRIDED_SLICE", {{"int8[4]"}, ones, ones, ones, ones}, "int8[1]"), "slice-operands");
}

TEST(EthosU55, DoubtsAnInputThatNothingWrites) {
  Net net;
  net.sketch().Value("unfed:int32[4]");
  net.Node("NEG", {"unfed"}, "int32[4]");
  EXPECT_EQ(net.Judge()[0], "unwritten-input?");
}

TEST(EthosU55, SeesBuffersAfterTheFlatBufferButNotInOtherFiles) {
  TfliteFile file;
  file.data_outside = true;
  const int x = file.Quantize(file.Input("x", "int8[1,4]"), {0.5});
  const int w = file.Quantize(file.Constant("w", "int8[1,4]"), {0.5});
  file.Output(file.Quantize(file.Apply("ADD", {x, w}, "y", "int8[1,4]"), {0.5}));
  EXPECT_EQ(Findings(*Must(OpenBytes(file.Bytes()))), Strings{"ok"});
  file.tensor(w).extra.Set(10, 1);
  file.extra.Children(8, {FlatTable().Text(0, "weights.bin")});
  file.extra.Children(9, {FlatTable().Set(0, 1).Set<uint64_t>(3, 4)});
  EXPECT_EQ(Findings(*Must(OpenBytes(file.Bytes()))), Strings{"external-buffers?"});
}

}  // namespace
}  // namespace oplens::test
