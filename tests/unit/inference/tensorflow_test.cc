#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "core/inference/infer_types.h"
#include "core/ir/ir_text.h"
#include "tests/support/programs.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

std::string Result(string_view op, const std::vector<std::string>& inputs, string_view attributes) {
  Sketch sketch("tensorflow");
  sketch.Node(op, inputs, {"y"}, attributes);
  EXPECT_EQ(InferTypes(sketch.builder(), {}), absl::OkStatus());
  const ValueId result = sketch.Value("y");
  return TypeText(sketch.builder().model(), sketch.builder()[result].type);
}

TEST(TensorflowRules, CountWindowsInEitherLayout) {
  EXPECT_EQ(Result("Conv2D", {"x:[?,9,7,4]", "w:[3,2,4,8]"}, R"({"strides": [1,2,1,1], "padding": "SAME"})"),
            "[?,5,7,8]");
  EXPECT_EQ(Result("Conv2D", {"x:[2,4,9,7]", "w:[3,2,4,8]"},
                   R"({"strides": [1,1,1,1], "dilations": [1,1,2,1], "padding": "VALID", "data_format": "NCHW"})"),
            "[2,8,5,6]");
  EXPECT_EQ(Result("DepthwiseConv2dNative", {"x:[1,9,7,4]", "w:[3,3,4,2]"},
                   R"({"strides": [1,1,1,1], "padding": "EXPLICIT", "explicit_paddings": [0,0,1,2,0,0,0,0]})"),
            "[1,10,5,8]");
  EXPECT_EQ(Result("MaxPool", {"x:[1,9,7,4]"}, R"({"ksize": [1,2,2,1], "strides": [1,2,2,1], "padding": "VALID"})"),
            "[1,4,3,4]");
}

// A dense layer as TensorFlow 2 exports it, with a function that only trains.
constexpr const char* kCalledLayer = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: -1 } dim { size: 4 } } } } }
  node { name: "kernel" op: "VarHandleOp" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: 4 } dim { size: 3 } } } } }
  node { name: "call" op: "StatefulPartitionedCall" input: "x" input: "kernel"
         attr { key: "Tin" value { list { type: DT_FLOAT type: DT_RESOURCE } } }
         attr { key: "Tout" value { list { type: DT_FLOAT } } } attr { key: "f" value { func { name: "serve" } } } }
  versions { producer: 1000 }
  library {
    function {
      signature { name: "serve" input_arg { name: "a" type: DT_FLOAT } input_arg { name: "v" type: DT_RESOURCE }
                  output_arg { name: "y" type: DT_FLOAT } }
      node_def { name: "dense/Cast/Read" op: "ReadVariableOp" input: "v" attr { key: "dtype" value { type: DT_FLOAT } } }
      node_def { name: "dense/MatMul" op: "MatMul" input: "a" input: "dense/Cast/Read:value:0"
                 attr { key: "T" value { type: DT_FLOAT } } }
      ret { key: "y" value: "dense/MatMul:product:0" }
    }
    function {
      signature { name: "train" input_arg { name: "a" type: DT_FLOAT } input_arg { name: "v" type: DT_RESOURCE }
                  output_arg { name: "y" type: DT_FLOAT } }
      node_def { name: "inner" op: "serve" input: "a" input: "v" }
      ret { key: "y" value: "inner:y:0" }
    }
  })";

TEST(TensorflowRules, CarryShapesThroughCallsAndVariables) {
  const Scratch scratch;
  const std::string path = scratch.Write("net.pbtxt", kCalledLayer);
  const nlohmann::json nodes = OplensJson({"nodes", path})["nodes"];
  EXPECT_EQ(nodes[1]["outputs"][0]["type"], "resource[]");
  EXPECT_EQ(nodes[2]["outputs"][0]["type"], "float32[?,3]");
  const nlohmann::json cost = OplensJson({"info", path})["cost"];
  EXPECT_EQ(cost["macs"], "12");
  EXPECT_EQ(cost["assumedShapes"], "x=1,4");
  const nlohmann::json layer = OplensJson({"layers", path, "--input-shape", "x=5,4"})["layers"][0];
  EXPECT_EQ(layer["name"], "dense");
  EXPECT_EQ(layer["macs"], "60");
  EXPECT_EQ(layer["parameters"], "12");
}

}  // namespace
}  // namespace oplens::test
