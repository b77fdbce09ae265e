// Models of which Vela compiles nothing, or may not.
#include "tests/support/tflite_file.h"
#include "tests/unit/ethos/net.h"

namespace oplens::test::ethos {
namespace {

TEST(EthosU55, BlamesOnlyTheNodeThatVelaRejects) {
  Net net;
  net.Node("HARD_SWISH", {net.Node("RELU", {net.Add({"int16[4]"})}, "int16[4]")}, "int16[4]");
  EXPECT_EQ(net.Judge(), (Strings{"ok", "8-bit-only"}));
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
  EXPECT_EQ(resize(4), (Strings{"ok", "resize-batch"}));
  EXPECT_EQ(resize(5), (Strings{"ok", "resize-factor"}));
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
    return Must(Analyze(*model, Alone(FindBuiltinProfile("ethos-u55")), {})).verdict(NodeId{0});
  };
  EXPECT_EQ(verdict("CONCATENATION", {{"axis", 0}}), Verdict::kSupported);
  EXPECT_EQ(verdict("CONCATENATION", {}), Verdict::kUnsupported);
  EXPECT_EQ(verdict("ADD", {}), Verdict::kSupported);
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
    return net.Judge().back();
  };
  EXPECT_EQ(beside("bool[4]", true), "bool-at-border op-listed");
  EXPECT_EQ(beside("bool[]", true), "op-listed");
  EXPECT_EQ(beside("bool[4]", false), "ok");
}

TEST(EthosU55, CompilesNothingWithAnInfiniteScaleRatioOnAnyOp) {
  const auto beside = [](float output_scale) {
    Net net;
    const std::string x = net.Node("RELU", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    net.sketch().Quantize(net.Node("L2_NORMALIZATION", {x}, "int8[1,4]"), {output_scale});
    return net.Judge()[1];
  };
  EXPECT_EQ(beside(0.5F), "op-listed");
  EXPECT_EQ(beside(1e-42F), "finite-scale-ratio op-listed");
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
  const std::shared_ptr<const Model> model = net.sketch().Finish();
  EXPECT_EQ(Trial(model, Alone(FindBuiltinProfile("ethos-u55")), Must(Validate(*model))).Rules(), "unwritten-input?");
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
}  // namespace oplens::test::ethos
