#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>

#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using absl::StrContains;
using Json = nlohmann::json;

size_t Count(string_view text, string_view part) {
  return std::vector<string_view>(absl::StrSplit(text, part)).size() - 1;
}

TfliteFile Net(const std::string& scope = "b", const std::string& op = "MyOp") {
  TfliteFile file;
  int x = file.Input("x", "float32[1,4]");
  x = file.Apply("RELU", {x}, "a/first", "float32[1,4]");
  x = file.Apply("ADD", {file.Constant("w", "float32[1,4]"), x}, "a/second", "float32[1,4]");
  x = file.Apply(op, {x}, scope + "/mine", "float32[1,4]");
  file.Output(file.Apply("RELU", {x}, scope + "/last", "float32[1,4]"));
  return file;
}

class Export : public testing::Test {
 protected:
  Finished Run(const TfliteFile& file, std::vector<std::string> options) {
    options.insert(options.begin(), {"export", scratch_.Write("net.tflite", file.Bytes())});
    return Oplens(options);
  }
  std::string Text(const TfliteFile& file, const std::vector<std::string>& options) {
    const Finished finished = Run(file, options);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
  }
  // As Graphviz itself reads it.
  Json Dot(const TfliteFile& file, const std::vector<std::string>& options = {}) {
    return Json::parse(Process({"dot", "-Tjson", scratch_.Write("net.dot", Text(file, options))}).Wait().out);
  }

  Scratch scratch_;
};

// The lines that Graphviz would draw in the box with this id.
std::vector<std::string> Lines(const Json& graph, const std::string& id) {
  std::vector<std::string> lines;
  for (const Json& object : graph["objects"]) {
    if (object.value("id", "") != id) continue;
    for (const Json& step : object["_ldraw_"]) {
      if (step.contains("text")) lines.push_back(step["text"]);
    }
  }
  return lines;
}

TEST_F(Export, DotHasScopesAsClustersAndVerdictsAsMarks) {
  const Json graph = Dot(Net(), {"--backend", "xnnpack@2.19"});
  EXPECT_EQ(graph["_subgraph_cnt"], 2);
  EXPECT_EQ(graph["edges"].size(), 5);
  EXPECT_EQ(Lines(graph, "0:0"), (std::vector<std::string>{"✓ RELU", "first", "float32[1,4]"}));
  EXPECT_EQ(Lines(graph, "0:2").at(0), "✗ MyOp");
  EXPECT_EQ(Lines(Dot(Net(), {"--backend", "xnnpack@2.19", "--partitions"}), "0:3").at(2), "partition 1");
}

TEST_F(Export, SvgShowsTheChosenPart) {
  const auto nodes = [&](std::vector<std::string> options) {
    options.insert(options.end(), {"--format", "svg"});
    return Count(Text(Net(), options), "class=\"box node");
  };
  EXPECT_EQ(nodes({}), 4);
  EXPECT_EQ(nodes({"--scope", "a"}), 2);
  EXPECT_EQ(nodes({"--boxes", "4"}), 0);
  EXPECT_EQ(nodes({"--around", "0:1", "--depth", "1"}), 3);
  EXPECT_EQ(Count(Text(Net(), {"--format", "svg"}), "class=\"link\""), 5);
}

TEST_F(Export, DrawsEmptyAndRecursiveGraphs) {
  EXPECT_TRUE(StrContains(Text(TfliteFile(), {"--format", "svg"}), "</svg>"));
  TfliteFile file;
  for (const char* next : {"loop", "empty"}) {
    const int x = file.Input("x", "float32[4]");
    file.Output(file.Apply("WHILE", {x}, "y", "float32[4]", {{"cond_subgraph_index", 2}, {"body_subgraph_index", 1}}));
    file.Subgraph(next);
  }
  EXPECT_EQ(Count(Text(file, {"--format", "svg"}), "<title>runs"), 4);
}

TEST_F(Export, NamesStayText) {
  const std::string name = "<b>\"&lt;\\N\x1b\n\xff\\";
  const TfliteFile file = Net(name, name);
  EXPECT_EQ(Lines(Dot(file), "0:2").at(0), R"(<b>"&lt;\N\x1b\x0a\xff\)");
  for (const std::string format : {"svg", "dot", "model-explorer"}) {
    const std::string text = Text(Net(name + "\uFFFE\uFFFF", name), {"--format", format});
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos) << format;
    if (format == "svg") {
      const std::string parse = "import sys, xml.dom.minidom as xml; xml.parse(sys.argv[1])";
      EXPECT_EQ(Process({"python3", "-c", parse, scratch_.Write("net.svg", text)}).Wait().status, 0);
      EXPECT_TRUE(StrContains(text, ">&lt;b&gt;&quot;&amp;lt;"));
    } else if (format == "model-explorer") {
      EXPECT_TRUE(Json::accept(text));
    }
  }
}

TEST_F(Export, ModelExplorerHasSummariesOriginsAndVerdicts) {
  const Json nodes =
      Json::parse(Text(Net(), {"--format", "model-explorer", "--backend", "xnnpack@2.19"}))["graphs"][0]["nodes"];
  ASSERT_EQ(nodes.size(), 6);
  EXPECT_EQ(nodes[1]["namespace"], "a");
  EXPECT_EQ(nodes[1]["incomingEdges"],
            Json::parse(R"([{"sourceNodeId": "0:0", "sourceNodeOutputId": "0", "targetNodeInputId": "1"}])"));
  std::map<std::string, std::string> attributes;
  for (const Json& attribute : nodes[2]["attrs"]) attributes[attribute["key"]] = attribute["value"];
  EXPECT_EQ(attributes["verdict"], "unsupported");
  EXPECT_EQ(attributes["origin 1"], "b/mine (inferred by name)");
  EXPECT_TRUE(StrContains(attributes["reason 1"], "[custom-op]"));
  EXPECT_TRUE(StrContains(attributes["reason 2"], "[op-listed]"));
  EXPECT_TRUE(StrContains(attributes["summary"], "custom_code: MyOp"));

  const Json scope = Json::parse(Text(Net(), {"--format", "model-explorer", "--scope", "b"}))["graphs"][0]["nodes"];
  ASSERT_EQ(scope.size(), 2);
  EXPECT_TRUE(scope[0]["incomingEdges"].empty());
}

TEST_F(Export, ModelExplorerJoinsPagesAndGraphs) {
  TfliteFile file = Net();
  file.Subgraph("long");
  int x = file.Input("x", "float32[4]");
  for (int i = 0; i < 3000; ++i) x = file.Apply("RELU", {x}, absl::StrCat("n", i), "float32[4]");
  const Json graphs = Json::parse(Text(file, {"--format", "model-explorer"}))["graphs"];
  EXPECT_EQ(graphs[1]["id"], "1: long");
  EXPECT_EQ(graphs[1]["nodes"].size(), 3001);
  EXPECT_TRUE(Json::parse(Text(TfliteFile(), {"--format", "model-explorer"}))["graphs"].empty());
}

TEST_F(Export, SaysWhatIsWrong) {
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"--format", "png"}, "expected dot, svg, model-explorer"},
      {{"--scope", "nowhere"}, "no scope \"nowhere\""},
      {{"--partitions"}, "need a backend"},
      {{"--depth", "2"}, "needs a node"},
      {{"--boxes", "many"}, "whole number"},
      {{"--scope", "a", "--around", "0:1"}, "not both"}};
  for (const auto& [options, complaint] : cases) {
    const Finished finished = Run(Net(), options);
    EXPECT_EQ(finished.status, 2);
    EXPECT_TRUE(StrContains(finished.err, complaint)) << finished.err;
  }
}

TEST_F(Export, DrawsWithNoOtherProgram) {
  const std::string model = scratch_.Write("net.tflite", Net().Bytes());
  EXPECT_TRUE(Prints(Process({"env", "PATH=/nowhere", Program("oplens"), "export", model, "--format", "svg"}).Wait(), 0,
                     {"</svg>"}));
}

}  // namespace
}  // namespace oplens::test
