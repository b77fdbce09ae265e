#include "core/diff/diff.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "core/lineage/lineage.h"
#include "tests/support/onnx_file.h"
#include "tests/support/programs.h"
#include "tests/support/recipe.h"
#include "tests/support/sketch.h"
#include "tests/support/tensorflow_file.h"
#include "tests/support/tflite_file.h"
#include "tests/unit/diff/lines.h"

namespace oplens::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Its weights span several blocks.
struct Dense {
  TfliteFile File() const {
    TfliteFile file;
    const int x = file.Input("x", "float32[1,200]");
    const int y = file.Apply("FULLY_CONNECTED", {x, file.Constant("w", "float32[200,200]", Pack(weights)), -1}, "y",
                             "float32[1,200]");
    file.Output(file.Apply(last_op, {y}, "z", "float32[1,200]", options));
    return file;
  }
  std::string Bytes() const { return File().Bytes(); }

  std::vector<float> weights = std::vector<float>(40000, 1);
  std::string last_op = "SOFTMAX";
  TfliteOptions options = {{"beta", 1.0}};
};

TEST(Diff, OfAFileAndItsCopyIsEmpty) {
  for (const auto& seeds : {TfliteSeeds(), TensorflowSeeds(), OnnxSeeds()}) {
    for (const std::string& bytes : seeds) EXPECT_THAT(Lines(bytes, bytes), IsEmpty());
  }
}

TEST(Diff, AndLineageTakeAnyModelThatOpens) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  int opened = 0;
  for (const auto& seeds : {TfliteSeeds(), TensorflowSeeds(), OnnxSeeds()}) {
    for (const std::string& bytes : seeds) {
      const auto original = Must(OpenBytes(bytes));
      for (int round = 0; round < 25; ++round) {
        std::string mutated = bytes;
        for (int i = 0; i <= round % 3; ++i) mutated[random() % mutated.size()] = static_cast<char>(random() % 128);
        const auto model = OpenBytes(mutated);
        if (!model.ok()) continue;
        ++opened;
        EXPECT_TRUE(Diff::Between(*original, **model).ok() && Diff::Between(**model, *original).ok());
        EXPECT_TRUE(Lineage::Trace(*original, **model).ok() && Lineage::Trace(**model, *original).ok());
        EXPECT_THAT(Lines(mutated, mutated), IsEmpty());
      }
    }
  }
  EXPECT_GT(opened, 50);
}

TEST(Diff, OfOneInsertedConvolutionIsOneAddition) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto names = seed % 2 ? Recipe::Names::kCounted : Recipe::Names::kNone;
    Recipe recipe = Recipe::Random(random, 40);
    const auto before = recipe.Build(names).model;
    const size_t at = random() % (recipe.layers.size() - 1);
    recipe.InsertAfter(at, "CONV_2D", 7);
    std::vector<std::string> lines = Lines(*before, *recipe.Build(names).model);
    std::erase_if(lines, [](const std::string& line) { return line.starts_with("model output 0"); });  // Renamed.
    EXPECT_THAT(lines, ElementsAre(absl::StrCat("+0:", at + 1))) << "seed " << seed;
  }
}

TEST(Diff, FindsOneChangedWeight) {
  Dense changed;
  changed.weights[39000] = 1.5;
  EXPECT_THAT(Lines(Dense().Bytes(), changed.Bytes()), ElementsAre(HasSubstr(": 1 of 40000 elements differs, by 0.5")));
}

TEST(Diff, FindsAChangedOptionOrOp) {
  EXPECT_THAT(Lines(Dense().Bytes(), Dense{.options = {{"beta", 2.0}}}.Bytes()), ElementsAre(HasSubstr("0:1 beta: 1")));
  EXPECT_THAT(Lines(Dense().Bytes(), Dense{.last_op = "TANH", .options = {}}.Bytes()),
              ElementsAre("0:1 op: SOFTMAX -> TANH"));
}

TEST(Diff, FindsChangedTypesQuantizationAndSignatures) {
  TfliteFile before = Dense().File(), after = before;
  after.tensor(2).type = "int8[1,200]";
  after.Quantize(2, {0.5});
  before.Sign("run");
  after.tensor(0).name = "features";
  after.Sign("run");
  EXPECT_THAT(
      Lines(before.Bytes(), after.Bytes()),
      ElementsAre("model run input \"x\": float32[1,200] -> ", "model run input \"features\":  -> float32[1,200]",
                  "0:0 output: float32[1,200] -> int8[1,200]", "0:0 output:  -> scale 0.5, zero point 0"));
}

TEST(Diff, FindsRewiring) {
  using namespace onnx_file;
  const auto build = [](const Names& operands) {
    return onnx_file::Model(Input("x:float32[4]") + onnx_file::Node("Relu", {"x"}, {"a"}) +
                            onnx_file::Node("Tanh", {"a"}, {"b"}) + onnx_file::Node("Sub", operands, {"y"}) +
                            Output("y"));
  };
  EXPECT_THAT(Lines(build({"b", "x"}), build({"b", "a"})), ElementsAre("0:2 B: \"x\" -> 0:0 \"a\""));
}

TEST(Diff, ComparesAConstantNodeWhereItIsReadHoweverItIsStored) {
  const auto build = [](string_view elements) {
    return absl::StrCat(R"(node { name: "x" op: "Placeholder" }
      node { name: "c" op: "Const" attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 2 } } )",
                        elements, R"( } } } } node { name: "y" op: "Add" input: ["x", "c"] })");
  };
  EXPECT_THAT(Lines(build("int_val: 1"), build(R"(tensor_content: "\1\0\0\0\1\0\0\0")")), IsEmpty());
  EXPECT_THAT(Lines(build("int_val: 1"), build("int_val: [1, 2]")), ElementsAre("0:2 y: [1,1] -> [1,2]"));
}

TEST(Diff, IgnoresOptionsThatHoldGeneratedNames) {
  const auto build = [](int number) {
    return absl::StrCat(R"(node { name: "x" op: "Placeholder" } node { name: "y" op: "Relu" input: "x"
                                   attr { key: "_gradient_op_type" value { s: "CustomGradient-)",
                        number, "\" } } }");
  };
  EXPECT_THAT(Lines(build(1), build(2)), IsEmpty());
}

TEST(Diff, LooksInsideBranches) {
  using namespace onnx_file;
  const auto build = [](string_view op) {
    const auto branch = [](string_view its_op) { return onnx_file::Node(its_op, {"x"}, {"r"}) + Output("r"); };
    return onnx_file::Model(
        Input("c:bool[]") + Input("x:float32[4]") + Output("y") +
        onnx_file::Node("If", {"c"}, {"y"},
                        Subgraph("then_branch", branch("Relu")) + Subgraph("else_branch", branch(op))));
  };
  EXPECT_THAT(Lines(build("Abs"), build("Neg")), ElementsAre(HasSubstr(":0 op: Abs -> Neg")));
}

TEST(DiffCommand, ExitsOneOnADifferenceAndTwoOnAnError) {
  const Scratch scratch;
  const std::string before = scratch.Write("old.tflite", Dense().Bytes());
  const std::string after = scratch.Write("new.tflite", Dense{.options = {{"beta", 2.0}}}.Bytes());
  const Finished same = Oplens({"diff", before, before});
  EXPECT_EQ(same.status, 0);
  EXPECT_EQ(same.out, "no differences\n");
  EXPECT_EQ(Oplens({"diff", before, after, "--json"}).status, 1);
  const Finished judged = Oplens({"diff", before, after, "--backend", "xnnpack@2.19"});
  EXPECT_EQ(judged.status, 1);
  EXPECT_THAT(judged.out,
              HasSubstr("xnnpack@2.19 takes 1 of 2 nodes in 1 partition; before, 2 of 2 nodes in 1 partition"));
  EXPECT_THAT(judged.out, HasSubstr("the new model runs in part; the old one runs\n"));
  EXPECT_THAT(judged.out, HasSubstr("supported -> unsupported"));
  const Finished missing = Oplens({"diff", "absent.tflite", after});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("absent.tflite"));
}

TEST(DiffCommand, NoticesSideFilesThatChangeOrAreMissing) {
  using namespace onnx_file;
  const Scratch scratch;
  const std::string bytes =
      onnx_file::Model(Input("x:float32[2]") + Field(5, ExternalTensor("w:float32[2]", "w.bin", 0, 8)) +
                       onnx_file::Node("Add", {"x", "w"}, {"y"}) + Output("y"));
  const std::string before = scratch.Write("old/net.onnx", bytes), after = scratch.Write("new/net.onnx", bytes);
  scratch.Write("new/w.bin", Pack<float>({1, 2}));
  Daemon daemon({"--root", scratch.path()});
  const auto diff = [&] { return Oplens({"diff", before, after, "--server", daemon.address()}); };
  EXPECT_THAT(diff().err, HasSubstr("the graphs are, but 1 of the constants or files could not be compared"));
  scratch.Write("old/w.bin", Pack<float>({1, 3}));
  EXPECT_THAT(diff().out, HasSubstr("B: [1,3] -> [1,2]"));
}

TEST(DiffCommand, ComparesASavedModelsCheckpointAndAssets) {
  const Scratch scratch;
  for (const std::string folder : {"old/", "new/"}) {
    scratch.Write(folder + "saved_model.pbtxt",
                  R"(meta_graphs { graph_def { node { name: "v" op: "VarHandleOp" } } })");
    scratch.Write(folder + "variables/variables.data-00000-of-00001", "1234");
    scratch.Write(folder + "assets/words/en.txt", "a");
  }
  const auto diff = [&] { return Oplens({"diff", scratch.path() / "old", scratch.path() / "new"}); };
  scratch.Write("new/variables/.DS_Store", "x");
  EXPECT_TRUE(Prints(diff(), 0, {"no differences"}));

  scratch.Write("new/variables/variables.data-00000-of-00001", "1235");
  std::filesystem::rename(scratch.path() / "new/assets/words", scratch.path() / "new/assets/terms");
  EXPECT_TRUE(Prints(diff(), 1,
                     {"variables/variables.data-00000-of-00001: the stored bytes differ",
                      "assets/words/en.txt: removed", "assets/terms/en.txt: added"}));
}

TEST(DiffCommand, CannotTellWhenACheckpointIsOutOfReach) {
  const Scratch scratch;
  scratch.Write("elsewhere/secret", "1234");
  for (const std::string folder : {"old/", "new/"}) {
    scratch.Write(folder + "saved_model.pbtxt",
                  R"(meta_graphs { graph_def { node { name: "v" op: "VarHandleOp" } } })");
    std::filesystem::create_directory_symlink("../elsewhere", scratch.path() / folder / "variables");
  }
  EXPECT_TRUE(Prints(Oplens({"diff", scratch.path() / "old", scratch.path() / "new"}), 2, {"cannot tell"}));
  EXPECT_THAT(Oplens({"info", scratch.path() / "old"}).out, testing::Not(HasSubstr("secret")));
}

TEST(Diff, ComparesNarrowWeightsByElement) {
  const auto file = [](const char* type, const std::string& bytes) {
    TfliteFile result;
    result.Output(result.Apply("DEQUANTIZE", {result.Constant("w", type, bytes)}, "y", "float32[9]"));
    return result.Bytes();
  };
  const std::string zeros(16, '\0');
  EXPECT_THAT(Lines(file("float16[9]", zeros + "\x01\x3C"), file("float16[9]", zeros + "\x01\xBC")),
              ElementsAre("0:0 input: 1 of 9 elements differs, by 2.00195"));
  EXPECT_THAT(Lines(file("int4[9]", "\x11\x11\x11\x11\x01"), file("int4[9]", "\x11\xF2\x11\x11\x71")),
              ElementsAre("0:0 input: 2 of 9 elements differ, by at most 2"));
}

// Wide enough that work for each pair of a join's operands would not end.
TEST(Diff, FollowsBranchesIntoAWideJoin) {
  constexpr int kBranches = 50'000;
  const auto model = [](bool has_casts) {
    Sketch sketch("onnx");
    sketch.Input("x:float32[4]");
    std::vector<std::string> ends;
    for (int i = 0; i < kBranches; ++i) {
      const std::string branch = absl::StrCat("b", i), rest = absl::StrCat("r", i);
      sketch.Node("Split", {"x"}, {branch, rest});
      if (has_casts) sketch.Node("Cast", {branch}, {ends.emplace_back(absl::StrCat("c", i))});
      if (!has_casts) ends.push_back(branch);
      ends.push_back(rest);
    }
    sketch.Node("Concat", ends, {"y"});
    return sketch.Finish({"y"});
  };
  const auto before = model(true), after = model(false);
  EXPECT_EQ(Must(Diff::Between(*before, *after)).nodes.size(), kBranches);
  EXPECT_EQ(Must(Lineage::Trace(*before, *after)).linked_count(), kBranches + 1);
}

TEST(DiffCommand, JoinsPages) {
  TfliteFile before, after;
  before.Output(before.Input("x", "float32[1]"));
  int x = after.Input("x", "float32[1]");
  for (int i = 0; i < 3000; ++i) x = after.Apply("ABS", {x}, std::string(500, 'n'), "float32[1]");
  after.Output(x);
  const Scratch scratch;
  const nlohmann::json reply =
      OplensJson({"diff", scratch.Write("old.tflite", before.Bytes()), scratch.Write("new.tflite", after.Bytes())});
  EXPECT_EQ(reply["nodes"].size(), 3000);
  EXPECT_EQ(reply["summary"]["addedCount"], 3000);
}

}  // namespace
}  // namespace oplens::test
