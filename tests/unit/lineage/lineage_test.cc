#include "core/lineage/lineage.h"

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "tests/support/onnx_file.h"
#include "tests/support/recipe.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

using Names = Recipe::Names;
using testing::ElementsAre;

// For each node, its sources' names.
std::vector<std::string> Trace(const Model& source, const Model& made) {
  const Lineage lineage = Must(Lineage::Trace(source, made));
  std::vector<std::string> rows;
  for (const NodeId node : made.nodes()) {
    rows.push_back(absl::StrJoin(lineage.SourcesOf(node), " ", [&](std::string* out, const Lineage::Link& link) {
      absl::StrAppend(out, source[source[link.source].name]);
    }));
  }
  return rows;
}

std::vector<double> Ramp(int count, double first) {
  std::vector<double> elements(count);
  for (double& element : elements) element = first++;
  return elements;
}

// Does what converters do, and keeps the truth: for each layer's id, the ids that it came from.
class Converter {
 public:
  explicit Converter(Recipe& recipe) : recipe_(recipe) {
    for (const Recipe::Layer& layer : recipe.layers) truth[layer.id] = {layer.id};
  }

  void Rewrite(std::mt19937& random) {
    for (size_t at = 0; at + 1 < recipe_.layers.size(); ++at) {
      const std::string op = recipe_.layers[at].op;
      if (random() % 4 == 0) continue;
      if (op == "CONV_2D" && Fuse(at, "MUL")) recipe_.layers[at].weights += 1;
      if ((op == "CONV_2D" || op == "ADD") && Fuse(at, "RELU"))
        recipe_.layers[at].options = R"({"fused_activation_function": "RELU"})";
      if (op == "SOFTMAX") at = Decompose(at);
      if (op == "TANH") recipe_.InsertAfter(at++, "CAST");
    }
  }

  std::map<int, std::set<int>> truth;

 private:
  bool Fuse(size_t at, string_view follower) {
    const int id = recipe_.layers[at].id;
    if (at + 2 >= recipe_.layers.size()) return false;
    const Recipe::Layer& next = recipe_.layers[at + 1];
    if (next.op != follower || next.inputs[0] != id || recipe_.CountConsumers(id) != 1) return false;
    truth[id].insert(next.id);
    recipe_.Remove(at + 1);
    return true;
  }

  size_t Decompose(size_t at) {
    recipe_.layers[at].op = "EXP";
    truth[recipe_.InsertAfter(at, "L2_NORMALIZATION")] = {recipe_.layers[at].id};
    return at + 1;
  }

  Recipe& recipe_;
};

class RandomConversions : public testing::TestWithParam<Names> {};

// Where two rewrites meet, and no name survives, some links are ambiguous. They may be missing, but not wrong.
TEST_P(RandomConversions, AreRecovered) {
  int truths = 0, found = 0;
  std::vector<std::string> wrong;
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Recipe recipe = Recipe::Random(random, 60);
    const Recipe::Built source = recipe.Build(GetParam() == Names::kCounted ? Names::kCounted : Names::kStable);

    Converter converter(recipe);
    converter.Rewrite(random);
    const Recipe::Built made = recipe.Build(GetParam(), seed % 2 ? &random : nullptr);
    const Lineage lineage = Must(Lineage::Trace(*source.model, *made.model));
    ASSERT_EQ(lineage.mismatch(), "") << "seed " << seed;
    for (const NodeId node : made.model->nodes()) {
      const std::set<int>& truth = converter.truth[made.ids[Index(node)]];
      truths += std::ssize(truth);

      for (const Lineage::Link& link : lineage.SourcesOf(node)) {
        const bool is_true = truth.contains(source.ids[Index(link.source)]);
        found += is_true;
        if (!is_true)
          wrong.push_back(
              absl::StrCat(made.ids[Index(node)], " from ", source.ids[Index(link.source)], " in ", recipe.Text()));
      }
    }
  }
  EXPECT_GE(found, truths * 0.98);
  // A counter can shift a name onto a like op next door, where it fits.
  EXPECT_THAT(wrong, testing::SizeIs(testing::Le(GetParam() == Names::kCounted ? truths / 1000 : 0)));
}

TEST_P(RandomConversions, OfOtherModelsGiveNoLinks) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto source = Recipe::Random(random, 30).Build(GetParam()).model;
    const auto made = Recipe::Random(random, 30).Build(GetParam()).model;
    EXPECT_EQ(Must(Lineage::Trace(*source, *made)).linked_count(), 0) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(AllNames, RandomConversions,
                         testing::Values(Names::kStable, Names::kCounted, Names::kScrambled, Names::kNone));

TEST(Lineage, CrossesLayoutTransposesFromOnnx) {
  Sketch onnx("onnx", 17);
  onnx.Input("x:float32[1,2,4,4]");
  onnx.Constant("w:float32[3,2,1,1]", Ramp(6, 0));
  onnx.Constant("dense:float32[2,48]", Ramp(96, 0));
  onnx.Constant("bias:float32[2]", {5, 6});
  onnx.Node("Conv", {"x", "w"}, {"conv:float32[1,3,4,4]"});
  onnx.Node("Relu", {"conv"}, {"relu:float32[1,3,4,4]"});
  onnx.Node("Flatten", {"relu"}, {"flat:float32[1,48]"});
  onnx.Node("Gemm", {"flat", "dense", "bias"}, {"gemm:float32[1,2]"});

  Sketch circle("circle");
  circle.Input("t0:float32[1,2,4,4]");
  circle.Constant("perm:int32[4]");
  circle.Constant("pads:int32[4,2]");
  circle.Constant("filter:float32[3,1,1,2]", Ramp(6, 0));
  circle.Constant("weights:float32[2,48]", Ramp(96, 0));
  circle.Constant("shift:float32[2]", {5, 6});
  circle.Node("TRANSPOSE", {"t0", "perm"}, {"t1:float32[1,4,4,2]"});
  circle.Node("PAD", {"t1", "pads"}, {"t2:float32[1,4,4,2]"});
  circle.Node("CONV_2D", {"t2", "filter", ""}, {"t3:float32[1,4,4,3]"}, R"({"fused_activation_function": "RELU"})");
  circle.Node("TRANSPOSE", {"t3", "perm"}, {"t4:float32[1,3,4,4]"});
  circle.Node("RESHAPE", {"t4"}, {"t5:float32[1,48]"});
  circle.Node("FULLY_CONNECTED", {"t5", "weights", ""}, {"t6:float32[1,2]"});
  circle.Node("ADD", {"t6", "shift"}, {"t7:float32[1,2]"});
  EXPECT_THAT(Trace(*onnx.Finish({"gemm"}), *circle.Finish({"t7"})),
              ElementsAre("", "conv", "conv relu", "", "flat", "gemm", "gemm"));
}

TEST(Lineage, FoldsANodeIntoEachOfItsConsumers) {
  const auto build = [](bool is_padded) {
    Sketch sketch("onnx", 17);
    sketch.Input("x:float32[1,1,4,4]");
    sketch.Constant("pads:int64[8]");
    if (is_padded) sketch.Node("Pad", {"x", "pads"}, {"pad"});
    for (const std::string name : {"a", "b"}) {
      sketch.Constant(name + "w:float32[1,1,3,3]", Ramp(9, name[0]));
      sketch.Node("Conv", {is_padded ? "pad" : "x", name + "w"}, {name}, is_padded ? "{}" : R"({"pads": [1,1,1,1]})");
    }
    return sketch.Finish({"a", "b"});
  };
  EXPECT_THAT(Trace(*build(true), *build(false)), ElementsAre("pad a", "pad b"));
}

TEST(Lineage, LeavesTwinsThatNothingTellsApartUnmatched) {
  const auto build = [](const std::string& prefix) {
    Sketch sketch("tflite");
    sketch.Input("x:float32[1,4]");
    sketch.Constant("w:float32[4,4]", Ramp(16, 0));
    sketch.Node("FULLY_CONNECTED", {"x", "w"}, {"dense"});
    for (const char* twin : {"a", "b"}) sketch.Node("TANH", {"dense"}, {prefix + twin});
    return sketch.Finish({"dense"});
  };
  EXPECT_THAT(Trace(*build("old"), *build("new")), ElementsAre("dense", "", ""));
}

TEST(Lineage, SeesANameBehindAKnownPrefixAndASuffix) {
  const auto build = [](const std::string& first, const std::string& second) {
    Sketch sketch("onnx", 17);
    sketch.Input("x:float32[4]");
    for (const std::string& name : {first, second}) sketch.Node("Tanh", {"x"}, {name});
    return sketch.Finish();
  };
  EXPECT_THAT(Trace(*build("a", "b"), *build("InsertedPrecisionFreeCast_b_nchwc", "a_quant")), ElementsAre("b", "a"));
}

TEST(Lineage, IgnoresNamesThatEveryKerasModelHas) {
  const auto build = [](int channels) {
    Sketch sketch("tflite");
    sketch.Input("input:float32[1,8,8,3]");
    sketch.Constant(absl::StrCat("w:float32[", channels, ",1,1,3]"));
    sketch.Node("CONV_2D", {"input", "w"}, {"conv2d"});
    sketch.Node("SOFTMAX", {"conv2d"}, {"softmax"});
    return sketch.Finish({"softmax"});
  };
  EXPECT_EQ(Must(Lineage::Trace(*build(8), *build(16))).mismatch(), "their layers differ in size");
}

TEST(Lineage, IgnoresStrangersInAFusedName) {
  Sketch source("tensorflow"), made("tflite");
  for (Sketch* sketch : {&source, &made}) {
    sketch->Input("x");
    sketch->Constant("w:float32[1,1,4,4]");
  }
  source.Node("Conv2D", {"x", "w"}, {"a/conv"});
  source.Node("Relu", {"a/conv"}, {"a/relu"});
  source.Node("Conv2D", {"a/relu", "w"}, {"b/conv"});
  source.Node("Relu", {"b/conv"}, {"b/relu"});
  made.Node("CONV_2D", {"x", "w"}, {"a/relu;b/conv;a/conv"});
  made.Node("CONV_2D", {"a/relu;b/conv;a/conv", "w"}, {"b/relu;a/conv;b/conv1"});
  EXPECT_THAT(Trace(*source.Finish({"b/relu"}), *made.Finish({"b/relu;a/conv;b/conv1"})),
              ElementsAre("a/conv a/relu", "b/conv b/relu"));
}

// One function is called twice, so its names are ambiguous, and its variable is an argument.
TEST(Lineage, LooksInsideTheFunctionsOfASavedModel) {
  const auto source = Must(OpenBytes(R"(saved_model_schema_version: 1 meta_graphs {
    graph_def {
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "w" op: "VarHandleOp" }
      node { name: "call" op: "serve" input: ["x", "w"] }
      library {
        function {
          signature { name: "serve" input_arg { name: "x" type: DT_FLOAT } input_arg { name: "w" type: DT_RESOURCE }
                      output_arg { name: "y" type: DT_FLOAT } }
          node_def { name: "first" op: "dense" input: ["x", "w"] }
          node_def { name: "tanh" op: "Tanh" input: "first:y:0" }
          node_def { name: "second" op: "dense" input: ["tanh:y:0", "w"] }
          ret { key: "y" value: "second:y:0" }
        }
        function {
          signature { name: "dense" input_arg { name: "x" type: DT_FLOAT } input_arg { name: "w" type: DT_RESOURCE }
                      output_arg { name: "y" type: DT_FLOAT } }
          node_def { name: "read" op: "ReadVariableOp" input: "w" }
          node_def { name: "MatMul" op: "MatMul" input: ["x", "read:value:0"] }
          node_def { name: "Relu" op: "Relu" input: "MatMul:product:0" }
          ret { key: "y" value: "Relu:activations:0" }
        }
      }
    }
    signature_def { key: "serving_default" value { inputs { key: "x" value { name: "x:0" } }
                                                   outputs { key: "y" value { name: "call:0" } } } } })"));
  Sketch made("tflite");
  made.Input("in:float32[1,4]");
  made.Constant("w:float32[4,4]");
  made.Node("FULLY_CONNECTED", {"in", "w"}, {"MatMul;Relu"});
  made.Node("TANH", {"MatMul;Relu"}, {"tanh"});
  made.Node("FULLY_CONNECTED", {"tanh", "w"}, {"out"});
  EXPECT_THAT(Trace(*source, *made.Finish({"out"})), ElementsAre("MatMul Relu", "tanh", "MatMul Relu"));
}

TEST(Lineage, SurvivesFunctionsThatCallEachOtherWithoutEnd) {
  using namespace onnx_file;
  std::string functions = Opset("f", 1);
  for (int i = 0; i < 30; ++i) {
    const std::string next = absl::StrCat("f::f", (i + 1) % 30);
    functions += Function(absl::StrCat("f::f", i), {"a"}, {"c"},
                          onnx_file::Node(next, {"a"}, {"b"}) + onnx_file::Node(next, {"b"}, {"c"}));
  }
  const auto model = Must(OpenBytes(
      onnx_file::Model(Input("x:float32[1]") + onnx_file::Node("f::f0", {"x"}, {"y"}) + Output("y"), 21, functions)));
  EXPECT_TRUE(Lineage::Trace(*model, *model).ok());
}

TEST(Lineage, TellsRemovedFromFoldedAndUnknown) {
  Sketch source("onnx", 17), made("onnx", 17);
  for (Sketch* sketch : {&source, &made}) {
    sketch->Input("x:float32[4,4]");
    sketch->Constant("w:float32[4,4]", Ramp(16, 0));
  }
  const NodeId folded = source.Node("Transpose", {"w"}, {"wt:float32[4,4]"});
  const NodeId kept = source.Node("MatMul", {"x", "wt"}, {"a"});
  const NodeId removed = source.Node("Dropout", {"a"}, {"b"});
  source.Node("Tanh", {"b"}, {"c"});
  source.Node("Abs", {"c"}, {"d"});
  const NodeId unknown = source.Node("Sin", {"d"}, {"e"});
  source.Node("Cos", {"e"}, {"f"});
  made.Node("MatMul", {"x", "w"}, {"a"});
  made.Node("Tanh", {"a"}, {"c"});
  made.Node("Abs", {"c"}, {"d"});
  made.Node("Exp", {"d"}, {"p"});
  made.Node("Log", {"p"}, {"q"});
  const Lineage lineage = Must(Lineage::Trace(*source.Finish({"f"}), *made.Finish({"q"})));
  EXPECT_EQ(lineage.FateOf(folded), Fate::kFolded);
  EXPECT_EQ(lineage.FateOf(kept), Fate::kKept);
  EXPECT_EQ(lineage.FateOf(removed), Fate::kRemoved);
  EXPECT_EQ(lineage.FateOf(unknown), Fate::kUnknown);
}

}  // namespace
}  // namespace oplens::test
