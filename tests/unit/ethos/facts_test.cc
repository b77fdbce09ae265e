#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "core/support/facts/evaluator.h"
#include "core/support/pruning.h"
#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

// What a fact says of a model's first node, as "3" or "[1,2]". `of` and `with` are positions among its inputs.
std::string Measured(const Model& model, string_view fact, size_t of = 0, size_t with = 0) {
  const Profile profile;
  const Pruning pruning(model);
  Subject subject{.model = model, .profile = profile, .node = NodeId{0}, .pruning = &pruning};
  subject.value = subject.Input(of);
  subject.other = subject.Input(with);
  Reading reading;
  FindFact(fact)->measure(subject, reading);
  const std::string items =
      absl::StrJoin(reading.items, ",", [](std::string* out, const Datum& item) { *out += DatumText(item); });
  return reading.is_list ? absl::StrCat("[", items, "]") : items;
}

// One node with an input of this type and a constant.
std::shared_ptr<const Model> WithConstant(string_view op, const std::string& input, const std::string& constant,
                                          const std::vector<double>& elements, string_view attributes = "{}",
                                          const std::string& output = "int8") {
  Sketch sketch("tflite");
  sketch.Input("x:" + input);
  sketch.Constant("c:" + constant, elements);
  sketch.Node(op, {"x", "c"}, {"y:" + output}, attributes);
  return sketch.Finish({"y"});
}

std::shared_ptr<const Model> Unary(string_view op, const std::string& input, const std::string& output = "int8",
                                   string_view attributes = "{}") {
  Sketch sketch("tflite");
  sketch.Input("x:" + input);
  sketch.Node(op, {"x"}, {"y:" + output}, attributes);
  return sketch.Finish({"y"});
}

TEST(NpuFacts, MultiplySizes) {
  const auto model = Unary("RELU", "int8[2,7,3,5]");
  EXPECT_EQ(Measured(*model, "outer_sizes"), "[2,14,42,210]");
  EXPECT_EQ(Measured(*model, "inner_sizes"), "[210,105,15,5]");
  EXPECT_EQ(Measured(*model, "most_planes"), "35");
  EXPECT_EQ(Measured(*model, "image_size"), "[7,3]");
  EXPECT_EQ(Measured(*model, "image_area"), "21");
  EXPECT_EQ(Measured(*model, "dynamic_axes"), "[]");
}

TEST(NpuFacts, TakeMissingAxesAsOne) {
  const auto model = Unary("RELU", "int8[9,4]");
  EXPECT_EQ(Measured(*model, "image_size"), "[1,9]");
  EXPECT_EQ(Measured(*model, "most_planes"), "1");
}

TEST(NpuFacts, DoNotGuessSizes) {
  const auto dynamic = Unary("RELU", "int8[?,4,?,2]");
  EXPECT_EQ(Measured(*dynamic, "dynamic_axes"), "[0,2]");
  EXPECT_EQ(Measured(*dynamic, "image_size"), "[4,unknown]");
  const auto unranked = Unary("RELU", "int8");
  for (const char* fact : {"dynamic_axes", "outer_sizes", "inner_sizes", "most_planes", "image_area", "channel_ratio",
                           "axes_from_end", "reduced_elements", "moved_axes", "value_range", "first_axis_sums"}) {
    EXPECT_EQ(Measured(*unranked, fact), "unknown") << fact;
  }
}

TEST(NpuFacts, RelateShapes) {
  const auto model = WithConstant("CONCATENATION", "int8[2,1,5]", "int8[3,4]", {}, R"({"axis": -3})");
  EXPECT_EQ(Measured(*model, "shape_4d"), "[1,2,1,5]");
  EXPECT_EQ(Measured(*model, "broadcast_shape_4d", 1, 0), "[]");
  EXPECT_EQ(Measured(*WithConstant("ADD", "int8[2,1,5]", "int8[3,1]", {}), "broadcast_shape_4d", 1, 0), "[1,2,3,5]");
  EXPECT_EQ(Measured(*model, "sizes_beside_axis"), "[1,5]");
  EXPECT_EQ(Measured(*model, "axis_surplus"), "-3");
  EXPECT_EQ(Measured(*Unary("CONCATENATION", "int8[?,2]"), "axis_surplus"), "");
}

TEST(NpuFacts, CountAxesFromTheEndAndOnce) {
  const auto model = WithConstant("MEAN", "int8[1,5,6,7]", "int32[3]", {3, 1, -1});
  EXPECT_EQ(Measured(*model, "axes_from_end", 1), "[-3,-1]");
  EXPECT_EQ(Measured(*model, "reduced_sizes", 1), "[5,7]");
  EXPECT_EQ(Measured(*model, "reduced_elements", 1), "35");
  for (const double outside : {2, -3}) {
    EXPECT_EQ(Measured(*WithConstant("MEAN", "int8[5,6]", "int32[1]", {outside}), "reduced_sizes", 1), "unknown");
  }
}

TEST(NpuFacts, FindMovedAxes) {
  const auto moved = [](const std::vector<double>& order) {
    return Measured(*WithConstant("TRANSPOSE", "int8[1,2,3,4]", "int32[4]", order), "moved_axes", 1);
  };
  EXPECT_EQ(moved({0, 1, -2, -1}), "[]");
  EXPECT_EQ(moved({0, 2, 1, 3}), "[-3,-2]");
  EXPECT_EQ(moved({3, 1, 2, 0}), "[-4,-1]");
}

TEST(NpuFacts, FindStridedAxesPastAnEllipsis) {
  const auto strided = [](string_view attributes) {
    const auto model = WithConstant("STRIDED_SLICE", "int8[4,4,4,4,4]", "int32[3]", {2, 1, 3}, attributes);
    return Measured(*model, "strided_axes", 1);
  };
  EXPECT_EQ(strided("{}"), "[-5,-3]");
  EXPECT_EQ(strided(R"({"ellipsis_mask": 2})"), "[-5,-1]");
}

TEST(NpuFacts, MeasureAConvolutionsWindow) {
  const auto model =
      WithConstant("CONV_2D", "int8[1,8,4,6]", "int8[2,3,2,3]", {},
                   R"({"padding": "SAME", "stride_h": 2, "stride_w": 4, "dilation_h_factor": 2})", "int8[1,4,1,2]");
  EXPECT_EQ(Measured(*model, "window_area"), "6");
  EXPECT_EQ(Measured(*model, "window_padding"), "[3,0]");
  EXPECT_EQ(Measured(*model, "taken_strides"), "[2,1]");
  EXPECT_EQ(Measured(*model, "channel_ratio", 0, 1), "2");
}

TEST(NpuFacts, MeasureAPoolsWindow) {
  const auto model =
      Unary("MAX_POOL_2D", "int8[1,8,8,1]", "int8[1,4,5,1]",
            R"({"padding": "VALID", "stride_h": 1, "stride_w": 1, "filter_height": 5, "filter_width": 4})");
  EXPECT_EQ(Measured(*model, "window_area"), "20");
  EXPECT_EQ(Measured(*model, "window_padding"), "[0,0]");
}

TEST(NpuFacts, SizeATransposedConvolution) {
  const auto size = [](string_view padding) {
    const std::string attributes = absl::StrCat(R"({"stride_h": 2, "stride_w": 2, "padding": ")", padding, "\"}");
    return Measured(*WithConstant("TRANSPOSE_CONV", "int8[1,4,5,1]", "int8[1,3,1,1]", {}, attributes),
                    "transposed_size");
  };
  EXPECT_EQ(size("SAME"), "[8,10]");
  EXPECT_EQ(size("VALID"), "[9,10]");
}

TEST(NpuFacts, MeasureResizes) {
  const auto factors = [](const std::string& output, string_view attributes) {
    return Measured(*Unary("RESIZE_BILINEAR", "int8[1,3,2,1]", output, attributes), "resize_factors");
  };
  EXPECT_EQ(factors("int8[1,6,3,1]", "{}"), "[2,1.5]");
  EXPECT_EQ(factors("int8[1,9,1,1]", R"({"align_corners": true})"), "[4,1]");
}

TEST(NpuFacts, SumWeightsByChannelFromTheirZeroPoints) {
  Sketch sketch("tflite");
  sketch.Constant("w:int8[2,2]", {-128, 3, 5, 7});
  sketch.Quantize("w", {0.5, 0.25}, {1, 4});
  sketch.Node("RELU", {"w"}, {"y:int8[2,2]"});
  const auto model = sketch.Finish({"y"});
  EXPECT_EQ(Measured(*model, "first_axis_sums"), "[131,4]");
  EXPECT_EQ(Measured(*model, "last_axis_sums"), "[133,4]");
  EXPECT_EQ(Measured(*model, "value_range"), "[-128,7]");
  EXPECT_EQ(Measured(*model, "real_value_range"), "[-64.5,3]");
}

TEST(NpuFacts, ReadWeightsLongerThanOneChunk) {
  std::vector<double> elements(3 * 5001, 2);
  elements.back() = -9;
  const auto model = WithConstant("ADD", "int64[1]", "int64[3,5001]", elements);
  EXPECT_EQ(Measured(*model, "first_axis_sums", 1), "[10002,10002,10009]");
  EXPECT_EQ(Measured(*model, "value_range", 1), "[-9,2]");
}

TEST(NpuFacts, LeaveOtherWeightsUnknown) {
  EXPECT_EQ(Measured(*WithConstant("ADD", "float32[2]", "float32[2]", {1}), "value_range", 1), "unknown");
  EXPECT_EQ(Measured(*WithConstant("ADD", "int8[1]", "int8[4,0]", {}), "first_axis_sums", 1), "[]");
}

TEST(NpuFacts, LocateOnlyConstantsOfTheFile) {
  Sketch sketch("tflite");
  ModelBuilder& builder = sketch.builder();
  const ValueId stored = sketch.Value("p:int64[0]");
  builder[stored].constant = builder.AddConstant({.bytes = {20, 0}, .type = builder[stored].type});
  sketch.Constant("copied:int64[1]");
  sketch.Node("ADD", {"p", "copied"}, {"y:int64[0]"});
  const auto model = sketch.Finish({"y"});
  EXPECT_EQ(Measured(*model, "file_offset", 0), "20");
  EXPECT_EQ(Measured(*model, "file_offset", 1), "");
}

}  // namespace
}  // namespace oplens::test
