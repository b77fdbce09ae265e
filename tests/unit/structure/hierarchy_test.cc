#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include <random>

#include "core/structure/labels.h"
#include "tests/support/onnx_file.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

namespace onnx = onnx_file;

std::shared_ptr<const Model> Chain(const std::vector<std::string>& names) {
  Sketch sketch("tflite");
  std::string last = "x";
  sketch.Input("x:float32[4]");
  for (const std::string& name : names) sketch.Node("RELU", {std::exchange(last, name)}, {name + ":float32[4]"});
  return sketch.Finish({last});
}

// A closed group ends in "+", an open one holds its members in brackets, and what is outside starts with "^".
std::string Boxes(const Hierarchy& tree, const View& view, uint32_t parent = View::kTop) {
  std::vector<std::string> words;
  for (uint32_t i = 0; i < view.boxes.size(); ++i) {
    const View::Box& box = view.boxes[i];
    if (box.parent != parent) continue;
    const std::string inside = box.is_open ? "[" + Boxes(tree, view, i) + "]" : tree.is_group(box.member) ? "+" : "";
    words.push_back(absl::StrCat(box.is_outside ? "^" : "", LabelOf(tree, view, box), inside));
  }
  return absl::StrJoin(words, " ");
}

std::string Links(const Hierarchy& tree, const View& view) {
  std::vector<std::string> words;
  words.reserve(view.links.size());
  for (const View::Link& link : view.links) {
    words.push_back(absl::StrCat(LabelOf(tree, view, view.boxes[link.source]),
                                 link.kind == EdgeKind::kCall ? "=>" : ">",
                                 LabelOf(tree, view, view.boxes[link.target])));
  }
  std::ranges::sort(words);
  return absl::StrJoin(words, " ");
}

std::string Boxes(const Hierarchy& tree, const ScopeChoice& choice = {}) {
  return Boxes(tree, Must(ViewScope(tree, choice)));
}
std::string Links(const Hierarchy& tree, const ScopeChoice& choice = {}) {
  return Links(tree, Must(ViewScope(tree, choice)));
}

class Layers : public testing::Test {
 protected:
  std::shared_ptr<const Model> model_ =
      Chain({"net/a/one", "net/a/two;fused/away", "net/b/deep/three", "net/b/deep/four", "net/lone/five", "y"});
  Hierarchy tree_{*model_};
};

TEST_F(Layers, ListsOneLevelWithItsEdges) {
  EXPECT_EQ(Boxes(tree_), "x net+ y y");
  EXPECT_EQ(Boxes(tree_, {.scope = "net"}), "a+ b/deep+ lone/five ^x ^y");
  EXPECT_EQ(Links(tree_, {.scope = "net"}), "a>b/deep b/deep>lone/five lone/five>y x>a");
  EXPECT_EQ(Boxes(tree_, {.scope = "/net/a/"}), "one two ^b/deep+ ^x");
}

TEST_F(Layers, FindsAScopeThatHoldsOneMemberOnly) {
  EXPECT_EQ(Boxes(tree_, {.scope = "net/b"}), Boxes(tree_, {.scope = "net/b/deep"}));
  EXPECT_EQ(Boxes(tree_, {.scope = "net/lone"}), "lone/five ^b/deep+ ^y");
  EXPECT_TRUE(Fails(ViewScope(tree_, {.scope = "net/bb"}).status(), absl::StatusCode::kNotFound, "did you mean"));
}

TEST_F(Layers, OpensGroupsInPlace) {
  EXPECT_EQ(Boxes(tree_, {.reveal = "0:2"}), "x net[a+ b/deep[three four] lone/five] y y");
  EXPECT_EQ(Links(tree_, {.reveal = "0:2"}), "a>three four>lone/five lone/five>y three>four x>a y>y");
  EXPECT_EQ(Boxes(tree_, {.open = {tree_.Id(tree_.FindPath(kMainGraph, "net")), "gone"}}), Boxes(tree_, {.fill = 7}));
  EXPECT_EQ(Boxes(tree_, {.fill = 8}), "x net[a[one two] b/deep[three four] lone/five] y y");
}

TEST_F(Layers, KeepsAScopesIdInAnotherExport) {
  const auto other = Chain({"new/one", "new/two", "net/a/p", "net/a/q"});
  EXPECT_EQ(Boxes(Hierarchy(*other), {.scope = tree_.Id(tree_.FindPath(kMainGraph, "net/a"))}), "p q ^new+ ^net/a/q");
}

TEST_F(Layers, FollowsANeighborhoodBothWays) {
  EXPECT_EQ(Boxes(tree_, ViewNeighborhood(tree_, NodeId{1}, 0)), "net/a/two");
  EXPECT_EQ(Boxes(tree_, ViewNeighborhood(tree_, NodeId{1}, 2)),
            "net/a/two net/a/one net/b/deep/three x net/b/deep/four");
  EXPECT_EQ(ViewNeighborhood(tree_, NodeId{1}, UINT32_MAX).links.size(), 7);
}

TEST(Hierarchy, PutsAConvertersNodesWithTheirNeighbors) {
  Sketch sketch("tflite");
  sketch.Input("x:float32[4]");
  sketch.Constant("w:float16[4]");
  sketch.Node("DEQUANTIZE", {"w"}, {"dequantize:float32[4]"});
  sketch.Node("ADD", {"x", "dequantize"}, {"net/a/add:float32[4]"});
  sketch.Node("QUANTIZE", {"net/a/add"}, {"quantize:int8[4]"});
  sketch.Node("RELU", {"quantize"}, {"net/b/relu:int8[4]"});
  const auto model = sketch.Finish({"net/b/relu"});
  EXPECT_EQ(Boxes(Hierarchy(*model), {.fill = 99}), "x net[a[dequantize add] quantize b/relu] net/b/relu");
}

TEST(Hierarchy, GroupsByRecordedModule) {
  const auto relu = [](const std::string& in, const std::string& out, const std::string& module) {
    return onnx::Node("Relu", {in}, {out},
                      onnx::NodeProperty("pkg.torch.onnx.name_scopes", "['', '" + module + "', 'relu']"));
  };
  const auto model =
      Must(OpenBytes(onnx::Model(onnx::Input("x:float32[4]") + relu("x", "a", "enc.0.act") +
                                 relu("a", "b", "enc.0.out") + relu("b", "c", "enc.1") + onnx::Output("c"))));
  EXPECT_EQ(Boxes(Hierarchy(*model), {.fill = 99}), "x enc[0[a b] c] c");
  EXPECT_EQ(Boxes(Hierarchy(*model), {.scope = "enc.0"}), "a b ^c ^x");
}

TEST(Hierarchy, LinksANodeToTheGraphsThatItRuns) {
  const std::string branch = onnx::Node("Neg", {"r"}, {"n"}) + onnx::Output("n");
  const auto model = Must(
      OpenBytes(onnx::Model(onnx::Input("x:float32[4]") + onnx::Input("c:bool[]") + onnx::Node("Relu", {"x"}, {"r"}) +
                            onnx::Node("If", {"c"}, {"y"},
                                       onnx::Subgraph("then_branch", onnx::Field(2, "then") + branch) +
                                           onnx::Subgraph("else_branch", onnx::Field(2, "else") + onnx::Output("x"))) +
                            onnx::Output("y"))));
  const Hierarchy tree(*model);
  EXPECT_EQ(Links(tree), "c>y r>then x>else x>r y=>else y=>then y>y");
  EXPECT_EQ(Boxes(tree, {.graph = "then"}), "n n ^r");
}

TEST(Hierarchy, CutsLongLevelsIntoRanges) {
  std::vector<std::string> names(1200);
  for (size_t i = 0; i < names.size(); ++i) names[i] = absl::StrCat("n", i);
  const auto model = Chain(names);
  const Hierarchy tree(*model);
  EXPECT_EQ(Boxes(tree), "x 0:0 – 0:499+ 0:500 – 0:999+ 0:1000 – 0:1199+ n1199");
  const View view = Must(ViewScope(tree, {.reveal = "n777"}));
  EXPECT_EQ(view.boxes.size(), 5 + 10 + 50);
  EXPECT_EQ(view.links.size(), view.boxes.size() - 2 - 1);
  EXPECT_EQ(LeavesOf(tree, view).size(), 1202);
}

TEST(Hierarchy, TellsPathsFromIds) {
  const auto model = Chain({"p1/a", "p1/b", "port-9/c", "port-9/d"});
  const Hierarchy tree(*model);
  EXPECT_EQ(Boxes(tree, {.scope = "p1"}), "a b ^x ^port-9+");
  EXPECT_EQ(Boxes(tree, {.scope = "port-9"}), "c d ^p1+ ^port-9/d");
  EXPECT_EQ(Boxes(tree, {.scope = tree.Id(MemberId{4})}), "x ^p1+");
}

TEST(Hierarchy, LimitsItsDepth) {
  std::vector<std::string> names = {"a"};
  for (int i = 0; i < 300; ++i) names.push_back("s/" + names.back());
  const auto model = Chain(names);
  const Hierarchy tree(*model);
  EXPECT_LE(tree.group(tree.parent(MemberId{300})).depth, 40);
}

// Against the definition: each edge is counted on the link between the boxes that hold its ends.
TEST(Hierarchy, AnyViewAccountsForEveryNodeAndEdge) {
  for (int round = 0; round < 40; ++round) {
    std::mt19937 random(round);
    Sketch sketch("tflite");
    sketch.Input("x:float32[4]");
    std::vector<std::string> names = {"x"};
    for (size_t i = 0, count = random() % 400, spread = round % 2 ? 3 : 150; i < count; ++i) {
      std::string name;
      for (size_t depth = random() % 4; depth > 0; --depth) absl::StrAppend(&name, "s", random() % spread, "/");
      absl::StrAppend(&name, "n", i);
      sketch.Node("ADD", {names.back(), names[random() % names.size()]}, {name + ":float32[4]"});
      names.push_back(name);
    }
    const auto model = sketch.Finish({names.back()});
    const Hierarchy tree(*model);
    ScopeChoice choice{.scope = tree.Id(tree.top_down()[round % 3 ? random() % tree.top_down().size() : 0])};
    for (const MemberId group : tree.top_down()) {
      if (random() % 2) choice.open.push_back(tree.Id(group));
    }
    const View view = Must(ViewScope(tree, choice));
    const auto box_of = [&](MemberId member) -> int {
      for (; member != kNoMember; member = tree.parent(member)) {
        const auto found = std::ranges::find(view.boxes, member, &View::Box::member);
        if (found != view.boxes.end()) return found->is_outside ? -1 : found - view.boxes.begin();
      }
      return -1;
    };
    std::map<std::pair<int, int>, int> expected, actual;
    const std::vector<MemberId> all = LeavesOf(tree, Must(ViewScope(tree, {})));
    ASSERT_EQ(absl::flat_hash_set<MemberId>(all.begin(), all.end()).size(), model->node_count() + 2);
    for (const MemberId leaf : all) {
      tree.ForEachEdgeInto(leaf, [&](const Edge& edge) {
        if (box_of(edge.source) != box_of(leaf)) ++expected[{box_of(edge.source), box_of(leaf)}];
      });
    }
    for (const View::Link& link : view.links) {
      actual[{box_of(view.boxes[link.source].member), box_of(view.boxes[link.target].member)}] += link.count;
    }
    ASSERT_EQ(actual, expected) << "round " << round;
  }
}

TEST(Hierarchy, TakesEveryKindOfModel) {
  std::vector<std::string> files = TfliteSeeds();
  std::ranges::copy(OnnxSeeds(), std::back_inserter(files));
  for (const std::string& file : files) {
    const auto model = Must(OpenBytes(file));
    const Hierarchy tree(*model);
    const View view = Must(ViewScope(tree, {.fill = View::kMostBoxes}));
    EXPECT_EQ(std::ranges::count_if(view.boxes, [&](const View::Box& box) { return tree.is_node(box.member); }),
              model->node_count());
    for (const View::Box& box : view.boxes) EXPECT_EQ(tree.FindId(tree.Id(box.member)), box.member);
  }
}

TEST(Labels, AbridgeKeepsCharactersWhole) {
  EXPECT_EQ(Abridge("abcdefgh", 8), "abcdefgh");
  EXPECT_EQ(Abridge("abcdefghi", 8), "ab…ghi");
  EXPECT_EQ(Abridge("aéééééb", 8), "a…éb");
}

// Blocks of six nodes, each with weights of the given width.
std::shared_ptr<const Model> Blocks(const std::vector<std::pair<std::string, int>>& blocks) {
  Sketch sketch("tflite");
  std::string last = "x";
  sketch.Input("x:float32[4]");
  for (const auto& [name, width] : blocks) {
    sketch.Constant(absl::StrCat(name, "/w:float32[", width, "]"));
    for (int i = 0; i < 6; ++i) {
      const std::string result = absl::StrCat(name, "/n", i);
      sketch.Node(i ? "ADD" : "MUL", {std::exchange(last, result), name + "/w"}, {result + ":float32[4]"});
    }
  }
  return sketch.Finish({last});
}

TEST(Outline, GathersOnlyBlocksThatAreAlikeInNameOpsAndWeights) {
  const auto model = Blocks({{"in", 4}, {"l0", 4}, {"l1", 4}, {"l2", 4}, {"l3", 1}, {"q", 4}, {"k", 4}});
  const Hierarchy tree(*model, true, {});
  EXPECT_EQ(Boxes(tree), "x in+ l0 – l2+ l3+ q+ k+ k/n5");
  EXPECT_EQ(tree.group(tree.members(tree.root())[2]).repeats, 3);
  EXPECT_EQ(Boxes(tree, {.fill = 16}), "x in+ l0 – l2[l0+ l1+ l2+] l3+ q+ k+ k/n5");
  EXPECT_EQ(Boxes(Hierarchy(*model)), "x in+ l0+ l1+ l2+ l3+ q+ k+ k/n5");
}

TEST(Outline, FindsPeriodsAndMarksAScopeThatIsAllRepeats) {
  const auto model = Blocks({{"net/a0", 4}, {"net/f0", 1}, {"net/a1", 4}, {"net/f1", 1}});
  const Hierarchy tree(*model, true, {});
  EXPECT_EQ(tree.group(tree.FindPath(kMainGraph, "net")).repeats, 2);
  EXPECT_EQ(Boxes(tree, {.fill = 16}), "x net[a0+ f0+ a1+ f1+] net/f1/n5");
}

TEST(Outline, FoldsConstantsAndShapesUnlessTheyAreAskedFor) {
  Sketch sketch("tflite");
  sketch.Input("x:float32[4]");
  sketch.Constant("packed:float16[4]");
  sketch.Constant("table:float32[512,4]");
  sketch.Node("DEQUANTIZE", {"packed"}, {"w:float32[4]"});
  sketch.Node("SHAPE", {"x"}, {"size:int32[1]"});
  sketch.Node("NEG", {"size"}, {"index:int32[1]"});
  sketch.Node("GATHER", {"table", "index"}, {"position:float32[1,4]"});
  sketch.Node("ADD_N", {"x", "w", "position"}, {"y:float32[4]"});
  const auto model = sketch.Finish({"y", "size"});
  const Hierarchy tree(*model, true, {});
  EXPECT_EQ(Boxes(tree), "x w size index position y y size");
  EXPECT_EQ(Boxes(tree, {.fold = true}), "x size position y y size");
  EXPECT_EQ(Links(tree, {.fold = true}), "position>y size>size x>size x>y y>y");
  EXPECT_EQ(Boxes(tree, {.reveal = "index", .fold = true}), "x size index position y y size");
  const auto is_first = [](MemberId member) { return Index(member) == 0; };
  EXPECT_EQ(Boxes(tree, {.fold = true, .stands_out = is_first}), "x w size position y y size");
}

TEST(Outline, GathersLooseNodesButNotAroundAModule) {
  std::vector<std::string> names;
  for (const auto& [scope, count] : {std::pair("net/big/7", 60), {"net", 8}, {"net/big/8", 2}, {"net", 4}}) {
    for (int i = 0; i < count; ++i) names.push_back(absl::StrCat(scope, "/n", names.size()));
  }
  const auto model = Chain(names);
  const Hierarchy tree(*model, true, {});
  const auto inside = [&](const std::string& scope) {
    const std::string boxes = Boxes(tree, {.scope = scope});
    return boxes.substr(0, boxes.find(" ^"));
  };
  EXPECT_EQ(inside("net"), "big+ RELU+ RELU+");
  EXPECT_EQ(inside("net/big"), "big.7+ big.8+");
}

TEST(Outline, GathersInputsOfOneType) {
  Sketch sketch("tflite");
  for (const char* input : {"k0:float32[4]", "mask:float32[1]", "v0:float32[4]", "k1:float32[4]", "v1:float32[4]"}) {
    sketch.Input(input);
  }
  sketch.Node("ADD_N", {"k0", "mask", "v0", "k1", "v1"}, {"y:float32[4]"});
  const auto model = sketch.Finish({"y"});
  EXPECT_EQ(Links(Hierarchy(*model, true, {}), {.fold = true}), "k0 – v1>y mask>y y>y");
}

TEST(Outline, KeepsEveryNodeOnceInALongRepetitiveModel) {
  std::mt19937 random(19);
  std::vector<std::pair<std::string, int>> blocks;
  blocks.reserve(600);
  for (int i = 0; i < 600; ++i) blocks.emplace_back(absl::StrCat("b", i), i < 300 || random() % 3 ? 4 : 1);
  const auto model = Blocks(blocks);
  const Hierarchy tree(*model, true, {});
  EXPECT_EQ(LeavesOf(tree, Must(ViewScope(tree, {}))).size(), tree.leaf_count());
  for (const MemberId group : tree.top_down()) {
    EXPECT_LE(tree.members(group).size(), 102);
    EXPECT_EQ(tree.FindId(tree.Id(group)), group);
    for (const MemberId member : tree.members(group)) EXPECT_EQ(tree.parent(member), group);
  }
}

}  // namespace
}  // namespace oplens::test
