#include <absl/strings/str_replace.h>
// Nodes, edges, functions, signatures and origins.

#include <absl/strings/match.h>

#include "core/ir/operands.h"
#include "core/ir/topology.h"
#include "core/readers/open_model.h"
#include "tests/unit/tensorflow/describe.h"

namespace oplens::test {
namespace {

// "name@file:line ...".
std::string OriginsOf(const Model& model, string_view node) {
  const OriginId origin = model[Must(model.FindNode(node))].origin;
  return absl::StrJoin(model.origins().Sources(origin), " ", [&](std::string* out, SourceId id) {
    const Source& source = model.origins()[id];
    absl::StrAppend(out, model[source.name], "@", model[source.file], ":", source.line);
  });
}

TEST(TensorflowGraph, LinksALoop) {
  const auto model = OpenAsBinary(TensorflowLoopText());
  EXPECT_EQ(InputsOf(*model, "merge"), "enter next");
  EXPECT_EQ(OutputsOf(*model, "merge"), "merge=int32 merge:1=int32[]");
  EXPECT_EQ(InputsOf(*model, "less"), "merge limit");
  EXPECT_EQ(OutputsOf(*model, "less"), "less=bool");
  EXPECT_EQ(InputsOf(*model, "step"), "switch:1");
  const Node& limit = (*model)[Must(model->FindNode("limit"))];
  EXPECT_EQ(limit.inputs.count, 0);
  ASSERT_EQ(limit.control_inputs.count, 1);
  EXPECT_EQ((*model)[limit.control_inputs][0], Must(model->FindNode("merge")));
  EXPECT_EQ(Typed(*model, (*model)[(*model)[kMainGraph].inputs]), "start=int32[?]");
  EXPECT_EQ(Typed(*model, (*model)[(*model)[kMainGraph].outputs]), "exit=int32[3]");
  EXPECT_EQ(DependencyOrder(*model, kMainGraph).size(), model->node_count());
}

TEST(TensorflowGraph, LinksALongGraphInEitherOrder) {
  constexpr int kNodes = 200;
  for (const int step : {-1, 1}) {
    std::string text;
    for (int i = 0; i < kNodes; ++i) {
      absl::StrAppend(&text, "node { name: 'n", i, "' op: 'Neg' input: 'n", (i + step + kNodes) % kNodes, "' }");
    }
    const auto model = OpenAsBinary(text);
    for (const NodeId node : model->nodes()) {
      EXPECT_EQ(Index((*model)[model->inputs(node)[0]].producer), (Index(node) + kNodes + step) % kNodes);
    }
  }
}

TEST(TensorflowGraph, ReadsEveryKindOfAttribute) {
  const auto model = OpenAsBinary(R"(node { name: "a" op: "Conv2D" device: "/gpu:0"
      attr { key: "z" value { i: 1 } } attr { key: "z" value { i: -7 } } attr { key: "zero" value { b: false } }
      attr { key: "f" value { f: 0.1 } } attr { key: "s" value { s: "\377" } }
      attr { key: "T" value { type: DT_HALF_REF } } attr { key: "any" value { shape { unknown_rank: true } } }
      attr { key: "words" value { list { s: ["x", "y"] } } } attr { key: "flags" value { list { b: [true, false] } } }
      attr { key: "types" value { list { type: [DT_QUINT8, DT_FLOAT8_E4M3FN] } } }
      attr { key: "tensors" value { list { tensor { dtype: DT_BOOL } } } }
      attr { key: "strides" value {} } attr { key: "unset" value {} } attr { key: "p" value { placeholder: "N" } } })");
  EXPECT_EQ(Listing(*model),
            "0:0 a=float16 <- Conv2D  T=float16 _device=/gpu:0 any= f=0.1 flags=[true,false] p=@N s=\xFF strides=[] "
            R"(tensors=["bool[]"] types=["quint8","float8e4m3fn"] words=["x","y"] z=-7 zero=false)"
            "\n");
}

TEST(TensorflowGraph, SharesAttributesOnlyBetweenNodesThatAgree) {
  const auto model = OpenAsBinary(R"(
      node { name: "a" op: "Neg" attr { key: "T" value { type: DT_FLOAT } } }
      node { name: "b" op: "Neg" attr { key: "T" value { type: DT_FLOAT } } }
      node { name: "c" op: "Neg" attr { key: "T" value { type: DT_FLOAT } } device: "/cpu:0" }
      node { name: "d" op: "Neg" attr { key: "T" value { type: DT_INT32 } } device: "/cpu:0" }
      node { name: "e" op: "Const" attr { key: "value" value { tensor { dtype: DT_BOOL } } } }
      node { name: "f" op: "Const" attr { key: "value" value { tensor { dtype: DT_BOOL } } } })");
  EXPECT_EQ(Listing(*model),
            "0:0 a=float32 <- Neg  T=float32\n"
            "0:1 b=float32 <- Neg  T=float32\n"
            "0:2 c=float32 <- Neg  T=float32 _device=/cpu:0\n"
            "0:3 d=int32 <- Neg  T=int32 _device=/cpu:0\n"
            "0:4 e=bool[] <- Const  value=bool[]\n"
            "0:5 f=bool[] <- Const  value=bool[]\n");
  EXPECT_EQ(model->constant_count(), 2);
}

TEST(TensorflowGraph, TakesStrippedAttributesFromTheCatalogOrTheFile) {
  const auto model = Must(OpenBytes(TensorflowMetaGraphText()));
  EXPECT_EQ(AttributeOf(*model, "top", "sorted"), "true");
  EXPECT_EQ(OutputsOf(*model, "top"), "top=float32[1,2] top:1=int32[1,2]");
  EXPECT_EQ(GapOf(*model, "top"), "");
  EXPECT_EQ(AttributeOf(*model, "scale", "factor"), "1.5");
  EXPECT_EQ(OutputsOf(*model, "scale"), "scale=float32");
  EXPECT_TRUE(absl::StrContains(GapOf(*model, "scale"), "op list"));
}

TEST(TensorflowGraph, TakesAttributesNewerThanTheCatalogFromTheFile) {
  const auto model = Must(OpenBytes(R"(
      meta_info_def { stripped_op_list { op { name: "Relu"
          attr { name: "axes" type: 'list(int)' default_value { list { i: [1, 2] } } }
          attr { name: "odd" type: "int" default_value { s: "not a number" } } } } }
      graph_def { node { name: "a" op: "Relu" } })"));
  EXPECT_EQ(AttributeOf(*model, "a", "axes"), "[1,2]");
  EXPECT_EQ(AttributeOf(*model, "a", "odd"), "(absent)");
  EXPECT_TRUE(IsInClass(*model, NodeId{0}, "activation"));
}

TEST(TensorflowGraph, GivesAnUnregisteredOpTheOutputsThatAreUsed) {
  const auto model = OpenAsBinary(TensorflowLoopText());
  EXPECT_EQ(OutputsOf(*model, "step"), "step= step:1=");
  EXPECT_EQ(InputsOf(*model, "next"), "step:1");
  EXPECT_EQ(AttributeOf(*model, "step", "gains"), "[0.5,2]");
  EXPECT_NE(GapOf(*model, "step"), "");

  const auto in_function = OpenAsBinary(R"(library { function {
      signature { name: "f" output_arg { name: "out" } } ret { key: "out" value: "a:left:0" }
      node_def { name: "a" op: "Mine" } node_def { name: "b" op: "Sub" input: ["a:right:0", "a:right:0"] } } })");
  EXPECT_EQ(OutputsOf(*in_function, "a"), "a:right:0= a:left:0=");
  EXPECT_EQ(InputsOf(*in_function, "b"), "a:right:0 a:right:0");
}

TEST(TensorflowGraph, LoadsAGraphWithPartsMissing) {
  const auto model = OpenAsBinary(R"(
      node { name: "a" op: "Placeholder" }
      node { name: "a" op: "NoOp" }
      node { name: "no_node" op: "AddV2" input: ["gone", "gone:0"] }
      node { name: "no_port" op: "Neg" input: "a:1" }
      node { name: "no_control" op: "Neg" input: ["a", "^gone"] }
      node { name: "no_count" op: "Split" }
      node { name: "no_function" op: "If" input: "no_count:1" attr { key: "Tout" value { list {} } }
             attr { key: "then_branch" value { func { name: "gone" } } } })");
  const std::span<const ValueId> gone = model->inputs(NodeId{2});
  EXPECT_EQ(gone[0], gone[1]);
  EXPECT_EQ((*model)[gone[0]].producer, kNoNode);
  EXPECT_EQ(GapOf(*model, "no_port"), "input \"a:1\" does not exist");
  EXPECT_EQ(GapOf(*model, "no_control"), "input \"^gone\" does not exist");
  EXPECT_EQ((*model)[model->inputs(NodeId{4})[0]].producer, NodeId{0});
  EXPECT_EQ(OutputsOf(*model, "no_count"), "no_count= no_count:1=");
  EXPECT_EQ(AttributeOf(*model, "no_function", "then_branch"), "gone");
  EXPECT_EQ(GapOf(*model, "no_function"), "the file has no function \"gone\"");
}

TEST(TensorflowGraph, ReadsAPlaceholdersShapeByTheGraphsVersion) {
  const std::string node = R"(node { name: "a" op: "Placeholder"
      attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape {} } } })";
  EXPECT_EQ(OutputsOf(*OpenAsBinary(node + "versions { producer: 21 }"), "a"), "a=float32");
  EXPECT_EQ(OutputsOf(*OpenAsBinary(node + "versions { producer: 22 }"), "a"), "a=float32[]");
  const auto both = OpenAsBinary(R"(node { name: "a" op: "Placeholder"
      attr { key: "shape" value { shape { dim [{ size: 1 }, { size: -1 }] } } }
      attr { key: "_output_shapes" value { list { shape { dim [{ size: -1 }, { size: 0 }] } } } } })");
  EXPECT_EQ(OutputsOf(*both, "a"), "a=[1,0]");
}

TEST(TensorflowGraph, PrefersReturnNodesToLooseEnds) {
  const auto model = OpenAsBinary(R"(node { name: "x" op: "_Arg" } node { name: "spare" op: "Abs" input: "x" }
      node { name: "y" op: "Neg" input: "x" } node { name: "ret" op: "_Retval" input: "y" })");
  EXPECT_EQ(Names(*model, (*model)[(*model)[kMainGraph].inputs]), "x");
  EXPECT_EQ(Names(*model, (*model)[(*model)[kMainGraph].outputs]), "y");
}

TEST(TensorflowGraph, RecordsOriginsWithTheAuthorsLine) {
  const auto model = OpenAsBinary(TensorflowLoopText());
  EXPECT_EQ(OriginsOf(*model, "step"), "add@model.py:12 scale@:0");
  EXPECT_EQ(OriginsOf(*model, "exit"), "exit@model.py:15");
  EXPECT_EQ(OriginsOf(*model, "less"), "");
}

TEST(TensorflowGraph, ReadsLinesFromTheFileBesideASavedModel) {
  const Scratch scratch;
  scratch.Write("saved_model.pbtxt", TensorflowSavedModelText());
  EXPECT_TRUE(Must(OpenModel(scratch.path()))->files()->side_files().empty());

  // The file holds what a GraphDef's last field would, without that field's two bytes of tag and length.
  const std::string debug_info = TensorflowBinary(R"(debug_info { files: "net.py"
      traces { key: "top@work" value { file_line_cols { file_index: 0 line: 7 } } } })")
                                     .substr(2);
  scratch.Write("debug/saved_model_debug_info.pb", debug_info);
  EXPECT_EQ(OriginsOf(*Must(OpenModel(scratch.path())), "top"), "top@net.py:7");

  scratch.Write("debug/saved_model_debug_info.pb", debug_info.substr(0, debug_info.size() - 1));
  const auto damaged = Must(OpenModel(scratch.path()));
  EXPECT_EQ(OriginsOf(*damaged, "top"), "");
  EXPECT_TRUE(absl::StrContains(damaged->metadata().warnings.at(0), "cut off"));
}

TEST(TensorflowFunction, ResolvesOutputNamesToPorts) {
  const auto model = Must(OpenBytes(TensorflowMetaGraphText()));
  ASSERT_EQ(model->graph_count(), 3);
  const Graph &wrapper = (*model)[GraphId{1}], &work = (*model)[GraphId{2}];
  EXPECT_EQ(work.kind, GraphKind::kFunction);
  EXPECT_EQ(Typed(*model, (*model)[wrapper.inputs]), "x=float32[1,4]");
  // The function records a batch of 2 for its argument, which counts only if its caller leaves that open.
  EXPECT_EQ(Typed(*model, (*model)[work.inputs]), "x=float32[1,4]");
  const auto open = Must(OpenBytes(absl::StrReplaceAll(TensorflowMetaGraphText(), {{"size: 1 }", "size: -1 }"}})));
  EXPECT_EQ(Typed(*open, (*open)[(*open)[GraphId{2}].inputs]), "x=float32[2,4]");
  EXPECT_EQ(Names(*model, (*model)[work.outputs]), "scale");
  EXPECT_EQ(InputsOf(*model, "top"), "x k");
  EXPECT_EQ(InputsOf(*model, "rows"), "top:1");
  EXPECT_EQ(InputsOf(*model, "cast"), "rows:1");
  EXPECT_EQ(model->op(Must(model->FindNode("inner"))).body, GraphId{2});
  EXPECT_EQ(OutputsOf(*model, "inner"), "inner=float32");
  EXPECT_EQ(model->FindAttribute(Must(model->FindNode("call")), "f")->kind, AttributeKind::kGraph);
}

TEST(TensorflowSignature, LeadsPastItsWrapperToTheWork) {
  const auto model = Must(OpenBytes(TensorflowSavedModelText()));
  EXPECT_EQ(model->metadata().producer, "TensorFlow 2.19.1");
  ASSERT_EQ(model->metadata().signatures.size(), 1);
  const Signature& signature = model->metadata().signatures[0];
  EXPECT_EQ(signature.name, "serving_default");
  EXPECT_EQ(GraphText(*model, signature.graph), "work");
  EXPECT_EQ(Typed(*model, {&signature.inputs.at(0).value, 1}), "serving_default_x=float32[?,4]");
  EXPECT_EQ(TypeText(*model, signature.outputs.at(0).type), "float32[2]");
  EXPECT_EQ(Names(*model, (*model)[(*model)[kMainGraph].outputs]), "call");
  EXPECT_EQ(GraphText(*model, GraphId{3}), "serve,gpu");
  EXPECT_EQ((*model)[GraphId{3}].kind, GraphKind::kTopLevel);
}

TEST(TensorflowSignature, StaysInAGraphThatWorksAndSurvivesRecursion) {
  const auto model = Must(OpenBytes(R"(
      graph_def {
        node { name: "x" op: "Placeholder" } node { name: "direct" op: "f" input: "x" }
        node { name: "neg" op: "Neg" input: "x" } node { name: "late" op: "f" input: "neg" }
        library { function { signature { name: "f" input_arg { name: "a" } output_arg { name: "b" } }
                             node_def { name: "again" op: "f" input: "a" } ret { key: "b" value: "again:b:0" } } } }
      signature_def { key: "late" value {
        inputs { key: "s" value { coo_sparse { values_tensor_name: "x:0" indices_tensor_name: "neg:0" } } }
        inputs { key: "r" value { composite_tensor { components [{ name: "x:0" }, { name: "neg:0" }] } } }
        outputs { key: "y" value { name: "late:0" } } } }
      signature_def { key: "direct" value { outputs { key: "y" value { name: "direct:0" } } } })"));
  const std::vector<Signature>& signatures = model->metadata().signatures;
  EXPECT_EQ(signatures.at(0).graph, GraphId{1});
  EXPECT_EQ(signatures.at(1).graph, kMainGraph);
  EXPECT_EQ(absl::StrJoin(signatures[1].inputs, " ", [](std::string* out, const auto& port) { *out += port.name; }),
            "r.0 r.1 s.indices s.values");
}

TEST(TensorflowCatalog, NarrowsTwoClassesByAnAttribute) {
  const auto model = OpenAsBinary(R"(
      node { name: "numbers" op: "Add" attr { key: "T" value { type: DT_FLOAT } } }
      node { name: "strings" op: "Add" attr { key: "T" value { type: DT_STRING } } }
      node { name: "one" op: "IdentityN" attr { key: "T" value { list { type: DT_FLOAT } } } }
      node { name: "two" op: "IdentityN" attr { key: "T" value { list { type: [DT_FLOAT, DT_BOOL] } } } }
      node { name: "unregistered" op: "QuantizedMatMulV2" })");
  EXPECT_TRUE(IsInClass(*model, NodeId{0}, "Add"));
  EXPECT_FALSE(IsInClass(*model, NodeId{1}, "Add"));
  EXPECT_TRUE(IsInClass(*model, NodeId{2}, "IdentityNSingleInput"));
  EXPECT_FALSE(IsInClass(*model, NodeId{3}, "IdentityNSingleInput"));
  EXPECT_EQ(OutputsOf(*model, "two"), "two=float32 two:1=bool");
  EXPECT_TRUE(IsInClass(*model, NodeId{4}, "AnyMatMul"));
  EXPECT_NE(GapOf(*model, "unregistered"), "");
}

}  // namespace
}  // namespace oplens::test
