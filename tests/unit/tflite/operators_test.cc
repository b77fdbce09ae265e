#include "core/readers/tflite/encoding.h"
#include "tests/unit/tflite/read_back.h"

namespace oplens::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr NodeId kFirst{0};

std::string GapOf(const TfliteFile& file) {
  const auto model = Open(file);
  return Text(*model, model->op(kFirst).gap) + Text(*model, (*model)[kFirst].gap);
}

std::string NameOfCode(const std::string& dialect, const FlatTable& code) {
  TfliteFile file = Chain("ADD", 1, {}, dialect);
  file.last_op().code = code;
  const auto model = Open(file);
  return QualifiedName(*model, model->op(kFirst));
}

std::shared_ptr<const Model> OpenCustom(const std::string& code, const std::string& options) {
  TfliteFile file = Chain(code);
  file.last_op().custom_options = options;
  return Open(file);
}

TEST(Opcodes, AreReadByEachFormatsRule) {
  EXPECT_EQ(NameOfCode("tflite", FlatTable().Set<int8_t>(0, 3)), "tflite.CONV_2D");
  EXPECT_EQ(NameOfCode("tflite", FlatTable().Set<int32_t>(3, 3)), "tflite.CONV_2D");
  EXPECT_EQ(NameOfCode("tflite", FlatTable().Set<int8_t>(0, 127).Set<int32_t>(3, 150)), "tflite.GELU");
  EXPECT_EQ(NameOfCode("circle", FlatTable().Set<int8_t>(0, 127).Set<int32_t>(3, 150)), "circle.GELU");
  EXPECT_EQ(NameOfCode("circle", FlatTable().Set<uint8_t>(0, 254)), "circle.INSTANCE_NORM");
  EXPECT_EQ(NameOfCode("circle", FlatTable().Set<int8_t>(0, -6).Set<int32_t>(3, -6)), "circle.RMS_NORM");
}

TEST(Opcodes, MakeOneOpForEachVersion) {
  TfliteFile file = Chain("RELU", 3);
  file.graphs[0].operators[1].code = FlatTable().Set<int8_t>(0, 19);
  file.last_op().version = 2;
  const auto model = Open(file);
  EXPECT_EQ(model->op_count(), 2);
  EXPECT_EQ(model->op(NodeId{1}).version, 1);
  EXPECT_EQ(model->op(NodeId{2}).version, 2);
}

TEST(Operators, KeepOmittedInputsAndTakeTheirOutputsName) {
  TfliteFile file;
  const int x = file.Input("", "float32[1,2]");
  file.Apply("FULLY_CONNECTED", {x, file.Constant("twin", "float32[2,2]"), -1}, "twin", "float32[1,2]");
  file.Op("ASSIGN_VARIABLE", {x, x}, {});
  const auto model = Open(file);
  EXPECT_THAT(std::vector(model->inputs(kFirst).begin(), model->inputs(kFirst).end()),
              ElementsAre(ValueId{0}, ValueId{1}, kNoValue));
  EXPECT_EQ((*model)[ValueId{0}].name, kEmptyString);
  EXPECT_EQ((*model)[ValueId{1}].producer, kNoNode);
  EXPECT_EQ((*model)[ValueId{2}].producer, kFirst);
  EXPECT_EQ(Text(*model, (*model)[kFirst].name), "twin");
  EXPECT_EQ((*model)[NodeId{1}].name, kEmptyString);
}

TEST(Operators, KeepTheirIntermediatesEvenIfDangling) {
  TfliteFile file = Chain("RELU", 4);
  file.graphs[0].operators[1].extra.Vector<int32_t>(8, {2, -1, 99});
  file.graphs[0].operators[2].extra.Vector<int32_t>(8, {});
  file.last_op().extra.Vector<int32_t>(8, {0});
  const auto model = Open(file);
  std::vector<std::vector<ValueId>> found;
  for (const NodeId node : model->nodes()) {
    found.emplace_back(model->intermediates(node).begin(), model->intermediates(node).end());
  }
  EXPECT_EQ(found, (std::vector<std::vector<ValueId>>{{}, {ValueId{2}, kNoValue, kNoValue}, {}, {ValueId{0}}}));
}

TEST(Operators, OfADeepModelAreAllRead) {
  constexpr uint32_t kLength = 7000;  // Enough for the reader to renew its image of the file twice.
  TfliteFile file = Chain("SOFTMAX", kLength, {{"beta", 2}});
  file.Constant("unused", "int8[1]");
  const auto model = Open(file);
  ASSERT_EQ(model->node_count(), kLength);
  EXPECT_EQ(model->value_count(), kLength + 2);
  for (const NodeId node : model->nodes()) {
    ASSERT_EQ(Text(*model, (*model)[node].name), absl::StrCat("y", Index(node)));
    ASSERT_EQ(Option(*model, "beta", Index(node)), "2");
  }
}

TEST(Operators, WithAWrongIndexLackThatOperand) {
  TfliteFile file = Chain("RELU", 2);
  file.Subgraph("other");
  file.Op("RELU", {file.Input("x", "float32[2]")}, {1, -2});  // Only subgraph 0 has a tensor 1.
  const auto model = Open(file);
  EXPECT_THAT(model->outputs(NodeId{2}), testing::ElementsAre(kNoValue, kNoValue));
  EXPECT_EQ(Text(*model, (*model)[NodeId{2}].gap), "it refers to a tensor that does not exist");
}

TEST(Options, AreReadByTheSchemasIds) {
  TfliteFile file = Chain("CONV_2D");
  file.last_op().extra.Union(3, 1, FlatTable().Set<int8_t>(0, 1).Set(1, 2).Set(2, 3).Set<int8_t>(3, 3).Set(5, -4));
  const auto model = Open(file);
  EXPECT_EQ(Option(*model, "padding"), "VALID");
  EXPECT_EQ(Option(*model, "stride_w"), "2");
  EXPECT_EQ(Option(*model, "stride_h"), "3");
  EXPECT_EQ(Option(*model, "fused_activation_function"), "RELU6");
  EXPECT_EQ(Option(*model, "dilation_w_factor"), "1");
  EXPECT_EQ(Option(*model, "dilation_h_factor"), "-4");
}

TEST(Options, DefaultWithoutATable) {
  const auto model = Open(Chain("ADD"));
  EXPECT_EQ(Option(*model, "fused_activation_function"), "NONE");
  EXPECT_EQ(Option(*model, "pot_scale_int16"), "true");
  EXPECT_EQ(GapOf(Chain("ADD")), "");
}

TEST(Options, DifferBetweenNodesOfOneOp) {
  TfliteFile file = Chain("SOFTMAX", 3, {{"beta", 0.1}});
  file.graphs[0].operators[1].options = {{"beta", 2}};
  const auto model = Open(file);
  EXPECT_THAT((std::array{Option(*model, "beta", 0), Option(*model, "beta", 1), Option(*model, "beta", 2)}),
              ElementsAre("0.1", "2", "0.1"));
}

TEST(Options, OfCircleAnswerToTflitesNames) {
  const auto model = Open(Chain("BATCH_MATMUL", 1, {{"adjoint_rhs", true}}, "circle"));
  EXPECT_EQ(Option(*model, "adjoint_rhs"), "true");
  EXPECT_EQ(Option(*model, "adj_y"), "true");
}

// A value for the field that is not its default, and the text that it should be read as.
std::pair<TfliteOptions::mapped_type, std::string> SampleOf(const tflite::OptionField& field) {
  if (!field.members.empty()) {
    const auto [name, number] = field.members.back();
    if (field.is_list) return {std::vector{static_cast<int>(number)}, absl::StrCat("[\"", name, "\"]")};
    return {std::string(name), std::string(name)};
  }
  const bool is_bool = field.type.kind == AttributeKind::kBool;
  if (field.is_list) return {std::vector{1, 0}, is_bool ? "[true,false]" : "[1,0]"};
  if (field.type.kind == AttributeKind::kString) return {"text", "text"};
  return {2, is_bool ? "true" : "2"};
}

void ExpectReadBack(const Model& model, NodeId node, const OpSchema& op) {
  SCOPED_TRACE(op.name);
  const auto encoding = tflite::OptionsEncoding::Of(model.dialect(), op);
  EXPECT_EQ(model.op(node).schema, &op);
  EXPECT_EQ(Text(model, model[node].gap), "");
  for (const auto& field : encoding.fields) {
    EXPECT_EQ(Option(model, field.name, Index(node)), SampleOf(field).second) << field.name;
    const bool is_graph = std::ranges::any_of(
        encoding.graphs, [&](const auto& graph) { return encoding.fields[graph.field].name == field.name; });
    EXPECT_TRUE(is_graph || field.name.find("subgraph") == string_view::npos) << field.name;
  }
  for (const Attribute& attribute : model[model[node].attributes]) {
    const AttributeSchema* schema = op.FindAttribute(model[attribute.name]);
    EXPECT_TRUE(schema && schema->kind == attribute.kind && schema->is_list == attribute.is_list);
  }
  EXPECT_TRUE(op.has_signature);
  for (const Label& label : op.labels) {
    for (const std::string& field : label.fields) EXPECT_TRUE(op.FindAttribute(field)) << field;
  }
}

TEST(Catalog, EveryBuiltinIsCompleteAndReadsBack) {
  for (const char* name : {"tflite", "circle"}) {
    const Dialect& dialect = Dialect::Get(name);
    std::vector<const OpSchema*> ops = dialect.AllOps();
    std::erase_if(ops, [](const OpSchema* op) { return !op->domain.empty(); });
    TfliteFile file{name};
    for (const OpSchema* op : ops) {
      TfliteOptions& options = file.Op(op->name, {}, {}).options;
      for (const auto& field : tflite::OptionsEncoding::Of(dialect, *op).fields) {
        options[std::string(field.name)] = SampleOf(field).first;
      }
    }
    file.graphs.resize(3);  // For the samples of subgraph indices.
    const auto model = Open(file);
    ASSERT_GT(model->node_count(), 200);
    for (const NodeId node : model->nodes()) ExpectReadBack(*model, node, *ops[Index(node)]);
  }
}

TEST(Subgraphs, AreAttributesOfTheOpsThatUseThem) {
  TfliteFile file = Chain("IF", 1, {{"then_subgraph_index", 2}, {"else_subgraph_index", 1}});
  file.Op("STABLEHLO_CASE", {0}, {}, {{"branch_subgraph_indices", std::vector{1, 2}}});
  file.Op("CALL_ONCE", {}, {}, {{"init_subgraph_index", 3}});
  file.Subgraph("no");
  file.Subgraph("yes");
  const auto model = Open(file);
  EXPECT_EQ(Option(*model, "then_subgraph_index"), "2");
  EXPECT_EQ(Option(*model, "then_graph"), "yes");
  EXPECT_EQ(Option(*model, "else_graph"), "no");
  EXPECT_EQ(Option(*model, "branch_graphs", 1), R"(["no","yes"])");
  EXPECT_EQ(Option(*model, "init_graph", 2), "(absent)");
  EXPECT_THAT(Text(*model, (*model)[NodeId{2}].gap), HasSubstr("subgraph 3"));
}

TEST(NewerThanTheCatalog, LoadsAsPartiallyKnown) {
  TfliteFile file = Chain("ADD");
  file.last_op().code = FlatTable().Set<int8_t>(0, 127).Set(3, 900);
  EXPECT_THAT(GapOf(file), HasSubstr("opcode 900"));

  file = Chain("ADD");
  file.tensor(0).extra.Set<int8_t>(1, 99);
  EXPECT_THAT(GapOf(file), HasSubstr("tensor type 99"));

  file = Chain("RELU");
  file.last_op().extra.Union(11, 200, FlatTable().Set(0, 1));
  EXPECT_THAT(GapOf(file), HasSubstr("table 200 of union 2"));

  file = Chain("ADD");
  file.last_op().extra.Union(3, 11, FlatTable().Set(7, 1));
  EXPECT_THAT(GapOf(file), HasSubstr("field, number 7"));

  file = Chain("ADD", 1, {{"fused_activation_function", 42}});
  EXPECT_THAT(GapOf(file), HasSubstr("fused_activation_function is 42"));
}

TEST(Options, ThatAreEmptyOrDeprecatedLeaveNoGap) {
  TfliteFile file = Chain("PAD");
  file.last_op().extra.Union(3, 22, {});
  EXPECT_EQ(GapOf(file), "");
  file = Chain("RESIZE_BILINEAR");
  file.last_op().extra.Union(3, 15, FlatTable().Set(0, 8).Set(1, 8));
  EXPECT_EQ(GapOf(file), "");
}

TEST(CustomOps, DecodeFlexBuffers) {
  const auto model = OpenCustom("Mixer", SampleFlexBuffer());
  EXPECT_EQ(Text(*model, model->op(kFirst).domain), "custom");
  EXPECT_EQ(Text(*model, model->op(kFirst).name), "Mixer");
  EXPECT_EQ(model->op(kFirst).schema->name, "CUSTOM");
  EXPECT_EQ(Option(*model, "custom_code"), "Mixer");
  EXPECT_EQ(Option(*model, "alpha"), "0.1");
  EXPECT_EQ(Option(*model, "axes"), "[1,-300]");
  EXPECT_EQ(Option(*model, "blob"), "3 bytes");
  EXPECT_EQ(Option(*model, "count"), "-7");
  EXPECT_EQ(Option(*model, "flag"), "true");
  EXPECT_EQ(Option(*model, "label"), "a \"b\"");
  EXPECT_EQ(Option(*model, "nested"), R"({"mixed":[null,2.5,"c"],"pair":[0.5,2]})");
  EXPECT_EQ(Option(*model, "size"), "4000000000");
}

TEST(CustomOps, DecodeTheStructsOfKnownOnes) {
  const auto model = OpenCustom("Convolution2DTransposeBias", Pack<int32_t>({1, 2, 3}));
  EXPECT_TRUE(model->op(kFirst).schema->HasClass("convolution"));
  EXPECT_EQ(Option(*model, "padding"), "SAME");
  EXPECT_EQ(Option(*model, "stride_h"), "3");
  EXPECT_EQ(Option(*OpenCustom("Convolution2DTransposeBias", Pack<int32_t>({1, 2})), "padding"), "(absent)");
}

TEST(CustomOps, DescribeWhatTheyCannotDecode) {
  const std::string contains_itself("\x01\x00\x28\x02\x28\x01", 6);
  EXPECT_EQ(Option(*OpenCustom("Own", contains_itself), "custom_options"), "6 bytes, in the op's own format");
  EXPECT_THAT(Option(*OpenCustom("Own", SampleFlexBuffer().substr(9)), "custom_options"), HasSubstr("own format"));
  EXPECT_EQ(Option(*OpenCustom("FlexErf", "12345"), "custom_options"), "5 bytes, not decoded");
  EXPECT_THAT(Option(*OpenCustom("Own", std::string(1 << 20, 'x')), "custom_options"), HasSubstr("1048576 bytes, too"));
  EXPECT_EQ(Option(*OpenCustom("Own", ""), "custom_options"), "(absent)");
}

TEST(Composites, ShowTheirAttributesAsJson) {
  const auto model = Open(Chain("STABLEHLO_COMPOSITE", 1, {{"composite_attributes", SampleFlexBuffer()}}));
  EXPECT_THAT(Option(*model, "attributes"), testing::StartsWith(R"({"alpha":0.1,"axes":[1,-300],)"));
}

}  // namespace
}  // namespace oplens::test
