#include <gmock/gmock.h>

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/readers/format.h"
#include "core/readers/open_model.h"
#include "tests/support/onnx_file.h"
#include "tests/support/scratch.h"

namespace oplens::test::onnx_file {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

constexpr NodeId kFirst{0};
constexpr NodeId kSecond{1};

auto Open(string_view bytes) { return Must(OpenBytes(bytes)); }

const Value& Named(const oplens::Model& model, string_view name) {
  for (const ValueId value : model.values()) {
    if (model[model[value].name] == name) return model[value];
  }
  throw std::runtime_error(absl::StrCat("no value ", name));
}

std::string TextOf(const oplens::Model& model, NodeId node, string_view attribute) {
  const Attribute* found = model.FindAttribute(node, attribute);
  return found ? AttributeText(model, *found) : "(none)";
}

bool Claims(string_view bytes) {
  FileImage image(bytes);
  return kOnnxFormat.recognises(image);
}

TEST(OnnxReader, ReadsWhatTheModelSaysOfItself) {
  const auto model =
      Open(Model(Field(2, "net") + Node("ai.onnx::Relu", {"x"}, {"y"}) + Input("x:float32[n,?,3]"), 17,
                 Field(3, "1.2") + Field(6, "About") + Entry(14, "author", "me") + Opset("ai.onnx", 13)));
  const Metadata& metadata = model->metadata();
  EXPECT_EQ(metadata.producer, "test 1.2");
  EXPECT_EQ(metadata.description, "About");
  EXPECT_EQ(metadata.version, "IR 10");
  EXPECT_EQ(metadata.properties.at(0).text, "me");
  EXPECT_EQ(metadata.opsets.back().domain, "");
  EXPECT_THAT(metadata.warnings, IsEmpty());
  EXPECT_EQ(GraphText(*model, kMainGraph), "net");
  EXPECT_EQ(QualifiedName(*model, model->op(kFirst)), "onnx.Relu");
  EXPECT_EQ(model->op(kFirst).version, 13);
  EXPECT_EQ((*model)[(*model)[kFirst].name], "y");
  EXPECT_EQ(TypeText(*model, Named(*model, "x").type), "float32[n,?,3]");
}

TEST(OnnxReader, TakesTheSchemaAndDefaultsOfTheModelsOpset) {
  const std::string graph = Input("x") + Node("Softmax", {"x"}, {"y"});
  EXPECT_EQ(TextOf(*Open(Model(graph, 12)), kFirst, "axis"), "1");
  EXPECT_EQ(TextOf(*Open(Model(graph, 13)), kFirst, "axis"), "-1");
}

TEST(OnnxReader, KeepsThePositionsOfSkippedOperands) {
  const auto model = Open(Model(Input("x") + Input("max") + Node("Clip", {"x", "", "max"}, {"y"}) +
                                Node("LSTM", {"y", "x", "x"}, {"", "h"})));
  EXPECT_THAT(std::vector(model->inputs(kFirst).begin(), model->inputs(kFirst).end()),
              ElementsAre(testing::Ne(kNoValue), kNoValue, testing::Ne(kNoValue)));
  EXPECT_EQ(model->outputs(kSecond)[0], kNoValue);
  EXPECT_EQ((*model)[(*model)[kSecond].name], "h");
}

TEST(OnnxReader, ConnectsNodesThatAreOutOfOrder) {
  const auto model = Open(Model(Node("Neg", {"a"}, {"b"}) + Node("Relu", {"x"}, {"a"}) + Input("x")));
  EXPECT_EQ((*model)[model->op(kFirst).name], "Neg");
  EXPECT_EQ((*model)[model->inputs(kFirst)[0]].producer, kSecond);
  EXPECT_THAT(model->metadata().warnings, IsEmpty());
}

TEST(OnnxReader, GivesEachDefinitionOfARepeatedNameItsOwnValue) {
  std::string filler;
  for (int i = 0; i < 8; ++i) filler += Node("Neg", {"x"}, {absl::StrCat("n", i)});
  const auto model = Open(Model(Input("x") + Node("Relu", {"x"}, {"a"}) + Node("Relu", {"a"}, {"a"}) + filler +
                                Node("Relu", {"a"}, {"a"}) + Output("a")));
  EXPECT_EQ((*model)[model->inputs(kSecond)[0]].producer, kFirst);
  EXPECT_EQ((*model)[model->inputs(NodeId{10})[0]].producer, kSecond);
  EXPECT_EQ((*model)[(*model)[(*model)[kMainGraph].outputs][0]].producer, NodeId{10});
}

TEST(OnnxReader, MarksEveryNodeThatReadsAnUndefinedValue) {
  const auto model = Open(Model(Node("Relu", {"ghost"}, {"a"}) + Node("Relu", {"ghost"}, {"b"})));
  EXPECT_EQ(model->inputs(kFirst)[0], model->inputs(kSecond)[0]);
  EXPECT_THAT(std::string((*model)[(*model)[kSecond].gap]), HasSubstr("nothing defines"));
}

TEST(OnnxReader, ResolvesNamesThroughEnclosingGraphs) {
  const std::string inner = Node("Add", {"x", "own"}, {"sum"}) + Output("sum");
  const std::string outer = Node("If", {"c"}, {"r"}, Subgraph("then_branch", inner)) + Initializer("own:float32[]");
  const auto model = Open(Model(Input("c") + Initializer("own:float32[2]") +
                                Node("If", {"c"}, {"y"}, Subgraph("then_branch", outer)) + Node("Neg", {"c"}, {"x"})));
  ASSERT_EQ(model->graph_count(), 3);
  const NodeId add = *model->nodes(GraphId{2}).begin();
  EXPECT_EQ((*model)[model->inputs(add)[0]].producer, kSecond);
  EXPECT_EQ((*model)[model->inputs(add)[1]].graph, GraphId{1});  // The nearer of the two.
  EXPECT_EQ((*model)[GraphId{1}].kind, GraphKind::kNested);
  EXPECT_EQ((*model)[GraphId{1}].parent, kFirst);
  EXPECT_EQ(model->topology().captures(kFirst).size(), 2);
}

TEST(OnnxReader, LinksCallsToFunctionsByOverload) {
  const std::string plain = Function("local::F", {"a"}, {"b"}, Node("Softmax", {"a"}, {"b"}, Reference("axis", "dim")),
                                     Field(11, Field(1, "dim") + Field(3, 2) + Field(20, 2)) + Field(9, Field(2, 11)));
  const std::string fast = Function("local::F", {"a"}, {"b"}, Node("Relu", {"a"}, {"b"}), Field(13, "fast"));
  const auto model =
      Open(Model(Input("x") + Node("local::F", {"x"}, {"y"}) + Node("local::F", {"y"}, {"z"}, Field(8, "fast")), 21,
                 Opset("local", 1) + plain + fast));
  EXPECT_EQ(GraphText(*model, model->op(kFirst).body), "F");
  EXPECT_EQ(GraphText(*model, model->op(kSecond).body), "F:fast");
  EXPECT_EQ(model->op(kFirst).gap, kEmptyString);
  EXPECT_EQ(model->op(kFirst).schema->inputs.at(0).name, "a");
  EXPECT_EQ(TextOf(*model, kFirst, "dim"), "2");
  const NodeId softmax = *model->nodes(model->op(kFirst).body).begin();
  EXPECT_EQ(TextOf(*model, softmax, "axis"), "@dim");
  EXPECT_EQ(model->op(softmax).version, 11);
}

TEST(OnnxReader, TreatsEveryFormOfConstantAsOne) {
  const auto model = Open(Model(
      Node("Constant", {}, {"ints"}, Ints("value_ints", {3, -1})) + Node("Constant", {}, {"int"}, Int("value_int", 7)) +
      Node("Constant", {}, {"float"}, Float("value_float", 0.5)) +
      Node("Constant", {}, {"text"}, Text("value_string", "a")) +
      Node("Constant", {}, {"tensor"}, TensorAttribute("value", Tensor(":int32[2]", {4, 5})))));
  EXPECT_THAT(ReadIntegers(*model, Named(*model, "ints").constant), Optional(ElementsAre(3, -1)));
  EXPECT_THAT(ReadIntegers(*model, Named(*model, "tensor").constant), Optional(ElementsAre(4, 5)));
  EXPECT_THAT(ReadNumbers(*model, Named(*model, "float").constant), Optional(ElementsAre(0.5)));
  EXPECT_EQ(TypeText(*model, Named(*model, "int").type), "int64[]");
  EXPECT_EQ(TypeText(*model, Named(*model, "text").type), "string[]");
}

TEST(OnnxReader, ReadsElementsPackedOrNot) {
  const std::string one_float("\x25\x00\x00\x80\x3f", 5);
  const auto model = Open(Model(Field(5, TensorHead("packed:int64[2]") + Field(7, "\x01\x02")) +
                                Field(5, TensorHead("loose:int32[3]") + Field(5, -1) + Field(5, "\x05\x06")) +
                                Field(5, TensorHead("floats:float32[2]") + one_float + one_float)));
  EXPECT_THAT(ReadIntegers(*model, Named(*model, "packed").constant), Optional(ElementsAre(1, 2)));
  EXPECT_THAT(ReadIntegers(*model, Named(*model, "loose").constant), Optional(ElementsAre(-1, 5, 6)));
  EXPECT_THAT(ReadNumbers(*model, Named(*model, "floats").constant), Optional(ElementsAre(1, 1)));
}

TEST(OnnxReader, ReadsAttributesWithoutATypeOrAValue) {
  const std::string untyped = Field(5, Field(1, "axis") + Field(3, 2));
  const std::string zero = Field(5, Field(1, "keepdims") + Field(20, 2));
  const std::string future = Field(5, Field(1, "new") + Field(20, 99));
  const auto model = Open(Model(Input("x") + Node("ArgMax", {"x"}, {"y"}, untyped + zero + future)));
  EXPECT_EQ(TextOf(*model, kFirst, "axis"), "2");
  EXPECT_EQ(TextOf(*model, kFirst, "keepdims"), "0");
  EXPECT_NE((*model)[kFirst].gap, kEmptyString);
}

TEST(OnnxReader, GivesASparseInitializerItsDenseShape) {
  const auto model =
      Open(Model(SparseInitializer(Tensor("w:float32[2]", {1, 2}), Tensor(":int64[2]", {0, 5}), {2, 3})));
  const Constant& constant = (*model)[Named(*model, "w").constant];
  EXPECT_EQ(TypeText(*model, constant.type), "float32[2,3]");
  EXPECT_EQ(constant.bytes.size, 8);
  EXPECT_THAT(ReadIntegers(*model, (*model)[constant.sparsity].indices), Optional(ElementsAre(0, 5)));
}

TEST(OnnxReader, DoesNotCountWeightsAmongTheInputs) {
  const auto model = Open(Model(Input("w:float32[?]") + Input("x") + Initializer("w:float32[2]")));
  EXPECT_EQ((*model)[kMainGraph].inputs.count, 1);
  EXPECT_EQ(model->value_count(), 2);
  EXPECT_EQ(TypeText(*model, Named(*model, "w").type), "float32[2]");
}

TEST(OnnxReader, SaysWhyAnOpIsOnlyPartiallyKnown) {
  const auto gap = [](string_view op, int64_t opset, string_view more = "") {
    const auto model = Open(Model(Input("x") + Node(op, {"x"}, {"y"}), opset, more));
    return std::string((*model)[model->op(kFirst).gap]);
  };
  EXPECT_EQ(gap("com.microsoft::Gelu", 17, Opset("com.microsoft", 1)), "");
  EXPECT_THAT(gap("com.microsoft::Gelu", 17), HasSubstr("imports no opset"));
  EXPECT_THAT(gap("private::Op", 17, Opset("private", 1)), HasSubstr("neither in the catalog"));
  EXPECT_THAT(gap("Gelu", 17), HasSubstr("dates from opset 20"));
  EXPECT_THAT(gap("Relu", 999), HasSubstr("opset 999 is newer"));
}

TEST(OnnxReader, KeepsBytesThatAreNotUtf8) {
  const auto model = Open(Model(Input("x") + Node("Pad", {"x"}, {"y"}, Field(3, "caf\xe9") + Text("mode", "\xff"))));
  EXPECT_EQ(ToUtf8((*model)[(*model)[kFirst].name]), "caf\\xe9");
  EXPECT_EQ(ToUtf8(TextOf(*model, kFirst, "mode")), "\\xff");
}

TEST(OnnxReader, RecordsWherePyTorchSaysANodeCameFrom) {
  const std::string origin =
      NodeProperty("pkg.torch.onnx.name_scopes", R"(['', "it's", 'a\\b.mlp', 'linear_5'])") +
      NodeProperty("pkg.torch.onnx.class_hierarchy", "['Net', 'Block', 'torch.nn.Linear', 'aten.linear']") +
      NodeProperty("pkg.torch.onnx.stack_trace",
                   "File \"net.py\", line 58, in forward\n    x = layer(x)\n  File \"block.py\", line 45, in forward\n"
                   "  File \"/env/site-packages/torch/nn/modules/linear.py\", line 134, in forward");
  const auto model =
      Open(Model(Input("x") + Node("MatMul", {"x", "x"}, {"a"}, origin) + Node("Neg", {"a"}, {"b"}, origin) +
                 Node("Neg", {"b"}, {"c"}, NodeProperty("pkg.torch.onnx.name_scopes", "['cut"))));
  ASSERT_EQ(model->origins().sources().size(), 1);
  const Source& source = model->origins().sources().front();
  EXPECT_THAT((std::array{(*model)[source.name], (*model)[source.module], (*model)[source.module_class],
                          (*model)[source.file]}),
              ElementsAre("linear_5", "a\\b.mlp", "torch.nn.Linear", "block.py"));
  EXPECT_EQ(source.line, 45);
  EXPECT_EQ((*model)[kFirst].origin, (*model)[kSecond].origin);
  EXPECT_EQ((*model)[NodeId{2}].origin, kNoOrigin);
}

class ExternalData : public testing::Test {
 protected:
  static std::string ModelWith(string_view location) {
    return Model(Field(5, ExternalTensor("w:uint8[2]", location, 1, 2)));
  }
  auto OpenAt(const fs::path& path) const { return Must(OpenModel(path, {.allowed = {scratch_.path()}})); }
  static auto Weights(const oplens::Model& model) { return ReadIntegers(model, Named(model, "w").constant); }

  Scratch scratch_;
};

TEST_F(ExternalData, IsReadOnDemand) {
  scratch_.Write("sub/data.bin", "\x07\x08\x09");
  EXPECT_THAT(Weights(*OpenAt(scratch_.Write("m.onnx", ModelWith("sub/data.bin")))), Optional(ElementsAre(8, 9)));
}

TEST_F(ExternalData, MayBeMissingOrCutOff) {
  const fs::path path = scratch_.Write("m.onnx", ModelWith("data.bin"));
  const auto missing = OpenAt(path);
  EXPECT_TRUE(absl::IsNotFound(missing->files()->side_files().front().status));
  EXPECT_EQ((*missing)[Named(*missing, "w").constant].bytes.size, 2);
  EXPECT_EQ(Weights(*missing), std::nullopt);

  scratch_.Write("data.bin", "\x07\x08");
  const auto cut = OpenAt(path);
  EXPECT_EQ(Weights(*cut), std::nullopt);
}

TEST_F(ExternalData, FollowsTheLinksOfAHuggingFaceCache) {
  scratch_.Write("blobs/1", ModelWith("m.onnx_data"));
  scratch_.Write("blobs/2", "\x07\x08\x09");
  const fs::path snapshot = scratch_.path() / "snapshots/main";
  fs::create_directories(snapshot);
  fs::create_symlink("../../blobs/1", snapshot / "m.onnx");
  fs::create_symlink("../../blobs/2", snapshot / "m.onnx_data");
  EXPECT_THAT(Weights(*OpenAt(snapshot / "m.onnx")), Optional(ElementsAre(8, 9)));
}

TEST_F(ExternalData, IsNeverReadFromOutsideTheModelsFolder) {
  const fs::path outside = scratch_.Write("outside.bin", "\x07\x08\x09");
  fs::create_directories(scratch_.path() / "model");
  fs::create_symlink(outside, scratch_.path() / "model/link.bin");
  for (const std::string& location : Names{outside, "../outside.bin", "link.bin"}) {
    const auto model = OpenAt(scratch_.Write("model/m.onnx", ModelWith(location)));
    EXPECT_TRUE(absl::IsPermissionDenied(model->files()->side_files().front().status)) << location;
    EXPECT_EQ(Weights(*model), std::nullopt);
  }
}

TEST(OnnxReader, LeavesOtherFilesAlone) {
  const std::string graph_def = Field(1, Field(1, "x") + Field(2, "Placeholder")) + Field(4, Field(1, 27));
  const std::string meta_graph = Field(2, graph_def) + Field(7, Field(1, "object"));
  const std::string saved_model = Field(1, 1) + Field(2, meta_graph);
  for (const std::string& bytes :
       Names{graph_def, meta_graph, Field(1, Field(1, "v1")) + meta_graph, saved_model, saved_model.substr(0, 12),
             Tensor("input:float32[2]"), "node { name: 'x' }", ": Before\n", ""}) {
    EXPECT_FALSE(Claims(bytes)) << ToUtf8(bytes);
  }
  EXPECT_TRUE(Claims(Field(7, Input("x")) + Opset("", 13)));
}

TEST(OnnxReader, SaysThatAFileIsCutOffWhereverItEnds) {
  const std::string whole = OnnxSeeds().at(1);
  for (size_t size = 8; size < whole.size(); size += size < 20 || size + 12 > whole.size() ? 1 : 97) {
    const auto model = OpenBytes(whole.substr(0, size));
    if (model.ok()) {  // It ends just after the graph.
      EXPECT_THAT((*model)->noted_faults(), ElementsAre(testing::Field(&Fault::message, HasSubstr("cut off")))) << size;
    } else {
      EXPECT_TRUE(Fails(model.status(), StatusCode::kInvalidArgument, "cut off")) << size;
    }
  }
}

TEST(OnnxReader, RefusesNestingPastTheLimit) {
  std::string graph;
  std::string type = "float32";
  for (int depth = 0; depth < 100; ++depth) {
    graph = Node("If", {}, {"y"}, Subgraph("then_branch", graph));
    type = absl::StrCat("sequence<", type, ">");
  }
  EXPECT_TRUE(Fails(OpenBytes(Model(graph)).status(), StatusCode::kResourceExhausted, "nested graphs"));
  EXPECT_TRUE(
      Fails(OpenBytes(Model(Input("x:" + type))).status(), StatusCode::kResourceExhausted, "nesting in a type"));
}

TEST(OnnxReader, DoesNotBelieveTheSizeThatATensorClaims) {
  const auto model = Open(Model(Field(5, TensorHead("w:float32[1000000000,1000]") + Field(9, "1234"))));
  EXPECT_EQ((*model)[Named(*model, "w").constant].bytes.size, 4);
  EXPECT_TRUE(Fails(OpenBytes(Model(Field(5, TensorHead("w:float32[-1]")))).status(), StatusCode::kInvalidArgument,
                    "negative dimension"));
}

TEST(OnnxReader, OpensTheOnnxSeeds) {
  for (const std::string& bytes : OnnxSeeds()) EXPECT_THAT(Open(bytes)->metadata().warnings, IsEmpty());
}

}  // namespace
}  // namespace oplens::test::onnx_file
