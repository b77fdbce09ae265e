#include "tests/unit/facts/measure.h"

namespace oplens::test {
namespace {

TEST(Facts, OfAQuantizedConvolution) {
  Sketch sketch("circle");
  sketch.Input("x:int8[?,5,8,2]");
  sketch.Constant("w:int8[2,3,1,2]", {7, -1});
  sketch.Node("CONV_2D", {"x", "w", ""}, {"y:int8[1,3,2,2]"}, R"({"stride_h": 2, "stride_w": 4})", 3);
  sketch.Node("RELU", {"y"}, {"z:int8[1,3,2,2]"});
  sketch.Quantize("x", {0.5}, {-3});
  sketch.Quantize("w", {1, 4});
  sketch.Quantize("y", {0.25});
  Probe probe(sketch.Finish({"z"}));
  probe.profile.formats = {"circle"};
  probe.profile.options["lanes"] = {{4.0, 8.0}, true};
  probe.Expect({{R"("op")", "CONV_2D"},
                {R"("domain")", "empty"},
                {R"("format")", "circle"},
                {R"("version")", "3"},
                {R"("in_class", "name": "convolution")", "true"},
                {R"("calls_function")", "false"},
                {R"("input_count")", "3"},
                {R"("output_count")", "1"},
                {R"("attribute", "name": "padding")", "SAME"},
                {R"("attribute_length", "name": "stride_h")", "1"},
                {R"("has_attribute", "name": "axis")", "false"},
                {R"("option", "name": "lanes")", "4,8"},
                {R"("in_model")", "true"},
                {R"("present", "of": "inputs")", "true,true,false"},
                {R"("kind", "of": "input")", "tensor"},
                {R"("bits", "of": "input")", "8"},
                {R"("shape", "of": "input")", "unknown,5,8,2"},
                {R"("element_count", "of": "inputs")", "unknown,12"},
                {R"("leading_elements", "of": "inputs")", "unknown,6"},
                {R"("byte_size", "of": "output")", "12"},
                {R"("has_shape_of", "of": "inputs", "with": "input")", "unknown,false"},
                {R"("is_dynamic", "of": "inputs")", "true,false"},
                {R"("is_constant", "of": "inputs")", "false,true"},
                {R"("is_sparse", "of": "filter")", "false"},
                {R"("is_variable", "of": "input")", "false"},
                {R"("values", "of": "inputs", "at": [0, -1])", "unknown,7,-1"},
                {R"("quantization", "of": "inputs")", "per_tensor,per_axis"},
                {R"("scale_count", "of": "inputs")", "1,2"},
                {R"("zero_point_count", "of": "filter")", "2"},
                {R"("quantized_axis", "of": "filter")", "0"},
                {R"("block_size", "of": "filter")", ""},
                {R"("scales", "of": "inputs")", "0.5,1,4"},
                {R"("zero_points", "of": "input")", "-3"},
                {R"("scale_ratio", "of": "input", "with": "output")", "2"},
                {R"("product_scale_ratio", "of": "input", "with": "filter")", "2,8"},
                {R"("is_graph_input", "of": "inputs")", "true,false"},
                {R"("is_graph_output", "of": "output")", "false"},
                {R"("producer_op", "of": ["input", "output"])", "empty,CONV_2D"},
                {R"("is_same_tensor", "of": "inputs", "with": "input")", "true,false"},
                {R"("consumer_ops", "of": "output")", "RELU"},
                {R"("consumer_count", "of": "output")", "1"},
                {R"("partial_signatures", "reduce": "count")", ""},
                {R"("graph_index")", "0"},
                {R"("graph_count")", "1"},
                {R"("name")", "main"}});
}

TEST(Facts, HaveDistinctNamesAndWords) {
  EXPECT_LE(AllFacts().size(), 70);
  for (const Fact& fact : AllFacts()) {
    EXPECT_EQ(std::ranges::count(AllFacts(), fact.name, &Fact::name), 1) << fact.name;
    EXPECT_FALSE(fact.phrase.empty()) << fact.name;
    EXPECT_EQ(fact.phrase.find('_'), string_view::npos) << fact.name;
  }
}

TEST(Facts, OfTfliteWindows) {
  OneNode("CONV_2D", {"x:int8[1,8,4,6]", "w:int8[2,3,2,3]"}, "y:int8[1,4,1,2]",
          R"({"padding": "SAME", "stride_h": 2, "stride_w": 4, "dilation_h_factor": 2})")
      .Expect({{R"("window_size")", "3,2"},
               {R"("strides")", "2,4"},
               {R"("strides", "at": "width")", "4"},
               {R"("dilations")", "2,1"},
               {R"("window_padding")", "3,0"},
               {R"("shape", "of": "input", "at": "channels")", "6"},
               {R"("shape", "of": "filter", "at": "output_channels")", "2"}});
  OneNode("MAX_POOL_2D", {"x:int8[1,8,8,1]"}, "y:int8",
          R"({"padding": "VALID", "filter_height": 5, "filter_width": 4})")
      .Expect({{R"("window_size")", "5,4"}, {R"("window_padding")", "0,0"}});
  OneNode("CONV_3D", {"x:float32[1,4,5,6,7]", "w:float32[1,2,3,7,8]"}, "y:float32", R"({"stride_d": 2, "stride_h": 3})")
      .Expect({{R"("window_size")", "1,2,3"},
               {R"("strides", "at": "depth")", "2"},
               {R"("shape", "of": "input", "at": "spatial")", "4,5,6"}});
}

TEST(Facts, OfOnnxWindows) {
  const auto conv = [](string_view attributes) {
    return OneNode("Conv", {"x:float32[1,3,8,9]", "w:float32[16,3,5,2]"}, "y:float32", attributes, "onnx");
  };
  conv(R"({"pads": [1, 0, 2, 4]})")
      .Expect({{R"("window_size")", "5,2"},
               {R"("strides")", "1,1"},
               {R"("dilations")", "1,1"},
               {R"("window_padding")", "3,4"},
               {R"("shape", "of": "X", "at": "channels")", "3"},
               {R"("shape", "of": "X", "at": "height")", "8"},
               {R"("shape", "of": "W", "at": "output_channels")", "16"},
               {R"("shape", "of": "B", "at": "height")", ""}});
  EXPECT_EQ(conv(R"({"auto_pad": "SAME_LOWER", "strides": [2, 2]})").Read(R"("window_padding")"), "3,1");
  OneNode("ConvTranspose", {"x:float32[1,3,8]", "w:float32[3,16,5]"}, "y:float32", R"({"output_shape": [9]})", "onnx")
      .Expect({{R"("window_size", "at": "width")", "5"},
               {R"("window_padding")", "unknown"},
               {R"("shape", "of": "W", "at": "output_channels")", "16"}});
  OneNode("Relu", {"x:float32[1,3,8,9]"}, "y:float32", "{}", "onnx")
      .Expect({{R"("strides")", "unknown"}, {R"("shape", "of": "X", "at": "height")", "unknown"}});
}

TEST(Facts, OfTensorflowWindows) {
  OneNode("Conv2D", {"x:float32[1,3,8,9]", "w:float32[5,2,3,16]"}, "y:float32",
          R"({"data_format": "NCHW", "strides": [1, 1, 2, 3], "padding": "EXPLICIT",
              "explicit_paddings": [0, 0, 0, 0, 1, 2, 0, 4]})",
          "tensorflow")
      .Expect({{R"("window_size")", "5,2"},
               {R"("strides")", "2,3"},
               {R"("dilations")", "1,1"},
               {R"("window_padding")", "3,4"},
               {R"("shape", "of": "input", "at": "channels")", "3"}});
}

TEST(Facts, OfSlices) {
  const auto slice = [](string_view input, string_view masks) {
    return OneNode("STRIDED_SLICE", {std::string(input)}, "y:int8", masks, "tflite",
                   {{"b:int32[3]", {-1, 2, 0}}, {"e:int32[3]", {6, -1, 99}}, {"s:int32[3]", {2, 1, 3}}});
  };
  slice("x:int8[4,4,4]", R"({"end_mask": 4})")
      .Expect({{R"("slice_bounds", "name": "begin")", "3,2,0"},
               {R"("slice_bounds", "name": "end")", "6,3,4"},
               {R"("axes", "of": "begin", "with": "input")", "0,2"},
               {R"("axes", "of": "begin", "with": "input", "sort": false)", "2,2,0"},
               {R"("inferred_shape", "of": "output")", "1,1,2"}});
  EXPECT_EQ(slice("x:int8[4,4,4,4,4]", R"({"ellipsis_mask": 2})").Read(R"("strides")"), "2,1,1,1,3");
  slice("x:int8[4,4,4]", R"({"new_axis_mask": 1})")
      .Expect({{R"("strides")", "1,3,1"},
               {R"("strides", "ignoring": "new_axis_mask")", "2,1,3"},
               {R"("inferred_shape", "of": "output")", "1,1,2,4"},
               {R"("inferred_shape", "of": "output", "ignoring": "new_axis_mask")", "1,1,2"}});
  OneNode("Slice", {"x:int8[4,5,6]"}, "y:int8", "{}", "onnx",
          {{"b:int64[1]", {-2}}, {"e:int64[1]", {9}}, {"a:int64[1]", {-2}}, {"s:int64[1]", {3}}})
      .Expect({{R"("strides")", "1,3,1"}, {R"("slice_bounds", "name": "begin")", "0,3,0"}});
}

TEST(Facts, InferAShapeWhateverIsStored) {
  OneNode("BATCH_MATMUL", {"a:int8[7,3,2]", "b:int8[3,5]"}, "y:int8[9]", R"({"adj_x": true})")
      .Expect({{R"("inferred_shape", "of": "output")", "7,2,5"}, {R"("inferred_shape", "of": "x")", "unknown"}});
}

TEST(Facts, SumWeightsByOutputChannelFromTheirZeroPoints) {
  for (const auto& [op, sums] : {std::pair("CONV_2D", "131,4"), std::pair("DEPTHWISE_CONV_2D", "133,4")}) {
    Sketch sketch("tflite");
    sketch.Constant("w:int8[2,1,1,2]", {-128, 3, 5, 7});
    sketch.Quantize("w", {0.5, 0.25}, {1, 4});
    sketch.Node(op, {"x:int8", "w"}, {"y:int8"});
    Probe(sketch.Finish()).Expect({{R"("channel_sums", "of": "inputs")", absl::StrCat("unknown,", sums)}});
  }
}

TEST(Facts, ReadOfALargeConstantOnlyWhatIsAskedFor) {
  std::vector<double> elements(3 * 9001, 2);
  elements[1] = 5;
  elements.back() = -9;
  OneNode("FULLY_CONNECTED", {"x:int64[1]"}, "y:int64", "{}", "tflite", {{"w:int64[3,9001]", elements}})
      .Expect({{R"("channel_sums", "of": "weights")", "18005,18002,18009"},
               {R"("values", "of": "weights")", "unknown"},
               {R"("values", "of": "weights", "reduce": "min")", "-9"},
               {R"("values", "of": "weights", "reduce": "max")", "5"},
               {R"("values", "of": "weights", "reduce": "sum")", "unknown"},
               {R"("values", "of": "weights", "at": 1)", "5"},
               {R"("values", "of": "weights", "at": -1)", "unknown"}});
}

TEST(Facts, LocateOnlyConstantsOfTheFile) {
  Sketch sketch("tflite");
  ModelBuilder& builder = sketch.builder();
  const ValueId stored = sketch.Value("p:int64[1]");
  builder[stored].constant = builder.AddConstant({.bytes = {20, 8}, .type = builder[stored].type, .is_appended = true});
  sketch.Constant("copied:int64[1]");
  sketch.Node("ADD", {"p", "copied"}, {"y:int64[1]"});
  Probe(sketch.Finish({"y"}))
      .Expect({{R"("file_offset", "of": "inputs")", "20"},
               {R"("storage", "of": ["inputs", "outputs"])", "appended,embedded"}});
}

TEST(Facts, MatchKernels) {
  const auto on = [](const std::string& table, Probe probe) {
    probe.profile.kernels = std::make_shared<KernelTable>(std::vector{table});
    return probe;
  };
  const auto elu = [&](string_view type) {
    return on("onnxruntime-cpu@1.32.jsonl", OneNode("Elu", {absl::StrCat("x:", type)}, "y:", "{}", "onnx"));
  };
  constexpr string_view kTest = R"("has_kernel", "is": true)";
  elu("float32").Expect({{R"("has_kernel")", "true"}, {R"("kernel_opsets")", "6,999"}});
  EXPECT_EQ(elu("").Require(kTest), Truth::kUnknown);
  EXPECT_EQ(elu("float64").Seen(kTest), R"("X" is float64, and the kernels take float32)");
  EXPECT_EQ(elu("int8").Seen(kTest), R"("X" is int8, and the kernels take float32)");
  const Probe newer = OneNode("com.microsoft::RotaryEmbedding", {"x:float32", "p:int64", "c:float32", "s:float32"},
                              "y:", R"({"is_packed_batching": 1})", "onnx");
  EXPECT_EQ(on("onnxruntime-cpu@1.18.jsonl", newer).Seen(kTest),
            "this release does not know the attribute is_packed_batching");
}

}  // namespace
}  // namespace oplens::test
