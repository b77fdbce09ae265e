#include <absl/strings/str_split.h>

#include "core/inference/infer_types.h"
#include "core/inference/stored_shapes.h"
#include "tests/support/onnx_file.h"
#include "tests/support/sketch.h"
#include "tests/unit/validation/faults_of.h"

namespace oplens::test::onnx_file {
namespace {

using testing::ElementsAre;

// An operand is a shape such as "2,n" for a float32 input, a whole type, or "=1,2" for a constant list.
std::vector<std::string> Of(string_view op, const Names& operands, string_view attributes = "",
                            const Names& outputs = {"y"}) {
  std::string graph;
  Names inputs;
  for (const std::string& operand : operands) {
    inputs.push_back(absl::StrCat("x", inputs.size()));
    if (operand.starts_with('=')) {
      std::vector<double> items;
      for (const string_view item : absl::StrSplit(operand.substr(1), ','))
        items.push_back(std::stod(std::string(item)));
      graph += Initializer(absl::StrCat(inputs.back(), ":int64[", items.size(), "]"), items);
    } else {
      graph += Input(inputs.back() + (operand.ends_with(']') ? ":" + operand : ":float32[" + operand + "]"));
    }
  }
  return FaultsOf(Model(graph + Node(op, inputs, outputs, attributes)));
}

const auto kRank = Only("operand-rank");
const auto kShapes = Only("operand-shapes");
const auto kParameter = Only("parameter-value");

TEST(Misfits, NoNumberForAnOpenSizeServesAllNodes) {
  const std::string product = Input("x:float32[n]") + Initializer("w:float32[8,2]") + Node("MatMul", {"x", "w"}, {"p"});
  const auto adding = [&](string_view size) {
    return product + Initializer(absl::StrCat("b:float32[", size, "]")) + Node("Add", {"x", "b"}, {"y"});
  };
  EXPECT_THAT(FaultsOf(Model(adding("8"))), Sound());
  EXPECT_THAT(
      FaultsOf(Model(adding("3"))),
      Only(
          R"(operand-shapes at 0:1: "x" is float32[n], and the node needs the size [n] to be 1 or 3, but others need [n] to be 8)"));
  // Two axes of one name may be fed different sizes.
  EXPECT_THAT(FaultsOf(Model(Input("other:float32[n]") + adding("3"))), Sound());
  const auto reshaping = [&](double columns) {
    return product + Initializer("s:int64[2]", {2, columns}) + Node("Reshape", {"x", "s"}, {"y"});
  };
  EXPECT_THAT(FaultsOf(Model(reshaping(4))), Sound());
  EXPECT_THAT(FaultsOf(Model(reshaping(5))), Only("operand-shapes at 0:1"));
  const std::string doubled = Input("x:float32[n]") + Node("Concat", {"x", "x"}, {"d"}, Int("axis", 0));
  EXPECT_THAT(FaultsOf(Model(doubled + Initializer("w:float32[7,2]") + Node("MatMul", {"d", "w"}, {"y"}))),
              Only("operand-shapes at 0:1"));
}

TEST(Misfits, BroadcastsAndProducts) {
  EXPECT_THAT(Of("Add", {"n,3", "4"}),
              Only("operand-shapes at 0:0: the shapes [n,3] and [4] do not broadcast: 3 meets 4"));
  EXPECT_THAT(Of("Add", {"n,1", "3,4"}), Sound());
  EXPECT_THAT(Of("Expand", {"3", "=2,4"}), kShapes);
  EXPECT_THAT(Of("PRelu", {"1,3,4,4", "3"}), kShapes);
  EXPECT_THAT(Of("MatMul", {"2,3", "4,5"}), kShapes);
  EXPECT_THAT(Of("MatMul", {"2,k", "4,5"}), Sound());
  EXPECT_THAT(Of("MatMul", {"2,2,3", "3,3,5"}), kShapes);
  EXPECT_THAT(Of("MatMul", {"", "3"}), kRank);
  EXPECT_THAT(Of("Gemm", {"2,3", "5,3", "5"}, Int("transB", 1)), Sound());
  EXPECT_THAT(Of("Gemm", {"2,3", "5,3", "4"}, Int("transB", 1)), kShapes);
  EXPECT_THAT(Of("Gemm", {"1,2,3", "3,5"}), kRank);
  EXPECT_THAT(Of("Einsum", {"2,3", "4,5"}, Text("equation", "ij,jk")), kShapes);
  EXPECT_THAT(Of("Einsum", {"2,3", "1,5"}, Text("equation", "ij,jk")), Sound());
  EXPECT_THAT(Of("Einsum", {"3,1"}, Text("equation", "ii->i")), kShapes);
}

TEST(Misfits, ProductsWithTheirBatchesInTheMiddle) {
  const auto faults = [](const std::string& a, const std::string& b) {
    return FaultsOf(Model(Input("a:float32" + a) + Input("b:float32" + b) +
                              Node("com.microsoft::FusedMatMul", {"a", "b"}, {"y"}, Int("transBatchA", 1)) +
                              Output("y:float32[2,3,5]"),
                          21, Opset("com.microsoft", 1)));
  };
  EXPECT_THAT(faults("[3,2,4]", "[2,4,5]"), Sound());
  EXPECT_THAT(faults("[2,3,4]", "[2,4,5]"), testing::Contains(testing::StartsWith("operand-shapes")));
  EXPECT_THAT(faults("[3,2,4]", "[4,5]"), kRank);
}

TEST(Misfits, ScalarsHaveNoAxes) {
  EXPECT_THAT(Of("Flatten", {""}, Int("axis", 0)), Sound());
  EXPECT_THAT(Of("Flatten", {""}), kParameter);
  EXPECT_THAT(Of("QuantizeLinear", {"", "3"}), kRank);
}

TEST(Misfits, ASqueezeMayNameAnAxisTwice) {
  EXPECT_THAT(FaultsOf(Model(Input("x:float32[2,1,1,3]") + Initializer("axes:int64[2]", {1, 1}) +
                             Node("Squeeze", {"x", "axes"}, {"y"}) + Output("y:float32[2,1,3]"))),
              Sound());
}

TEST(Misfits, AReshapeSeesTheFactorsOfASize) {
  const auto faults = [](double width) {  // Of [3*n,4], as [n,width].
    return FaultsOf(Model(Input("x:float32[n,3,4]") + Node("Flatten", {"x"}, {"flat"}, Int("axis", 2)) +
                          Node("Shape", {"x"}, {"n"}, Int("end", 1)) + Initializer("width:int64[1]", {width}) +
                          Node("Concat", {"n", "width"}, {"shape"}, Int("axis", 0)) +
                          Node("Reshape", {"flat", "shape"}, {"y"})));
  };
  EXPECT_THAT(faults(12), Sound());
  EXPECT_THAT(faults(6), kShapes);
}

TEST(Misfits, AReshapeThatDoesNotFitIsOneFault) {
  const auto faults = [](double width) {  // Of [2,6], as [n,width].
    return FaultsOf(Model(Input("x:float32[2,6]") + Input("n:int64[1]") + Initializer("width:int64[1]", {width}) +
                          Node("Concat", {"n", "width"}, {"shape"}, Int("axis", 0)) +
                          Node("Reshape", {"x", "shape"}, {"rows"}) + Initializer("b:float32[4]") +
                          Node("Add", {"rows", "b"}, {"y"})));
  };
  EXPECT_THAT(faults(4), Sound());
  EXPECT_THAT(faults(5), Only("operand-shapes at 0:1"));
}

TEST(Misfits, AParameterThatIsTooLongToReadHasALength) {
  EXPECT_THAT(Of("Pad", {"2,3", "int64[2000]"}), Only("parameter-value at 0:0: pads has 2000 items and needs 4"));
  EXPECT_THAT(Of("Resize", {"2,3", "0", "2000"}), Only("parameter-value at 0:0: scales has 2000 items and needs 2"));
  EXPECT_THAT(Of("Resize", {"2,3", "0", "n"}), Sound());
  EXPECT_THAT(Of("Slice", {"2,3", "=0", "int64[2000]"}), kParameter);
}

TEST(Misfits, LimitsChoicesAndResults) {
  EXPECT_THAT(Of("Gemm", {"1,3", "3,5", "2,5"}), kShapes);
  EXPECT_THAT(Of("ReverseSequence", {"4,2", "=4,1"}), Sound());
  EXPECT_THAT(Of("ReverseSequence", {"4,2", "=5,1"}),
              Only("operand-shapes at 0:0: sequence_lens is [5,1], where 5 should be at most 4"));
  EXPECT_THAT(Of("DFT", {"1,8,2"}), Sound());
  EXPECT_THAT(Of("DFT", {"1,8,3"}),
              Only("operand-shapes at 0:0: input \"x0\" is float32[1,8,3], where 3 should be 1 or 2"));
  EXPECT_THAT(Of("DeformConv", {"1,1,3,3", "1,1,2,2", "1,8,2,2"}), Sound());
  EXPECT_THAT(Of("DeformConv", {"1,1,3,3", "1,1,2,2", "1,8,3,2"}), kShapes);
  EXPECT_THAT(Of("Col2Im", {"1,4,9", "=4,4", "=2,2"}), Sound());
  EXPECT_THAT(Of("Col2Im", {"1,4,8", "=4,4", "=2,2"}), kShapes);
  EXPECT_THAT(Of("Split", {"4", "=2,2"}, Int("num_outputs", 2), {"y", "z"}), kParameter);
  EXPECT_THAT(Of("QuantizeLinear", {"2,8", "2,2"}, Int("block_size", 4)), Sound());
  EXPECT_THAT(Of("QuantizeLinear", {"2,8", "2,4"}, Int("block_size", 4)), kShapes);
  EXPECT_THAT(Of("QuantizeLinear", {"2,8", "8"}, Int("axis", 2)), kParameter);
}

TEST(Misfits, Reshapes) {
  for (const char* shape : {"=3,4", "=-1,6", "=0,3,2"}) EXPECT_THAT(Of("Reshape", {"2,6", shape}), Sound());
  for (const char* shape : {"=5,2", "=-1,5", "=0,5"}) EXPECT_THAT(Of("Reshape", {"2,6", shape}), kShapes);
  for (const char* shape : {"=-1,-1", "=-2,6", "=2,6,0"}) EXPECT_THAT(Of("Reshape", {"2,6", shape}), kParameter);
  // Some batch size makes these fit, and none the last two.
  for (const char* shape : {"=-1,5", "=4,3", "=0,2,3"}) EXPECT_THAT(Of("Reshape", {"n,6", shape}), Sound());
  for (const char* shape : {"=0,5", "=4,4"}) EXPECT_THAT(Of("Reshape", {"n,6", shape}), kShapes);
}

TEST(Misfits, Layouts) {
  EXPECT_THAT(Of("Concat", {"2,3", "2,4"}, Int("axis", 1)), Sound());
  EXPECT_THAT(Of("Concat", {"2,3", "2,4"}, Int("axis", 0)), kShapes);
  EXPECT_THAT(Of("Concat", {"2,3", "0,4"}, Int("axis", 0)), Sound());
  EXPECT_THAT(Of("Concat", {"2,3", "2"}, Int("axis", 0)), kRank);
  EXPECT_THAT(Of("Transpose", {"2,3"}, Ints("perm", {0, 0})), kParameter);
  EXPECT_THAT(Of("Squeeze", {"2,3", "=0"}), kShapes);
  EXPECT_THAT(Of("Squeeze", {"n,3", "=0"}), Sound());
  EXPECT_THAT(Of("Split", {"5", "=2,2"}, "", {"a", "b"}), kShapes);
  EXPECT_THAT(Of("Split", {"5", "=2,2,1"}, "", {"a", "b"}), kParameter);
  EXPECT_THAT(Of("Split", {"5"}, Int("num_outputs", 2), {"a", "b"}), Sound());
}

TEST(Misfits, Parameters) {
  EXPECT_THAT(Of("Softmax", {"2,3"}, Int("axis", -2)), Sound());
  EXPECT_THAT(Of("Softmax", {"2,3"}, Int("axis", 2)), kParameter);
  EXPECT_THAT(Of("Flatten", {"2,3"}, Int("axis", 2)), Sound());
  EXPECT_THAT(Of("Flatten", {"2,3"}, Int("axis", 3)), kParameter);
  EXPECT_THAT(Of("ReduceSum", {"2,3", "=2"}), kParameter);
  EXPECT_THAT(Of("Unsqueeze", {"2,3", "=3"}), kParameter);
  EXPECT_THAT(Of("Pad", {"2,3", "=1,1"}), Only("parameter-value at 0:0: pads has 2 items and needs 4"));
  EXPECT_THAT(Of("Unsqueeze", {"2,3", "=3,-1"}), kParameter);
  EXPECT_THAT(Of("ReduceSum", {"2,3", "=1,-1"}), Sound());
  EXPECT_THAT(Of("Expand", {"1", "=-1"}), kParameter);
  EXPECT_THAT(Of("Resize", {"2,3"}), kParameter);
  EXPECT_THAT(Of("Tile", {"2,3", "=2"}), kParameter);
  EXPECT_THAT(Of("Slice", {"2,3", "=0", "=1", "=0", "=0"}), kParameter);
  EXPECT_THAT(Of("TopK", {"2,3", "=4"}, "", {"a", "b"}), kParameter);
  EXPECT_THAT(Of("ConstantOfShape", {"=2,-1"}), kParameter);
  EXPECT_THAT(Of("Gather", {"2,3", "=1,-2"}), Sound());
  EXPECT_THAT(Of("Gather", {"2,3", "=2"}), Only("index-range"));
}

TEST(Misfits, AnOpenSizeIsAtLeastOneAsAnIndex) {
  const auto faults = [](string_view table) {
    return FaultsOf(Model(Input("x:float32[n]") + Input(std::string(table)) + Node("Shape", {"x"}, {"size"}) +
                          Node("Gather", {"table", "size"}, {"y"})));
  };
  EXPECT_THAT(faults("table:float32[2]"), Sound());
  EXPECT_THAT(faults("table:float32[1]"), Only("index-range at 0:1"));
}

TEST(Misfits, Indices) {
  EXPECT_THAT(Of("GatherElements", {"3", "=2,-3"}), Sound());
  EXPECT_THAT(Of("GatherElements", {"3", "=3"}), Only("index-range"));
  EXPECT_THAT(Of("GatherElements", {"3,3", "=1"}), kRank);
  EXPECT_THAT(Of("ScatterElements", {"3,3", "int64[1,4]", "1,4"}), kShapes);
  EXPECT_THAT(Of("ScatterElements", {"3,3", "int64[1,2]", "2,1"}), kShapes);
  EXPECT_THAT(Of("GatherND", {"2,3", "=1,3"}), Only("index-range"));
  EXPECT_THAT(Of("GatherND", {"2,3", "int64[4,3]"}), kShapes);
  EXPECT_THAT(Of("ScatterND", {"2,3", "int64[4,1]", "4,3"}), Sound());
  EXPECT_THAT(Of("ScatterND", {"2,3", "int64[4,1]", "4,2"}), kShapes);
}

TEST(Misfits, Layers) {
  EXPECT_THAT(Of("LayerNormalization", {"n,4,5", "1,5"}), Sound());
  EXPECT_THAT(Of("LayerNormalization", {"n,1,5", "4,5"}), kShapes);
  EXPECT_THAT(Of("Conv", {"n,4,8,8", "6,2,3,3", "6"}, Int("group", 2)), Sound());
  EXPECT_THAT(Of("Conv", {"n,4,8,8", "6,2,3,3"}), kShapes);
  EXPECT_THAT(Of("Conv", {"n,2,8,8", "6,2,3,3", "5"}), kShapes);
  EXPECT_THAT(Of("Conv", {"n,2,2,8", "6,2,3,3"}), kShapes);
  EXPECT_THAT(Of("Conv", {"n,2,8,8", "6,2,3,3"}, Ints("kernel_shape", {5, 5})), kShapes);
  EXPECT_THAT(Of("Conv", {"n,2,8", "6,2,3,3"}), kRank);
  EXPECT_THAT(Of("Conv", {"n,2,8,8", "6,2,3,3"}, Ints("pads", {1, 1})), kParameter);
  EXPECT_THAT(Of("MaxPool", {"n,2,8"}, Ints("kernel_shape", {2}) + Ints("strides", {0})), kParameter);
  EXPECT_THAT(Of("BatchNormalization", {"n,3,8", "3", "3", "3", "4"}), kShapes);
  EXPECT_THAT(Of("DequantizeLinear", {"int8[4,3]", "3"}), Sound());
  EXPECT_THAT(Of("DequantizeLinear", {"int8[4,3]", "4"}), kShapes);
  EXPECT_THAT(Of("DepthToSpace", {"1,6,2,2"}, Int("blocksize", 2)), kShapes);
  EXPECT_THAT(Of("GRU", {"t,b,5", "1,12,5", "1,12,4"}, Int("hidden_size", 4)), Sound());
  EXPECT_THAT(Of("GRU", {"t,b,5", "1,16,5", "1,12,4"}, Int("hidden_size", 4)), kShapes);
}

TEST(InferValues, KnowsWhatFollowsFromShapes) {
  const auto model = Must(OpenBytes(Model(Input("x:float32[n,3]") + Initializer("one:int64[]", {1}) +
                                          Node("Shape", {"x"}, {"s"}) + Node("Gather", {"s", "one"}, {"width"}))));
  ModelBuilder builder(*model, NeverInterrupt);
  const KnownValues values = InferValues(builder);
  ASSERT_EQ(values.size(), 1);
  EXPECT_THAT(values.at(model->outputs(NodeId{1}).front()).integers, ElementsAre(3));
}

}  // namespace
}  // namespace oplens::test::onnx_file
