// The `origins` command on the output of real converters, and on chains of files.
#include <absl/strings/match.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kFolders[] = {"bert", "detector", "early_exit", "flex", "grappler", "resnet_qdq", "transformer"};

std::string DataFile(const std::string& folder, const std::string& stem) {
  for (const auto& entry : fs::directory_iterator(fs::path("tests/unit/lineage/data") / folder)) {
    if (entry.path().stem() == stem) return entry.path();
  }
  throw std::runtime_error("no such file in " + folder);
}

std::vector<std::string> NamesOf(const json& node) {
  std::vector<std::string> names;
  for (const json& origin : node.at("origins")) names.push_back(origin.at("name"));
  return names;
}

bool IsAllowed(const json& row, const std::string& name) {
  const auto lists = [&](const char* key) { return std::ranges::count(row.value(key, json::array()), json(name)) > 0; };
  const auto holds = [&](const json& scope) { return absl::StartsWith(name, scope.get<std::string>()); };
  return lists("must") || lists("may") || std::ranges::any_of(row.value("scopes", json::array()), holds);
}

TEST(Conversions, OriginsAreThoseThatRunningBothModelsShows) {
  for (const char* folder : kFolders) {
    const json reply = OplensJson({"origins", DataFile(folder, "made"), "--source", DataFile(folder, "source")});
    std::map<json, std::vector<std::string>> claims;
    for (const json& node : reply.at("nodes")) claims[{node.at("graph"), node.at("index")}] = NamesOf(node);
    const json rows = json::parse(ReadFile(DataFile(folder, "origins")));
    ASSERT_FALSE(rows.empty());
    for (const json& row : rows) {
      const std::vector<std::string>& claimed = claims.at({row.at("graph"), row.at("index")});
      EXPECT_THAT(claimed, testing::IsSupersetOf(row.at("must").get<std::vector<std::string>>())) << folder;
      for (const std::string& name : claimed) EXPECT_TRUE(IsAllowed(row, name)) << folder << " " << name;
    }
  }
}

TEST(Conversions, UnrelatedModelsGetNoLinks) {
  for (const char* made : kFolders) {
    for (const char* source : kFolders) {
      if (made == source) continue;
      const json reply = OplensJson({"origins", DataFile(made, "made"), "--source", DataFile(source, "source")});
      EXPECT_NE(reply["sources"][0]["mismatch"], "") << made << " from " << source;
      // What the file alone tells still holds.
      EXPECT_EQ(reply.at("nodes"), OplensJson({"origins", DataFile(made, "made")}).at("nodes"));
    }
  }
}

// A convolution with a scale, a shift and an activation; two transposes that cancel; and a hard swish.
class ChainTest : public testing::Test {
 protected:
  static constexpr const char* kImage = "float32[1,4,4,4]";

  static int Start(TfliteFile& file, const std::string& name, const char* activation) {
    return file.Apply(
        "CONV_2D",
        {file.Input("image", kImage), file.Constant("filter", "float32[4,1,1,4]"), file.Constant("bias", "float32[4]")},
        name, kImage, {{"fused_activation_function", activation}});
  }

  std::string Original() {
    TfliteFile file;
    int x = Start(file, "stem/conv", "NONE");
    x = file.Apply("MUL", {x, file.Constant("scale", "float32[4]")}, "stem/bn/mul", kImage);
    x = file.Apply("ADD", {x, file.Constant("shift", "float32[4]")}, "stem/bn/add", kImage);
    x = file.Apply("RELU6", {x}, "stem/relu6", kImage);
    for (const char* name : {"to_nchw", "to_nhwc"})
      x = file.Apply("TRANSPOSE", {x, file.Constant("perm", "int32[4]")}, name, kImage);
    file.Output(file.Apply("HARD_SWISH", {x}, "block/swish", kImage));
    DebugLocations locations;
    locations.Attach(file, {locations.Name("stem/conv", locations.File("net.py", 12))});
    return scratch_.Write("original.tflite", file.Bytes());
  }

  std::string Fused() {
    TfliteFile file;
    file.Output(file.Apply("HARD_SWISH", {Start(file, "stem/bn/add/Conv2D", "RELU6")}, "block/swish", kImage));
    return scratch_.Write("fused.tflite", file.Bytes());
  }

  // With names that say nothing.
  std::string Lowered(const std::map<uint32_t, std::vector<uint32_t>>& op_table = {}) {
    TfliteFile file{.dialect = "circle"};
    const int conv = Start(file, "a", "RELU6");
    int x = file.Apply("ADD", {conv, file.Constant("three", "float32[]")}, "b", kImage);
    x = file.Apply("MUL", {conv, file.Apply("RELU6", {x}, "c", kImage)}, "d", kImage);
    file.Output(file.Apply("MUL", {x, file.Constant("sixth", "float32[]")}, "e", kImage));
    file.metadata = {{"ONE_source_table", OneSourceTable({{0, "stem/bn/add/Conv2D"}, {1, "block/swish"}})},
                     {"ONE_op_table", OneOpTable(op_table)}};
    return scratch_.Write("lowered.circle", file.Bytes());
  }

  Scratch scratch_;
};

TEST_F(ChainTest, OriginsComposeDownToThePythonLine) {
  const json nodes = OplensJson({"origins", Lowered(), "--source", Original(), "--source", Fused()}).at("nodes");
  EXPECT_THAT(NamesOf(nodes[0]), ElementsAre("stem/conv", "stem/bn/mul", "stem/bn/add", "stem/relu6"));
  const json& first = nodes[0]["origins"][0];
  EXPECT_EQ(first["file"], "net.py");
  EXPECT_EQ(first["line"], 12);
  EXPECT_EQ(first["node"]["source"], 0);
  EXPECT_EQ(first["via"][0]["name"], "stem/bn/add/Conv2D");
  for (int i = 1; i < 5; ++i) {
    EXPECT_THAT(NamesOf(nodes[i]), ElementsAre("block/swish"));
    EXPECT_EQ(nodes[i]["origins"][0]["evidence"], "EVIDENCE_STRUCTURE");  // The weaker of the two links.
  }
}

TEST_F(ChainTest, AnEmptyOpTableGivesWhatAFullOneRecords) {
  const json inferred = OplensJson({"origins", Lowered(), "--source", Fused()}).at("nodes");
  const std::string full = Lowered({{0, {0}}, {1, {1}}, {2, {1}}, {3, {1}}, {4, {1}}});
  const json recorded = OplensJson({"origins", full, "--source", Fused()}).at("nodes");
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(NamesOf(inferred[i]), NamesOf(recorded[i]));
    EXPECT_EQ(recorded[i]["origins"][0]["evidence"], "EVIDENCE_RECORDED");
  }
}

TEST_F(ChainTest, OfGoesForward) {
  const auto of = [&](const char* name) {
    return Oplens({"origins", Lowered(), "--source", Original(), "--source", Fused(), "--of", name});
  };
  EXPECT_THAT(of("stem/bn").out, testing::AllOf(HasSubstr("0:0  CONV_2D"), testing::Not(HasSubstr("0:1"))));
  EXPECT_THAT(of("to_nchw").out, HasSubstr("removed: 1 source node\n  TRANSPOSE  to_nchw"));
  const Finished typo = of("stem/cnv");
  EXPECT_EQ(typo.status, 2);
  EXPECT_THAT(typo.err, HasSubstr("did you mean \"stem/conv\""));
}

TEST_F(ChainTest, ErrorsNameTheFileAtFault) {
  EXPECT_THAT(Oplens({"origins", Lowered(), "--source", "absent.tflite"}).err,
              HasSubstr("absent.tflite: no such file"));
}

TEST_F(ChainTest, AServerNoticesThatASourceWasRewritten) {
  const std::string model = Fused(), source = scratch_.Write("source.tflite", ReadFile(model));
  Daemon daemon({"--root", scratch_.path()});
  const auto first_origins = [&] {
    return NamesOf(OplensJson({"origins", model, "--source", source, "--server", daemon.address()})["nodes"][0]);
  };
  EXPECT_THAT(first_origins(), ElementsAre("stem/bn/add/Conv2D"));
  fs::rename(Original(), source);
  EXPECT_THAT(first_origins(), testing::Contains("stem/conv"));
}

}  // namespace
}  // namespace oplens::test
