// What a file holds beyond its nodes' ops, options and operands.

#include <flatbuffers/flexbuffers.h>

#include "core/diff/interface.h"
#include "core/readers/open_model.h"
#include "tests/support/onnx_file.h"
#include "tests/support/tensorflow_file.h"
#include "tests/support/tflite_file.h"
#include "tests/unit/diff/lines.h"

namespace oplens::test {
namespace {

using onnx_file::Field;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TfliteFile OneOp(const std::string& op, const std::string& custom_options = "") {
  TfliteFile file;
  file.Output(file.Apply(op, {file.Input("x", "float32[2]")}, "y", "float32[2]"));
  file.last_op().custom_options = custom_options;
  return file;
}

TEST(WholeFile, CustomOptionsAreComparedByTheirBytes) {
  std::string program(300'000, 'p'), other = program;
  other[299'000] = 'q';
  EXPECT_THAT(Lines(OneOp("Npu", program).Bytes(), OneOp("Npu", other).Bytes()),
              ElementsAre("0:0 custom_options: the stored bytes differ"));
}

TEST(WholeFile, AFlexOpsAttributesAreComparedInAnyOrder) {
  const auto flex = [](const std::string& attributes) {
    flexbuffers::Builder builder;
    builder.Vector([&] {
      builder.String("Cumprod");
      builder.String(Field(2, "Cumprod") + attributes);
    });
    builder.Finish();
    return OneOp("FlexCumprod", Pack(builder.GetBuffer())).Bytes();
  };
  const auto flag = [](string_view name, int64_t value) {
    return Field(5, Field(1, name) + Field(2, Field(5, value)));
  };
  const std::string before = flex(flag("exclusive", 0) + flag("reverse", 0));
  EXPECT_THAT(Lines(before, flex(flag("reverse", 0) + flag("exclusive", 0))), IsEmpty());
  EXPECT_THAT(Lines(before, flex(flag("exclusive", 0) + flag("reverse", 1))),
              ElementsAre("0:0 attr \"reverse\" b: false -> true"));
}

TEST(WholeFile, AnUnknownSlotThatPointsSomewhereIsNeverTheSame) {
  const auto with = [](FlatTable extra) {
    TfliteFile file = OneOp("ABS");
    file.last_op().extra = std::move(extra);
    return file.Bytes();
  };
  const std::string text = with(FlatTable().Text(20, "fast"));
  const Diff copy = DiffOf(text, text);
  EXPECT_TRUE(copy.empty() && copy.warnings.empty());
  EXPECT_THAT(Lines(text, with(FlatTable().Text(20, "slow"))), ElementsAre(HasSubstr("field 20")));
  const auto nested = [&](const char* word) { return with(FlatTable().Child(20, FlatTable().Text(0, word))); };
  const Diff hidden = DiffOf(nested("a long word"), nested("a long work"));
  EXPECT_TRUE(!hidden.empty() || !hidden.warnings.empty());
}

TEST(WholeFile, AttachmentsMetadataAndAppendedBytesAreCompared) {
  const std::string model = OneOp("ABS").Bytes();
  const std::string labelled = model + ZipArchive({{"labels.txt", "cat"}});
  EXPECT_THAT(Lines(labelled, model + ZipArchive({{"labels.txt", "dog"}})),
              ElementsAre("model attached file \"labels.txt\": cat -> dog"));
  EXPECT_THAT(Lines(labelled, model + ZipArchive({{"labels.txt", "cat"}}, "packed again")), IsEmpty());
  EXPECT_THAT(Lines(model, model + "key"), ElementsAre("model the bytes after the model:  -> key"));
  TfliteFile noted = OneOp("ABS");
  noted.metadata = {{"min_runtime_version", "2.3.0"}, {"CONVERSION_METADATA", FlatTable().Finish()}};
  EXPECT_THAT(Lines(model, noted.Bytes()), ElementsAre("model metadata \"min_runtime_version\":  -> 2.3.0"));
  Aspects metadata;
  metadata.Add(Change::Aspect::kMetadata);
  EXPECT_THAT(Lines(labelled, noted.Bytes(), metadata), IsEmpty());
}

TEST(WholeFile, TheOrderOfOutputsIsPartOfTheInterface) {
  TfliteFile before;
  const int x = before.Input("x", "float32[2]");
  before.Output(before.Apply("ABS", {x}, "a", "float32[2]"));
  before.Output(before.Apply("NEG", {x}, "b", "float32[2]"));
  before.Sign("run");
  TfliteFile after = before;
  std::ranges::reverse(after.graphs[0].outputs);
  EXPECT_EQ(CompareSignatures(*Must(OpenBytes(before.Bytes())), *Must(OpenBytes(after.Bytes()))).size(), 2);
  EXPECT_THAT(Lines(before.Bytes(), after.Bytes()), Contains("model run output \"a\": at position 0 -> at position 1"));
}

TEST(WholeFile, ResultsGoByPositionAndNotByTheirTensorsNumbers) {
  const auto build = [](const std::vector<int>& results, int read) {
    TfliteFile file;
    const int x = file.Input("x", "float32[3]");
    for (const char* name : {"a", "b", "c"}) file.Tensor(name, "float32[]");
    file.Op("UNPACK", {x}, results, {{"num", 3}});
    file.Output(file.Apply("ABS", {read}, "y", "float32[]"));
    return file.Bytes();
  };
  EXPECT_THAT(Lines(build({1, 2, 3}, 2), build({1, 3, 2}, 2)), ElementsAre(HasSubstr("0:1")));
  EXPECT_THAT(Lines(build({1, 2, 3}, 2), build({1, 3, 2}, 3)), IsEmpty());
}

TEST(WholeFile, TheOrderOfNodesCountsWhereTheRuntimeFollowsIt) {
  TfliteFile before;
  const int x = before.Input("x", "float32[2]");
  const int handle = before.Apply("VAR_HANDLE", {}, "handle", "resource[]", {{"shared_name", "v"}});
  const int old_state = before.Apply("READ_VARIABLE", {handle}, "state", "float32[2]");
  before.Op("ASSIGN_VARIABLE", {handle, x}, {});
  before.Output(before.Apply("ABS", {old_state}, "y", "float32[2]"));
  const auto swapped = [&](int first) {
    TfliteFile after = before;
    std::swap(after.graphs[0].operators[first], after.graphs[0].operators[first + 1]);
    return Lines(before.Bytes(), after.Bytes());
  };
  EXPECT_THAT(swapped(0), ElementsAre(HasSubstr("computed before -> computed after")));
  EXPECT_THAT(swapped(1), ElementsAre("0:2 order: both may touch state"));
  EXPECT_THAT(swapped(2), IsEmpty());
}

TEST(WholeFile, ItCountsWhichTensorANodeOverwrites) {
  const auto build = [](int overwritten) {
    TfliteFile file;
    const int x = file.Input("x", "float32[2]");
    const int a = file.Apply("ABS", {x}, "a", "float32[2]"), b = file.Apply("NEG", {x}, "b", "float32[2]");
    file.Op("EXP", {x}, {overwritten});
    file.Output(file.Apply("SUB", {a, b}, "y", "float32[2]"));
    return file.Bytes();
  };
  EXPECT_THAT(Lines(build(1), build(2)), testing::Not(IsEmpty()));
}

TEST(WholeFile, RenamingAndReorderingAnOnnxModelChangeNothing) {
  using namespace onnx_file;
  const auto build = [](const std::string& prefix, bool reverses) {
    const std::string abs = onnx_file::Node("Abs", {"x"}, {prefix + "a"}, Field(3, prefix));
    const std::string add = onnx_file::Node("Add", {"x", prefix + "w"}, {prefix + "b"}, Field(6, prefix));
    const std::string weights = Initializer(prefix + "w:float32[2]", {1, 2}),
                      spare = Initializer(prefix + "u:int64[]", {3});
    const std::string minus =
        Function("local::" + prefix, {prefix + "p", "q"}, {"r"}, onnx_file::Node("Sub", {prefix + "p", "q"}, {"r"}));
    return onnx_file::Model(Input("x:float32[2]") +
                                (reverses ? add + abs + spare + weights + ValueInfo(prefix + "a:float32[2]")
                                          : weights + spare + abs + add) +
                                onnx_file::Node("local::" + prefix, {prefix + "a", prefix + "b"}, {"y"}) +
                                Output("y:float32[2]"),
                            21, Opset("local", 1) + minus + Field(3, prefix));
  };
  EXPECT_THAT(Lines(build("one", false), build("two", true)), IsEmpty());
}

TEST(WholeFile, SwappedBranchesAndParametersDiffer) {
  using namespace onnx_file;
  const auto branch = [](string_view name, string_view op) {
    return Subgraph(name, onnx_file::Node(op, {"x"}, {std::string(op)}) + Output(op));
  };
  const auto choose = [](const std::string& branches) {
    return onnx_file::Model(Input("c:bool[]") + Input("x:float32[4]") + onnx_file::Node("If", {"c"}, {"y"}, branches) +
                            Output("y"));
  };
  const std::string before = choose(branch("then_branch", "Abs") + branch("else_branch", "Neg"));
  EXPECT_THAT(Lines(before, choose(branch("else_branch", "Neg") + branch("then_branch", "Abs"))), IsEmpty());
  EXPECT_THAT(Lines(before, choose(branch("else_branch", "Abs") + branch("then_branch", "Neg"))),
              testing::Not(IsEmpty()));
  const auto call = [](const onnx_file::Names& parameters) {
    return onnx_file::Model(
        Input("x:float32[2]") + Input("z:float32[2]") + onnx_file::Node("local::F", {"x", "z"}, {"y"}) + Output("y"),
        21, Opset("local", 1) + Function("local::F", parameters, {"c"}, onnx_file::Node("Sub", {"a", "b"}, {"c"})));
  };
  EXPECT_THAT(Lines(call({"a", "b"}), call({"b", "a"})), testing::Not(IsEmpty()));
}

TEST(WholeFile, ANameCountsWhenItIsAFault) {
  using namespace onnx_file;
  const auto build = [](string_view name) {
    return onnx_file::Model(Input("x:float32[2]") + onnx_file::Node("Abs", {"x"}, {"a"}, Field(3, "first")) +
                            onnx_file::Node("Neg", {"a"}, {"y"}, Field(3, name)) + Output("y"));
  };
  EXPECT_THAT(Lines(build("second"), build("first")), ElementsAre(HasSubstr("fault duplicate-node-name")));
}

TEST(WholeFile, ADamagedFileIsComparedByItsBytes) {
  const auto build = [](int tensor) {
    TfliteFile file = OneOp("ABS");
    file.Output(tensor);
    return file.Bytes();
  };
  EXPECT_THAT(Lines(build(70), build(70)), IsEmpty());
  EXPECT_THAT(Lines(build(70), build(71)), ElementsAre(HasSubstr("the file: its bytes differ")));
}

TEST(WholeFile, StringsDifferWhereTheyAreCut) {
  using namespace onnx_file;
  const auto build = [](string_view first, string_view second) {
    return onnx_file::Model(Field(5, TensorHead("w:string[2]") + Field(6, first) + Field(6, second)) + Output("w"));
  };
  EXPECT_THAT(Lines(build("", "a"), build("a", "")), ElementsAre(HasSubstr("0,1 -> 1,0")));
}

TEST(WholeFile, SideFilesThatAreCutOffAlikeAreNotTheSame) {
  using namespace onnx_file;
  const Scratch scratch;
  const auto open = [&](const std::string& folder) {
    scratch.Write(folder + "/w.bin", "1234");
    return Must(OpenModel(
        scratch.Write(folder + "/net.onnx",
                      onnx_file::Model(Field(5, ExternalTensor("w:float32[4]", "w.bin", 0, 16)) + Output("w")))));
  };
  EXPECT_THAT(Must(Diff::Between(*open("old"), *open("new"))).warnings, ElementsAre(HasSubstr("w.bin is cut off")));
}

TEST(WholeFile, TensorflowTextEqualsItsBinaryUnlessItHasUnknownFields) {
  const std::string text(TensorflowLoopText());
  const Diff same = DiffOf(text, TensorflowBinary(text));
  EXPECT_TRUE(same.empty() && same.warnings.empty());
  const auto with = [&](string_view field) { return absl::StrCat(text, "node { name: 'n' op: 'NoOp' ", field, " }"); };
  EXPECT_THAT(Lines(with("future { a: 1 }"), with("future: {\n  a: 1 }")), IsEmpty());
  EXPECT_THAT(Lines(with("future { a: 1 }"), with("future { a: 2 }")),
              ElementsAre("model node[9] future: { a 1 } -> { a 2 }"));
  EXPECT_THAT(DiffOf(with("future: 1"), TensorflowBinary(with("future: 1"))).warnings,
              ElementsAre(HasSubstr("text in one file")));
}

TEST(WholeFile, ATensorflowGraphsInputsGoByName) {
  const auto build = [](string_view first, string_view second, string_view operands) {
    return absl::StrCat("node { name: '", first, "' op: 'Placeholder' } node { name: '", second,
                        "' op: 'Placeholder' } node { name: 'y' op: 'Sub' input: ", operands, " }");
  };
  EXPECT_THAT(Lines(build("a", "b", "['a', 'b']"), build("b", "a", "['a', 'b']")), IsEmpty());
  EXPECT_THAT(Lines(build("a", "b", "['a', 'b']"), build("b", "a", "['b', 'a']")), testing::Not(IsEmpty()));
}

}  // namespace
}  // namespace oplens::test
