#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "core/inference/plan.h"
#include "core/ir/ir_text.h"
#include "core/readers/open_model.h"
#include "tests/support/onnx_file.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test::onnx_file {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

absl::StatusOr<std::shared_ptr<const oplens::Model>> OpenWith(string_view bytes, const InputShapes& shapes) {
  const Scratch scratch;
  return OpenModel(scratch.Write("model", bytes), {.input_shapes = shapes});
}

class Inferred {
 public:
  explicit Inferred(string_view bytes, const InputShapes& shapes = {}) : model_(Must(OpenWith(bytes, shapes))) {}

  std::string operator[](string_view name) const {
    for (const ValueId value : model_->values()) {
      if ((*model_)[(*model_)[value].name] == name) return TypeText(*model_, (*model_)[value].type);
    }
    return "(no such value)";
  }
  const std::vector<std::string>& warnings() const { return model_->metadata().warnings; }

 private:
  std::shared_ptr<const oplens::Model> model_;
};

std::string List(string_view name, const std::vector<double>& items) {
  return Initializer(absl::StrCat(name, ":int64[", items.size(), "]"), items);
}

// The type of one node's last result. An operand is a type, "" to omit it, or "=1,2" for a constant list.
std::string Result(string_view op, const Names& operands, string_view attributes = "", int64_t opset = 21,
                   const Names& outputs = {"y"}) {
  std::string graph;
  Names inputs;
  for (const std::string& operand : operands) {
    inputs.push_back(operand.empty() ? "" : absl::StrCat("x", inputs.size()));
    if (operand.starts_with('=')) {
      std::vector<double> items;
      for (const string_view item : absl::StrSplit(operand.substr(1), ','))
        items.push_back(std::stod(std::string(item)));
      const char* element = operand.find('.') == std::string::npos ? ":int64[" : ":float32[";
      graph += Initializer(absl::StrCat(inputs.back(), element, items.size(), "]"), items);
    } else if (!operand.empty()) {
      graph += Input(absl::StrCat(inputs.back(), ":", operand));
    }
  }
  return Inferred(
      Model(graph + Node(op, inputs, outputs, attributes), opset, Opset("com.microsoft", 1)))[outputs.back()];
}

void CheckShapeSections(const Dialect& dialect) {
  for (const auto& [domain, name] : dialect.OpNames()) {
    std::set<string_view> known;
    std::vector<inference::ShapeStep> steps;
    for (const OpSchema& version : dialect.Versions(domain, name)) {
      for (const OperandSchema& operand : version.inputs) known.insert(operand.name);
      for (const OperandSchema& operand : version.outputs) known.insert(operand.name);
      for (const AttributeSchema& attribute : version.attributes) known.insert(attribute.name);
      std::ranges::copy(inference::Plan(version).steps, std::back_inserter(steps));
    }
    for (const inference::ShapeStep& step : steps) {
      std::vector<string_view> used = step.operands;
      std::ranges::copy(step.results, std::back_inserter(used));
      for (const auto& [key, pattern] : step.match) used.push_back(key.substr(key[0] == '=' || key[0] == '#'));
      for (const string_view source : step.element_sources) {
        if (!ParseElementType(source)) used.push_back(source);
      }
      for (const string_view key : used) EXPECT_TRUE(known.contains(key)) << name << " has no " << key;
    }
  }
}

TEST(Catalog, ShapeSectionsNameOnlyWhatTheirOpsHave) {
  for (const string_view name : Dialect::Names()) CheckShapeSections(Dialect::Get(name));
}

TEST(Rules, GiveElementTypes) {
  EXPECT_EQ(Result("Add", {"float16", "int8[1]"}), "");  // The operands disagree.
  EXPECT_EQ(Result("Less", {"float32", "float32"}), "bool");
  EXPECT_EQ(Result("Cast", {"float32[n]"}, Int("to", 7)), "int64[n]");
  EXPECT_EQ(Result("Cast", {"int64[n]"}, Text("to", "FLOAT"), 1), "float32[n]");
  EXPECT_EQ(Result("Cast", {"float32[n]"}, Int("to", 999)), "[n]");
  EXPECT_EQ(Result("QuantizeLinear", {"float32[2]", "float32[]"}), "uint8[2]");
  EXPECT_EQ(Result("QuantizeLinear", {"float32[2]", "float32[]", "int8[]"}), "int8[2]");
  EXPECT_EQ(Result("SequenceAt", {"sequence<int32[2,?]>", "int64[]"}), "int32[2,?]");
  EXPECT_EQ(Result("SequenceInsert", {"sequence<int32[2,3]>", "int32[2,4]"}), "sequence<int32[2,?]>");
}

TEST(Rules, BroadcastWithoutGuessing) {
  EXPECT_EQ(Result("Add", {"float32[n,1,4]", "float32[m,1]"}), "float32[n,m,4]");
  EXPECT_EQ(Result("Add", {"float32[n,k]", "float32[m,3]"}), "float32[?,3]");
  EXPECT_EQ(Result("Add", {"float32[2,3,4]", "float32[3]"}, Int("broadcast", 1) + Int("axis", 1), 6), "float32[2,3,4]");
  EXPECT_EQ(Result("MatMul", {"float32[b,1,m,4]", "float32[h,4,8]"}), "float32[b,h,m,8]");
  EXPECT_EQ(Result("MatMul", {"float32[4]", "float32[b,4,8]"}), "float32[b,8]");
  EXPECT_EQ(Result("Gemm", {"float32", "float32[8,4]"}, Int("transB", 1)), "float32[?,8]");
  EXPECT_EQ(Result("Einsum", {"float32[b,i,3]", "float32[b,3,k]"}, Text("equation", "...ij, ...jk")), "float32[b,i,k]");
}

TEST(Rules, FindAParameterAsAnAttributeOrAnInput) {
  EXPECT_EQ(Result("ReduceMean", {"float32[n,3,4]"}, Ints("axes", {-1}), 13), "float32[n,3,1]");
  EXPECT_EQ(Result("ReduceMean", {"float32[n,3,4]", "=-1"}, Int("keepdims", 0), 18), "float32[n,3]");
  EXPECT_EQ(Result("ReduceMean", {"float32[n,3,4]", "int64[1]"}, Int("keepdims", 0), 18), "float32[?,?]");
  EXPECT_EQ(Result("Squeeze", {"float32[n,1]"}), "float32");  // `n` may be 1 too.
  EXPECT_EQ(Result("TopK", {"float32[n,9]", "=2"}, "", 21, {"values", "y"}), "int64[n,2]");
  EXPECT_EQ(Result("Split", {"float32[7]"}, Int("num_outputs", 2), 21, {"a", "y"}), "float32[3]");
}

TEST(Rules, SlideWindows) {
  EXPECT_EQ(
      Result("Conv", {"float32[n,3,h,9]", "float32[8,3,3,3]"}, Ints("pads", {1, 0, 1, 0}) + Ints("strides", {1, 2})),
      "float32[n,8,h,4]");
  EXPECT_EQ(Result("ConvTranspose", {"float32[n,4,h]", "float32[4,3,2]"}, Ints("strides", {2}) + Int("group", 2)),
            "float32[n,6,2*h]");
  // The last window would start in the padding. Older opsets do not say whether it counts.
  const std::string pool = Ints("kernel_shape", {1}) + Ints("strides", {2}) + Int("ceil_mode", 1);
  EXPECT_EQ(Result("MaxPool", {"float32[1,1,2]"}, pool, 22), "float32[1,1,1]");
  EXPECT_EQ(Result("MaxPool", {"float32[1,1,2]"}, pool, 21), "float32[1,1,?]");
  EXPECT_EQ(Result("Resize", {"float32[n,h,5,10]", "", "=1.,2.,1.5,0.7"}), "float32[n,2*h,7,?]");
}

TEST(Rules, MatchPatterns) {
  EXPECT_EQ(Result("LSTM", {"float32[t,b,4]", "float32[2,32,4]", "float32[2,32,8]"}), "float32[t,2,b,8]");
  EXPECT_EQ(Result("Attention", {"float32[b,2,s,8]", "float32[b,2,s,8]", "float32[b,2,s,8]", "", "float32[b,2,p,8]"},
                   "", 23, {"out", "y"}),
            "float32[b,2,s+p,8]");
  EXPECT_EQ(Result("com.microsoft::MatMulNBits", {"float16[b,s,64]", "uint8", "float16"}, Int("N", 16)),
            "float16[b,s,16]");
}

TEST(Rules, ComputeWithNamedSizes) {
  EXPECT_EQ(Result("Reshape", {"float32[b,s,8]", "=-1,4"}), "float32[2*b*s,4]");
  EXPECT_EQ(Result("Reshape", {"float32[?,?,8]", "=0,0,2,-1"}), "float32[?,?,2,4]");
  EXPECT_EQ(Result("Reshape", {"float32[n]", "=2,-1"}), "float32[2,?]");
  EXPECT_EQ(Result("Concat", {"float32[a b,?]", "float32[1,4]"}, Int("axis", 0)), "float32[(a b)+1,4]");
  EXPECT_EQ(Result("Slice", {"float32[n,9]", "=0,-2", "=2147483647,0", "=0,1", "=1,-3"}), "float32[n,3]");
  EXPECT_EQ(Result("Slice", {"float32[n]", "=0", "=5"}), "float32[?]");
}

TEST(Rules, LeaveUnknownWhatOverflowsOrIsInvalid) {
  EXPECT_EQ(Result("Flatten", {"float32[4611686018427387904,4]"}, Int("axis", 0)), "float32[1,?]");
  EXPECT_EQ(Result("Conv", {"float32[1,1,8]", "float32[1,1,3]"}, Ints("strides", {0})), "float32[1,1,?]");
  EXPECT_EQ(Result("Transpose", {"float32[2,3]"}, Ints("perm", {0, 0})), "float32");
  EXPECT_EQ(Result("Gather", {"float32[2]", "int64[]"}, Int("axis", INT64_MIN)), "float32");
  EXPECT_EQ(Result("Relu", {"float32[2]"}, "", 999), "");
  EXPECT_EQ(Result("private::Op", {"float32[2]"}), "");
}

TEST(Folding, FollowsAShapeThroughATransformersChain) {
  const Inferred types(OnnxSeeds().at(1));
  EXPECT_EQ(types["r"], "float32[b,s,2,4]");
  EXPECT_EQ(types["e"], "float32[b,2,s,s]");
  EXPECT_EQ(types["left"], "int64[8]");
}

TEST(Folding, KnowsThatASizeIsNotNegative) {
  // How TorchScript exports `expand`: a size of -1 is replaced by 1.
  const Inferred types(Model(Input("x:float32[b,s]") + Input("row:float32[1,1]") + List("minus", {-1}) +
                             List("one", {1}) + Node("Shape", {"x"}, {"shape"}) +
                             Node("Equal", {"shape", "minus"}, {"open"}) +
                             Node("Where", {"open", "one", "shape"}, {"to"}) + Node("Expand", {"row", "to"}, {"y"})));
  EXPECT_EQ(types["y"], "float32[b,s]");
}

TEST(Folding, DoesNotAssumeThatATableIsLongEnough) {
  const Inferred types(Model(Input("x:float32[s]") + Input("table:float32[512]") + List("zero", {0}) +
                             Node("Shape", {"x"}, {"end"}) + Node("Slice", {"table", "zero", "end"}, {"part"}) +
                             Node("Add", {"x", "part"}, {"y"})));
  EXPECT_EQ(types["part"], "float32[?]");
  EXPECT_EQ(types["y"], "float32[s]");
}

TEST(Folding, TellsApartNodesThatDifferOnlyInAConstant) {
  const Inferred types(Model(Input("x:float32[6]") + List("wide", {2, 3}) + List("tall", {3, 2}) +
                             Node("Reshape", {"x", "wide"}, {"a"}) + Node("Reshape", {"x", "tall"}, {"b"}) +
                             Node("Flatten", {"a"}, {"c"}, Int("axis", 0)) +
                             Node("Flatten", {"a"}, {"d"}, Int("axis", 2))));
  EXPECT_THAT((Names{types["a"], types["b"], types["c"], types["d"]}),
              ElementsAre("float32[2,3]", "float32[3,2]", "float32[1,6]", "float32[6,1]"));
}

TEST(Graphs, MayBeOutOfOrder) {
  const std::string branch = Node("Neg", {"late"}, {"n"}) + Output("n");
  const std::string choose =
      Node("If", {"c"}, {"y"}, Subgraph("then_branch", branch) + Subgraph("else_branch", branch));
  const std::string rest = Node("Relu", {"x"}, {"late"}) + Input("x:float32[2]") + Input("c:bool[]");
  EXPECT_EQ(Inferred(Model(Node("Neg", {"late"}, {"y"}) + rest))["y"], "float32[2]");
  EXPECT_EQ(Inferred(Model(choose + rest))["y"], "float32[2]");
  EXPECT_EQ(Inferred(Model(Node("Neg", {"b"}, {"a"}) + Node("Neg", {"a"}, {"b"})))["a"], "");
}

TEST(Graphs, BranchesKeepWhatTheyAgreeOn) {
  const std::string rest =
      Input("a:float32[2,3]") + Input("b:float32[2,4]") +
      Node("If", {"c"}, {"y"}, Subgraph("then_branch", Output("a")) + Subgraph("else_branch", Output("b")));
  EXPECT_EQ(Inferred(Model(Input("c:bool[]") + rest))["y"], "float32[2,?]");
  EXPECT_EQ(Inferred(Model(Initializer("c:bool[]", {0}) + rest))["y"], "float32[2,4]");
}

TEST(Graphs, ALoopKeepsOnlyWhatHoldsForEveryIteration) {
  for (const char* carried : {"all", "all:float32[1,4]"}) {  // The second records the first iteration.
    const std::string body = Input("i") + Input("go") + Input(carried) + Node("Neg", {"all"}, {"inner"}) +
                             Node("Concat", {"inner", "x"}, {"more"}, Int("axis", 0)) + Output("go") + Output("more") +
                             Output("x");
    const Inferred types(Model(Input("x:float32[1,4]") + Input("n:int64[]") +
                               Node("Loop", {"n", "", "x"}, {"last", "each"}, Subgraph("body", body))));
    EXPECT_THAT((Names{types["inner"], types["last"], types["each"]}),
                ElementsAre("float32[?,4]", "float32[?,4]", "float32[?,1,4]"));
  }
}

TEST(Graphs, AScanSlicesAndStacks) {
  const std::string body =
      Input("sum") + Input("row") + Node("Add", {"sum", "row"}, {"next"}) + Output("next") + Output("next");
  const Inferred types(Model(Input("zero:float32[4]") + Input("x:float32[t,4]") +
                             Node("Scan", {"zero", "x"}, {"total", "sums"},
                                  Subgraph("body", body) + Int("num_scan_inputs", 1) + Ints("scan_output_axes", {1}))));
  EXPECT_THAT((Names{types["row"], types["total"], types["sums"]}),
              ElementsAre("float32[4]", "float32[4]", "float32[4,t]"));
}

TEST(Graphs, AFunctionIsInferredForEachCall) {
  const std::string function =
      Function("local::F", {"a"}, {"b"}, Node("Flatten", {"a"}, {"b"}, Reference("axis", "at")));
  const Inferred types(Model(Input("x:float32[2,3,1]") + Node("local::F", {"x"}, {"given"}, Int("at", 2)) +
                                 Node("local::F", {"x"}, {"default"}),
                             21, function));
  EXPECT_THAT((Names{types["given"], types["default"], types["a"], types["b"]}),
              ElementsAre("float32[6,1]", "float32[2,3]", "float32[2,3,1]", "float32[?,?]"));
}

TEST(Graphs, RecursiveAndExponentialCallsEnd) {
  const auto call = [](int level) { return absl::StrCat("local::F", level); };
  const std::string graph = Input("x:float32[2]") + Node(call(0), {"x"}, {"y"}) + Node("Neg", {"x"}, {"z"});
  EXPECT_EQ(Inferred(Model(graph, 21, Function(call(0), {"a"}, {"b"}, Node(call(0), {"a"}, {"b"}))))["y"], "");
  std::string functions;
  for (int level = 0; level < 60; ++level) {
    functions +=
        Function(call(level), {"a"}, {"c"}, Node(call(level + 1), {"a"}, {"b"}) + Node(call(level + 1), {"b"}, {"c"}));
  }
  const Inferred types(Model(graph, 21, functions));
  EXPECT_EQ(types["z"], "float32[2]");
  EXPECT_EQ(types["a"], "");  // Not every call was seen.
}

const std::string kAroundAnUnknownOp =
    Node("Relu", {"x"}, {"a"}) + Node("private::Op", {"a"}, {"b"}) + Node("Neg", {"b"}, {"c"});

TEST(RecordedTypes, BridgeAnUnknownOp) {
  const Inferred types(Model(Input("x:float32[n]") + kAroundAnUnknownOp + ValueInfo("b:int32[n,2]")));
  EXPECT_EQ(types["c"], "int32[n,2]");
  EXPECT_THAT(types.warnings(), IsEmpty());
}

TEST(RecordedTypes, NameASizeThatDiffersBetweenIterations) {
  const std::string body = Input("i") + Input("go") + Input("all") +
                           Node("Concat", {"all", "x"}, {"more"}, Int("axis", 0)) + Output("go") +
                           Output("more:float32[so_far]");
  const Inferred types(Model(Input("x:float32[1]") + Node("Loop", {"", "", "x"}, {"last"}, Subgraph("body", body))));
  EXPECT_EQ(types["more"], "float32[so_far]");
}

TEST(RecordedTypes, AreSetAsideDownstreamOfOneThatIsStale) {
  const std::string recorded = kAroundAnUnknownOp + ValueInfo("a:float32[1]") + ValueInfo("b:float32[1]");
  for (const std::string& input : Names{"float32[8]", "float32[n]", "float32[?]"}) {
    const Inferred types(Model(absl::StrCat(Input("x:" + input), recorded)));
    EXPECT_THAT((Names{types["a"], types["b"], types["c"]}), ElementsAre(input, "float32", "float32"));
    EXPECT_EQ(types.warnings().size(), input == "float32[8]" ? 0 : 1);  // A contradiction is a fault instead.
  }
  EXPECT_EQ(Inferred(Model(Input("x:float16[1]") + recorded))["b"], "");
}

TEST(InputShapes, BindNamesEverywhere) {
  const Inferred types(
      Model(Input("x:float32[n,?]") + Input("mask:bool[n]") + kAroundAnUnknownOp + ValueInfo("b:int32[n,m]")),
      {{"x", {4, 5}}});
  EXPECT_THAT((Names{types["a"], types["mask"], types["c"]}), ElementsAre("float32[4,5]", "bool[4]", "int32[4,m]"));
}

TEST(InputShapes, AreRefusedWithTheReason) {
  const std::string bytes = Model(Input("image:float32[n,3]") + Input("mask:bool[n]") + Input("list:sequence<bool>"));
  const auto fails = [&](const InputShapes& shapes, string_view part) {
    return Fails(OpenWith(bytes, shapes).status(), StatusCode::kInvalidArgument, part);
  };
  EXPECT_TRUE(fails({{"images", {1, 3}}}, "did you mean \"image\""));
  EXPECT_TRUE(fails({{"zzz", {1}}}, "it has image, mask, list"));
  EXPECT_TRUE(fails({{"image", {1}}}, "it has 2 dimensions"));
  EXPECT_TRUE(fails({{"image", {1, 4}}}, "dimension 1 is fixed at 3"));
  EXPECT_TRUE(fails({{"image", {-1, 3}}}, "negative"));
  EXPECT_TRUE(fails({{"image", {1, 3}}, {"mask", {2}}}, "\"n\" is already set to 1"));
  EXPECT_TRUE(fails({{"list", {1}}}, "not a tensor"));
}

TEST(InputShapes, NamesThatMeanAnySizeAreNotOneSize) {
  const std::string model = Model(Input("x:float32[None,None,unk,unk]") + Node("Relu", {"x"}, {"y"}));
  EXPECT_EQ(Inferred(model)["y"], "float32[?,?,?,?]");
  EXPECT_EQ(Inferred(model, {{"x", {1, 2, 3, 4}}})["y"], "float32[1,2,3,4]");
}

TEST(Rules, AStrideOverANamedSizeGivesARoundedQuotient) {
  const std::string halve = Ints("kernel_shape", {3}) + Ints("strides", {2}) + Ints("pads", {1, 1});
  const Inferred inferred(Model(Input("x:float32[1,1,n]") + Node("MaxPool", {"x"}, {"half"}, halve) +
                                Node("MaxPool", {"half"}, {"quarter"}, halve)));
  EXPECT_EQ(inferred["half"], "float32[1,1,(n+1)//2]");
  EXPECT_EQ(inferred["quarter"], "float32[1,1,(n+3)//4]");
}

TEST(Rules, WhereRuntimesDisagreeTheSizeIsUnknown) {
  EXPECT_EQ(Result("Slice", {"float32[8]", "=-1", "=2147483647", "=0", "=-1"}), "float32[?]");
  EXPECT_EQ(Result("MaxPool", {"float32[1,1,8]"},
                   Ints("kernel_shape", {3}) + Ints("dilations", {2}) + Text("auto_pad", "SAME_UPPER")),
            "float32[1,1,?]");
}

// Nodes of one op, with operands and attributes that pay no heed to its schema's intent.
class RandomNodes {
 public:
  std::string Graph(const OpSchema& schema) {
    std::string graph;
    for (int i = 0; i < kValues; ++i) graph += RandomValue(absl::StrCat("v", i));
    for (int i = 0; i < kNodes; ++i) {
      Names inputs(Below(4) ? schema.inputs.size() : Below(5));
      Names outputs(Below(4) ? schema.outputs.size() : Below(4));
      for (std::string& input : inputs) input = Below(8) ? absl::StrCat("v", Below(kValues)) : "";
      for (std::string& output : outputs) output = Below(8) ? absl::StrCat("r", ++results_) : "";
      std::string attributes;
      for (const AttributeSchema& attribute : schema.attributes)
        attributes += Below(2) ? RandomAttribute(attribute) : "";
      graph += Node(absl::StrCat(schema.domain, "::", schema.name), inputs, outputs, attributes);
    }
    return graph;
  }

 private:
  static constexpr int kValues = 12;
  static constexpr int kNodes = 12;

  size_t Below(size_t limit) { return random_() % limit; }
  int64_t Number() { return Below(8) ? static_cast<int64_t>(Below(6)) - 2 : Below(2) ? INT64_MAX : INT64_MIN; }

  std::string RandomValue(const std::string& name) {
    if (Below(2)) {
      std::string raw;
      const size_t count = Below(5);
      for (size_t i = 0; i < count; ++i) raw.append(std::bit_cast<std::array<char, 8>>(Number()).data(), 8);
      return Field(5, TensorHead(absl::StrCat(name, ":int64[", count, "]")) + Field(9, raw));
    }
    constexpr const char* kDims[] = {"0,", "1,", "2,", "3,", "n,", "?,", "9223372036854775807,"};
    std::string dims;
    for (size_t rank = Below(5); rank > 0; --rank) dims += kDims[Below(std::size(kDims))];
    return Input(absl::StrCat(name, Below(8) ? absl::StrCat(":int64[", dims, "]") : ""));
  }

  std::string RandomAttribute(const AttributeSchema& attribute) {
    if (attribute.kind == AttributeKind::kGraph)
      return Subgraph(attribute.name, Input("i") + Output("i") + Output("v0"));
    if (attribute.kind == AttributeKind::kString)
      return Text(attribute.name, Below(2) ? "SAME_UPPER" : "...a,ab->b...");
    std::vector<int64_t> items(Below(5));
    for (int64_t& item : items) item = Number();
    return attribute.is_list ? Ints(attribute.name, items) : Int(attribute.name, Number());
  }

  std::mt19937 random_{testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle) + 1U};
  int results_ = 0;
};

TEST(Rules, SurviveAnyOperandsAndAttributes) {
  RandomNodes random;
  std::map<std::pair<std::string, int>, std::string> graphs;  // One model for each opset.
  for (const auto& [domain, name] : Dialect::Get("onnx").OpNames()) {
    for (const OpSchema& version : Dialect::Get("onnx").Versions(domain, name)) {
      if (version.Section("shape"))
        graphs[{version.domain, version.since}] +=
            Node("private::Holder", {}, {}, Subgraph("body", random.Graph(version)));
    }
  }
  for (const auto& [opset, graph] : graphs) {
    const absl::Status status = OpenBytes(Model(graph, 21, Opset(opset.first, opset.second))).status();
    EXPECT_TRUE(status.ok()) << opset.first << " " << opset.second << ": " << status;
  }
}

}  // namespace
}  // namespace oplens::test::onnx_file
