// Which nodes the NPU takes. Each case sits on one side of a limit.
#include "tests/unit/ethos/net.h"

namespace oplens::test::ethos {
namespace {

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
  EXPECT_EQ(Judge("RELU", {{"int8[?,4]"}}, "int8[?,4]"), "empty-output?");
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

}  // namespace
}  // namespace oplens::test::ethos
