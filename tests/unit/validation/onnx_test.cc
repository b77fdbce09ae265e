#include "core/readers/open_model.h"
#include "tests/support/onnx_file.h"
#include "tests/support/sketch.h"
#include "tests/unit/validation/faults_of.h"

namespace oplens::test::onnx_file {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

const std::string kInput = Input("x:float32[2]");

auto In(const std::string& graph, int64_t opset = 21, const std::string& more = "") {
  return FaultsOf(Model(kInput + graph, opset, more));
}
std::string Relu(const std::string& input = "x", const std::string& output = "y", const std::string& more = "") {
  return Node("Relu", {input}, {output}, more);
}
std::string If(const std::string& then_graph, const std::string& condition = Input("c:bool[]")) {
  const std::string other = Node("Neg", {"x"}, {"e"}) + Output("e");
  return condition + Node("If", {"c"}, {"y"}, Subgraph("then_branch", then_graph) + Subgraph("else_branch", other));
}
std::string Named(string_view name) { return Field(3, name); }
std::string AsInitializer(const std::string& tensor) { return Field(5, tensor); }

TEST(OnnxFaults, Header) {
  const std::string graph = Field(7, kInput + Relu());
  EXPECT_THAT(FaultsOf(Field(1, 8) + graph + Opset("", 21)), Sound());
  EXPECT_THAT(FaultsOf(Field(1, int64_t{0}) + graph + Opset("", 21)), Sound());
  EXPECT_THAT(FaultsOf(graph + Opset("", 21)), Only("no-ir-version: "));
  EXPECT_THAT(FaultsOf(Field(1, 8) + graph), Only("no-opset: "));
}

TEST(OnnxFaults, Opsets) {
  EXPECT_THAT(In(Node("Gelu", {"x"}, {"y"}), 20), Sound());
  EXPECT_THAT(In(Node("Gelu", {"x"}, {"y"}), 19),
              Only("op-not-in-opset at 0:0: Gelu dates from opset 20, but the model imports 19"));
  EXPECT_THAT(In(Node("Upsample", {"x"}, {"y"}), 10), Only("deprecated-op at 0:0"));
  EXPECT_THAT(In(Node("com.microsoft::Gelu", {"x"}, {"y"})), Only("unimported-domain at 0:0"));
  // Neither somebody's own op nor an opset that is newer than the catalog is a fault.
  EXPECT_THAT(In(Node("mine::Op", {"x"}, {"y"}), 21, Opset("mine", 1)), Sound());
  EXPECT_THAT(In(Relu("x", "y", Int("new", 1)), 999), Sound());
}

TEST(OnnxFaults, Functions) {
  const auto with = [](const std::string& call, const std::string& functions) {
    return In(call, 21, Opset("l", 1) + functions);
  };
  const std::string f = Function("l::f", {"a"}, {"b"}, Relu("a", "b"));
  EXPECT_THAT(with(Node("l::f", {"x"}, {"y"}, Int("unused", 1)), f), Sound());
  EXPECT_THAT(with(Node("l::f", {"x", "x"}, {"y"}), f), Only("extra-input at 0:0"));
  EXPECT_THAT(with("", f + f), Only("duplicate-function: "));
  EXPECT_THAT(with("", Function("l::f", {"a"}, {"b"}, Node("l::f", {"a"}, {"b"}))), Only("recursive-call at 1:0"));
}

TEST(OnnxFaults, OperandCounts) {
  EXPECT_THAT(In(Node("Add", {"x"}, {"y"})), Only("missing-input at 0:0: it lacks the input B"));
  EXPECT_THAT(In(Node("Add", {"", "x"}, {"y"})), Only("missing-input at 0:0: it lacks the input A"));
  EXPECT_THAT(In(Node("Sum", {"x", ""}, {"y"})), Only("missing-input"));
  EXPECT_THAT(In(Node("Sum", {}, {"y"})), Only("missing-input"));
  EXPECT_THAT(In(Node("Clip", {"x", "", ""}, {"y"})), Sound());
  EXPECT_THAT(In(Node("Relu", {"x", "x"}, {"y"})),
              Only("extra-input at 0:0: it has 2 inputs, but Relu in opset 21 has at most 1"));
  EXPECT_THAT(In(Node("Relu", {"x"}, {})), Only("missing-output"));
  EXPECT_THAT(In(Node("Relu", {"x"}, {"y", "z"})), Only("extra-output"));
}

TEST(OnnxFaults, Attributes) {
  const std::string mean = Node("ReduceMean", {"x"}, {"y"}, Ints("axes", {0}));
  EXPECT_THAT(In(mean, 17), Sound());
  EXPECT_THAT(In(mean, 18),
              Only("unknown-attribute at 0:0: ReduceMean in opset 18 has no attribute \"axes\"; that is an input"));
  EXPECT_THAT(In(Relu("x", "y", Int("__internal", 1))), Sound());
  EXPECT_THAT(In(Node("LayerNormalization", {"x", "x"}, {"y"}, Int("anything", 1))), Sound());
  EXPECT_THAT(In(Node("Concat", {"x"}, {"y"})), Only("missing-attribute"));
  EXPECT_THAT(In(Node("LeakyRelu", {"x"}, {"y"}, Int("alpha", 1))),
              Only("attribute-type at 0:0: its attribute alpha is of the type int, but must be float"));
  EXPECT_THAT(In(Node("Softmax", {"x"}, {"y"}, Int("axis", 0) + Int("axis", 0))), Only("duplicate-attribute"));
}

TEST(OnnxFaults, Types) {
  EXPECT_THAT(In(Node("Not", {"x"}, {"y"})), Only("input-type at 0:0: X \"x\" is float32, but Not takes bool there"));
  EXPECT_THAT(In(Node("Reshape", {"x", "x"}, {"y"})), Only("input-type"));
  EXPECT_THAT(In(Node("SequenceLength", {"x"}, {"y"})), Only("input-type"));
  EXPECT_THAT(In(Node("Cast", {"x"}, {"y"}, Int("to", 14))), Only("output-type"));
  EXPECT_THAT(In(Input("h:float16[2]") + Node("Add", {"x", "h"}, {"y"})), Only("mixed-types"));
  EXPECT_THAT(In(Input("u") + Node("Add", {"x", "u"}, {"y"})), Only("untyped-value at 0:0"));
}

TEST(OnnxFaults, ASoundNodeVouchesOnlyForItsLike) {
  const std::string sound = Input("i:int32[2]") + Input("w:float32[3]") + Node("Add", {"x", "x"}, {"a"});
  EXPECT_THAT(In(sound + Node("Add", {"x", "i"}, {"b"})), Only("mixed-types at 0:1"));
  EXPECT_THAT(In(sound + Node("Add", {"x", "x"}, {"b"}, Int("axis", 0))), Only("unknown-attribute at 0:1"));
  EXPECT_THAT(In(sound + Node("Add", {"x", "w"}, {"b"}) + Node("Add", {"x", "w"}, {"c"})),
              ElementsAre(StartsWith("operand-shapes at 0:1"), StartsWith("operand-shapes at 0:2")));
}

TEST(OnnxFaults, TypesOfALoneNode) {
  const auto fault = [](const Names& inputs, const std::string& output) {
    Sketch sketch("onnx");
    const NodeId node = sketch.Node("Add", inputs, {output});
    return std::string(CheckTypes(*sketch.Finish(), node).value_or(Fault()).kind);
  };
  EXPECT_EQ(fault({"a:float16", "b:float16"}, "c:float16"), "");
  EXPECT_EQ(fault({"a:float16", "b:float32"}, "c:float16"), "mixed-types");
  EXPECT_EQ(fault({"a:float16"}, "c:float32"), "mixed-types");
}

TEST(OnnxFaults, ALoopThatSurelyRunsHasCertainMisfits) {
  const auto faults = [](const std::string& trips, const Names& carried = {"x"}) {
    const std::string body = Input("i:int64[]") + Input("go:bool[]") + Input("v:float32[2]") +
                             Initializer("w:int64[1]", {3}) + Node("Reshape", {"v", "w"}, {"r"}) + Relu("v", "next") +
                             Node("Identity", {"go"}, {"again"}) + Output("again") + Output("next");
    Names inputs = {"trips", ""};
    inputs.insert(inputs.end(), carried.begin(), carried.end());
    return In(trips + Node("Loop", inputs, {"y"}, Subgraph("body", body)));
  };
  EXPECT_THAT(faults(Initializer("trips:int64[]", {2})), Only("operand-shapes at 1:0"));
  EXPECT_THAT(faults(Initializer("trips:int64[]", {0})), Only("misfit-in-branch at 1:0"));
  EXPECT_THAT(faults(Input("trips:int64[]")), Only("misfit-in-branch at 1:0"));
  EXPECT_THAT(faults(Input("trips:int64[]"), {}), testing::Contains(StartsWith("subgraph-ports at 0:0")));
}

TEST(OnnxFaults, AConditionHasOneElementWhateverItsOpenSizesAre) {
  const std::string branch = Relu("x", "t") + Output("t");
  EXPECT_THAT(In(If(branch, Input("c:bool[n,1]"))), Sound());
  EXPECT_THAT(In(If(branch, Input("c:bool[n,2]"))), Only("operand-shapes at 0:0"));
}

TEST(OnnxFaults, ARecordedNameIsStaleIfTheSizeIsThatPlusANumber) {
  const auto faults = [](double added) {
    return In(Input("a:float32[n]") + Initializer("pads:int64[2]", {0, added}) + Node("Pad", {"a", "pads"}, {"b"}) +
              ValueInfo("b:float32[n]"));
  };
  EXPECT_THAT(faults(0), Sound());
  EXPECT_THAT(faults(1), Only("recorded-shape at 0:0"));
}

TEST(OnnxFaults, Records) {
  const std::string chain = Relu("x", "a") + Relu("a", "b") + Relu("b", "y");
  EXPECT_THAT(In(chain + ValueInfo("a:float32[n]") + Output("y:float32[2]")), Sound());
  EXPECT_THAT(In(chain + ValueInfo("a:float16[2]") + ValueInfo("b:float16[2]")),
              Only("recorded-type at 0:0: \"a\" is recorded as float16[2], but Relu gives float32[2]"));
  EXPECT_THAT(In(chain + Output("y:float16[2]")), Only("recorded-output-type at 0:2"));
  EXPECT_THAT(In(chain + ValueInfo("a:float32[3]") + ValueInfo("b:float32[3]")), Only("recorded-shape at 0:0"));
  const std::string stale = chain + ValueInfo("a:float32[3]") + ValueInfo("b:float32[3]");
  EXPECT_THAT(In(stale + Node("Shape", {"a"}, {"s"})), Only("recorded-shape at 0:0"));
  EXPECT_THAT(In(stale + Node("Shape", {"b"}, {"s"})),
              testing::Contains(testing::StartsWith("stale-shape-run at 0:3")));
  EXPECT_THAT(In(stale + Node("Concat", {"a", "b"}, {"c"}, Int("axis", 0))),
              testing::Contains(testing::StartsWith("stale-shape-run at 0:3")));
  EXPECT_THAT(In(stale + Node("Add", {"x", "a"}, {"c"})), Only("recorded-shape at 0:0"));
  EXPECT_THAT(In(stale + Node("Add", {"x", "b"}, {"c"})),
              testing::Contains(testing::StartsWith("stale-shape-clash at 0:3")));
  EXPECT_THAT(In(chain + Output("y:float32[2,1]")), Only("recorded-output-shape at 0:2"));
  EXPECT_THAT(In(chain + Output("y:float32[2]") + ValueInfo("y:float16[2]")), Only("conflicting-records at 0:2"));

  const std::string weight = Initializer("w:float32[2]") + Relu("w");
  EXPECT_THAT(In(weight + Input("w:float32[n]")), Sound());
  EXPECT_THAT(In(weight + Input("w:float16[2]")), Only("initializer-type at 0:0"));
  EXPECT_THAT(In(weight + Input("w:float32[3]")), Only("initializer-shape at 0:0"));
}

TEST(OnnxFaults, Names) {
  EXPECT_THAT(In(Relu("ghost") + Relu("ghost", "z")),
              Only("undefined-input at 0:0: it reads \"ghost\", which nothing defines"));
  EXPECT_THAT(In(Output("ghost")), Only("undefined-output: "));
  EXPECT_THAT(In(Relu("x", "y", Named("n")) + Relu("y", "z", Named("n"))), Only("duplicate-node-name at 0:1"));
  EXPECT_THAT(In(Relu("x", "y", Named("z")) + Relu("y", "z")), Sound());
  EXPECT_THAT(In(kInput), Only("duplicate-input: "));
  EXPECT_THAT(In(Initializer("w:float32[2]") + Initializer("w:float32[2]")), Only("duplicate-initializer: "));
  EXPECT_THAT(In(Relu() + Relu()), Only("written-twice at 0:1"));
  EXPECT_THAT(In(Relu() + Initializer("y:float32[2]")), Only("written-constant at 0:0"));
  EXPECT_THAT(In(Relu("x", "x")), Only("written-input at 0:0"));
}

TEST(OnnxFaults, TheLastOfTwoConstantsHoldsEverywhere) {
  const auto axes = [](double axis) {
    return Node("Constant", {}, {"axes"}, TensorAttribute("value", Tensor(":int64[1]", {axis})));
  };
  const std::string reader = Node("Unsqueeze", {"x", "axes"}, {"y"});
  const auto misfit = testing::Contains(StartsWith("parameter-value at 0:1"));
  EXPECT_THAT(In(axes(0) + reader + axes(8)), misfit);
  EXPECT_THAT(In(axes(8) + reader + axes(0)), testing::Not(misfit));
}

TEST(OnnxFaults, ASizeNeverFitsAMultipleOfItself) {
  const std::string product = Input("a:float32[n,n]") + Node("MatMul", {"a", "b"}, {"c"});
  EXPECT_THAT(In(Node("Concat", {"a", "a"}, {"b"}, Int("axis", 1)) + product), Sound());
  EXPECT_THAT(In(Node("Concat", {"a", "a"}, {"b"}, Int("axis", 0)) + product), Only("operand-shapes at 0:1"));
}

TEST(OnnxFaults, Order) {
  EXPECT_THAT(In(Relu("a", "y") + Relu("x", "a")), Only("node-order at 0:0: it reads \"a\" before node 0:1 makes it"));
  EXPECT_THAT(In(Relu("b", "a") + Relu("a", "b") + Relu("b", "y")), Only("cycle"));
  EXPECT_THAT(In(Relu("y", "y")), Only("cycle at 0:0"));
  EXPECT_THAT(In(If(Relu("a", "t") + Relu("x", "a") + Output("t"))), Only("subgraph-order at 1:0"));
  EXPECT_THAT(In(If(Relu("a", "t") + Output("t")) + Relu("x", "a")), Only("node-order at 0:0"));
  EXPECT_THAT(In(If(Relu("a", "t") + Output("t")) + Relu("y", "a")), Only("cycle"));
}

TEST(OnnxFaults, Subgraphs) {
  const std::string branch = Relu("x", "t") + Output("t");
  EXPECT_THAT(In(If(branch)), Sound());
  EXPECT_THAT(In(If(branch + Output("t"))), Only("subgraph-ports at 0:0"));
  EXPECT_THAT(In(If(Node("IsNaN", {"x"}, {"t"}) + Output("t"))), Only("subgraph-types at 0:0"));
  EXPECT_THAT(In(If(Output("x"))), Only("captured-output at 0:0"));
  EXPECT_THAT(In(Relu("x", "t") + If(branch)), Only("shadowed-name at 1:0"));
  EXPECT_THAT(In(If(branch) + Relu("x", "t")), Sound());
}

TEST(OnnxFaults, AMisfitCountsAsFarAsItsBranchRuns) {
  const std::string branch = Node("Softmax", {"x"}, {"t"}, Int("axis", 5)) + Output("t");
  EXPECT_THAT(In(If(branch)), Only("misfit-in-branch at 1:0"));
  EXPECT_THAT(In(If(branch, Initializer("c:bool[]", {1}))), Only("parameter-value at 1:0"));
  EXPECT_THAT(In(If(branch, Initializer("c:bool[]", {0}))), Only("misfit-in-branch at 1:0"));
  const std::string guard =
      Node("Size", {"x"}, {"size"}) + Initializer("one:int64[]", {1}) + Node("Equal", {"size", "one"}, {"c"});
  EXPECT_THAT(In(If(branch, guard)), Sound());
}

TEST(OnnxFaults, ShapesThatShowOnLoadingMustFitInAnyBranch) {
  const auto branch = [](string_view op, const std::string& operand) {
    return If(Initializer("w:float32[3]") + Node(op, {operand, "w"}, {"t"}) + Output("t"));
  };
  EXPECT_THAT(In(branch("Add", "x")), Only("operand-shapes at 1:0"));
  EXPECT_THAT(In(Relu("x", "a") + branch("Add", "a")), Only("operand-shapes at 1:0"));
  EXPECT_THAT(In(Relu("x", "a") + branch("MatMul", "a")), Only("operand-shapes at 1:0"));
  const std::string reshaped = Node("Shape", {"x"}, {"s"}) + Node("Reshape", {"x", "s"}, {"a"});
  EXPECT_THAT(In(reshaped + branch("Add", "a")), Only("misfit-in-branch at 1:0"));
}

TEST(OnnxFaults, AnInnerSizeIsNeverItsOwnMultiple) {
  const std::string square = Input("a:float32[n,n]");
  const auto doubled = [&](int axis) {
    return In(square + Node("Concat", {"a", "a"}, {"b"}, Int("axis", axis)) + Node("MatMul", {"b", "a"}, {"y"}));
  };
  EXPECT_THAT(doubled(0), Sound());
  EXPECT_THAT(doubled(1), Only("operand-shapes at 0:1"));
}

TEST(OnnxFaults, ValuesThatAreRecordedAlikeMustBeAlike) {
  const auto faults = [](string_view second) {
    return In(Input("a:float32[n]") + Initializer("pads:int64[2]", {0, 1}) + Relu("a", "b") +
              Node("Pad", {"b", "pads"}, {"c"}) + Relu("c", "y") + ValueInfo("b:float32[first]") +
              ValueInfo(absl::StrCat("c:float32", second)) + Output("y:float32[n]"));
  };
  EXPECT_THAT(faults("[second]"), Only("recorded-output-shape at 0:2"));
  EXPECT_THAT(faults("[first]"), testing::Contains(StartsWith("stale-shape-run at 0:1")));
}

TEST(OnnxFaults, Data) {
  const auto with = [](const std::string& tensor) {
    return In(AsInitializer(tensor) + Node("Identity", {"w"}, {"y"}));
  };
  const auto raw = [](size_t bytes) { return TensorHead("w:float32[2]") + Field(9, std::string(bytes, '\0')); };
  EXPECT_THAT(with(raw(8)), Sound());
  EXPECT_THAT(with(raw(4)), Only("short-data at 0:0: \"w\" is float32[2] and stores 4 bytes, but needs 8"));
  EXPECT_THAT(with(raw(0)), Only("short-data"));
  EXPECT_THAT(with(raw(12)), Only("oversized-data"));
  EXPECT_THAT(In(AsInitializer(raw(4))), Only("short-unused-data: "));
  // Varints: 300, then 1.
  EXPECT_THAT(with(TensorHead("w:int64[2]") + Field(7, "\xac\x02\x01")), Sound());
  EXPECT_THAT(with(TensorHead("w:int64[2]") + Field(7, "\xac\x02")), Only("short-data"));
  EXPECT_THAT(with(TensorHead("w:string[2]") + Field(6, "a") + Field(6, "")), Sound());
  EXPECT_THAT(with(TensorHead("w:string[2]") + Field(6, "a")), Only("short-data"));
}

TEST(OnnxFaults, SideFiles) {
  const Scratch scratch;
  const auto from = [&](const std::string& location, const std::string& reader = Node("Add", {"v", "w"}, {"y"})) {
    const std::string graph = AsInitializer(ExternalTensor("v:float32[2]", location, 0, 8)) +
                              AsInitializer(ExternalTensor("w:float32[2]", location, 8, 8)) + reader;
    return FaultsOf(*Must(OpenModel(scratch.Write("model", Model(graph)))));
  };
  scratch.Write("whole", std::string(16, '\0'));
  scratch.Write("cut", std::string(12, '\0'));
  const std::string pointer =
      "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 16\n";
  std::filesystem::create_directory(scratch.Write("pointer", pointer).parent_path() / "folder");
  EXPECT_THAT(from("whole"), Sound());
  EXPECT_THAT(from("absent"), Only("missing-side-file at 0:0: the file \"absent\""));
  EXPECT_THAT(from("cut"), Only("short-side-file at 0:0"));
  EXPECT_THAT(from("pointer"), Only("lfs-pointer at 0:0"));
  EXPECT_THAT(from("../whole"), Only("side-file-location at 0:0"));
  EXPECT_THAT(from("folder"), Only("unreadable-side-file at 0:0"));
  EXPECT_THAT(from("absent", ""), Only("unused-side-file: "));
  EXPECT_THAT(from("absent", Relu("w")), Only("missing-side-file at 0:0"));
}

}  // namespace
}  // namespace oplens::test::onnx_file
