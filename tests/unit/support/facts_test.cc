#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/support/facts/test_json.h"
#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

// The readings of a fact, as text, for the first node.
std::string Read(const Trial& trial, string_view measure, uint32_t node = 0) {
  Pacer pacer;
  const Measure parsed = ParseMeasure(nlohmann::json::parse(absl::StrCat("{", measure, "}")), *trial.profile, false);
  const Reading reading = Evaluator(trial.report.SubjectOf(NodeId{node}), pacer).Read(parsed);
  return absl::StrJoin(reading.items, ",", [](std::string* out, const Datum& item) { *out += DatumText(item); });
}

void ExpectFacts(const Trial& trial, std::initializer_list<std::pair<string_view, string_view>> cases) {
  for (const auto& [measure, expected] : cases) {
    EXPECT_EQ(Read(trial, absl::StrCat(R"("fact": )", measure)), expected) << measure;
  }
}

TEST(Facts, OfAQuantizedConvolution) {
  Sketch sketch("circle");
  sketch.Input("x:int8[?,5,8,2]");
  sketch.Constant("w:int8[2,3,1,2]", {7, -1});
  sketch.Node("CONV_2D", {"x", "w", ""}, {"y:int8[1,3,2,2]"}, R"({"stride_h": 2, "stride_w": 4})", 3);
  sketch.Node("RELU", {"y"}, {"z:int8[1,3,2,2]"});
  sketch.Quantize("x", {0.5}, {-3});
  sketch.Quantize("w", {1, 4});
  sketch.Quantize("y", {0.25});
  ExpectFacts(Trial(sketch.Finish({"z"}), TryProfile(R"("options": {"lanes": [4, 8]})")),
              {{R"("op")", "CONV_2D"},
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
               {R"("int32s_after", "of": "filter")", "unknown"},
               {R"("strided_size", "of": "input")", "3,2"},
               {R"("quantization", "of": "inputs")", "per_tensor,per_axis"},
               {R"("scale_count", "of": "inputs")", "1,2"},
               {R"("zero_point_count", "of": "filter")", "2"},
               {R"("quantized_axis", "of": "filter")", "0"},
               {R"("quantized_axis_from_end", "of": "filter")", "4"},
               {R"("block_size", "of": "filter")", ""},
               {R"("scales", "of": "inputs")", "0.5,1,4"},
               {R"("zero_points", "of": "input")", "-3"},
               {R"("scale_ratio", "of": "input", "with": "output")", "2"},
               {R"("product_scale_ratio", "of": "input", "with": "filter")", "2,8"},
               {R"("slope_scale_ratio", "of": "input", "with": "output", "name": "stride_w")", "8"},
               {R"("is_graph_input", "of": "inputs")", "true,false"},
               {R"("is_graph_output", "of": "output")", "false"},
               {R"("producer_op", "of": ["input", "output"])", "empty,CONV_2D"},
               {R"("consumer_ops", "of": "output")", "RELU"},
               {R"("consumer_count", "of": "output")", "1"},
               {R"("graph_index")", "0"},
               {R"("graph_name")", "main"}});
}

TEST(Facts, OfIndices) {
  Sketch sketch("tflite");
  sketch.Constant("begin:int32[3]", {-1, 2, 0});
  sketch.Constant("end:int32[3]", {6, -1, 99});
  sketch.Node("STRIDED_SLICE", {"x:int8[4,4,4]", "begin", "end"}, {"y:int8"}, R"({"end_mask": 4})");
  ExpectFacts(Trial(sketch.Finish(), TryProfile(R"("ops": [])")),
              {{R"("slice_overrun")", "2,-1,0"},
               {R"("axes", "of": "begin", "with": "input")", "0,2"},
               {R"("repeats_axis", "of": ["begin", "end", "output"], "with": "input")", "true,false,unknown"}});
}

TEST(Facts, FoldsChain) {
  Sketch sketch("tflite");
  sketch.Node("SHAPE", {"x:int8[4]"}, {"a:int32[1]"});
  sketch.Constant("c:int32[1]");
  sketch.Node("MUL", {"a", "c"}, {"b:int32[1]"});
  sketch.Node("MUL", {"b", "fed:int32[1]"}, {"d:int32[1]"});
  const Trial trial(sketch.Finish(),
                    TryProfile(R"("folds": [{"name": "f", "ops": ["SHAPE"]}, {"name": "f", "taken": true,
      "ops": ["MUL"], "when": [{"fact": "folds_to_constant", "of": "inputs", "name": "f", "is": true}]}])"));
  EXPECT_EQ(Read(trial, R"("fact": "is_folded", "of": ["inputs", "output"], "name": "f")", 1), "true,false,true");
  EXPECT_EQ(trial.Rules(0), "op-listed");
  EXPECT_EQ(trial.Rules(1), "");
  EXPECT_EQ(trial.Rules(2), "op-listed");
}

TEST(Kernels, MatchByTypeVariable) {
  constexpr string_view kFile[] = {
      R"({"op": "onnx.Relu", "kernels": [{"since": 6, "until": 13, "types": {"T": ["float32", "int8"]}}]})"};
  const KernelTable table(kFile);
  const auto has_kernel = [&](string_view type) {
    Sketch sketch("onnx", 13);
    sketch.Node("Relu", {absl::StrCat("x:", type)}, {"y:"});
    return HasKernel(table.Find("onnx.Relu").front(), *sketch.Finish(), NodeId{0});
  };
  EXPECT_EQ(has_kernel("float32"), true);
  EXPECT_EQ(has_kernel("int8[2]"), true);
  EXPECT_EQ(has_kernel("float64"), false);
  EXPECT_EQ(has_kernel(""), std::nullopt);
}

TEST(Facts, AreAllInTheManualAndNoNameRepeats) {
  std::string manual = ReadFile("docs/custom-backends.md");
  for (const auto& page : std::filesystem::directory_iterator("docs/backends")) {
    if (page.is_regular_file()) manual += ReadFile(page.path());
  }
  const std::vector<string_view> names = FactNames();
  for (const string_view name : names) {
    EXPECT_NE(manual.find(absl::StrCat("`", name, "`")), std::string::npos) << name;
    EXPECT_EQ(std::ranges::count(names, name), 1) << name;
  }
}

}  // namespace
}  // namespace oplens::test
