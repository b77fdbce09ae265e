#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "core/containers/zip.h"
#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/readers/open_model.h"
#include "core/readers/pt2/symbolic_size.h"
#include "tests/support/container_files.h"
#include "tests/support/programs.h"

namespace oplens::test {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kBranches = "tests/unit/pt2/data/branches.pt2";
constexpr const char* kProgram = "branches/models/model.json";

std::map<std::string, std::string> MembersOf(const char* path) {
  const std::string bytes = ReadFile(path);
  std::map<std::string, std::string> members;
  for (const ContainerMember& member : ListZip(*Must(File::Open(path, {"/"})))) {
    members[member.name] = bytes.substr(member.stored.offset, member.stored.size);
  }
  return members;
}

// The test's export, with a change to one member.
std::string Edited(const std::string& member, string_view from, string_view to) {
  std::map<std::string, std::string> members = MembersOf(kBranches);
  if (absl::StrReplaceAll({{from, to}}, &members.at(member)) == 0) throw std::runtime_error("nothing to replace");
  return ZipArchive(members, ZipStyle::kZip64);
}

std::optional<std::vector<double>> ElementsOf(const Model& model, string_view name) {
  for (const ValueId value : model.values()) {
    if (model[model[value].name] == name) return ReadNumbers(model, model[value].constant);
  }
  throw std::runtime_error("no such value");
}

TEST(Pt2, NodesHaveTheirOpsTypesModulesAndLines) {
  const nlohmann::json conv = OplensJson({"nodes", "deploy/samples/gated.pt2", "conv2d_1"})["nodes"][0];
  EXPECT_EQ(conv["op"], "conv2d");
  EXPECT_EQ(conv["inputs"][1]["name"], "blocks.0.conv.weight");
  EXPECT_EQ(conv["outputs"][0]["type"], "float32[1,8,8,8]");
  EXPECT_EQ(conv["origins"][0]["module"], "blocks.0.conv");
  EXPECT_EQ(conv["origins"][0]["moduleClass"], "torch.nn.modules.conv.Conv2d");
  EXPECT_EQ(conv["origins"][0]["file"], "/project/nets.py");
  EXPECT_EQ(conv["origins"][0]["line"], 24);
  // Three convolutions onto 8 x 8 x 8, and a linear layer.
  EXPECT_EQ(OplensJson({"info", "deploy/samples/gated.pt2"})["cost"]["macs"],
            std::to_string(512 * (27 + 72 + 72) + 32));
}

TEST(Pt2, SizesAreSymbolicAndCostsAreFormulas) {
  const auto model = Must(OpenModel(kBranches));
  const Graph& main = (*model)[kMainGraph];
  ASSERT_EQ(main.inputs.count, 1);
  EXPECT_THAT(TypeText(*model, (*model)[(*model)[main.outputs][0]].type),
              testing::MatchesRegex(R"(float32\[2\*s[0-9]+,3\])"));
  // 4 x 6 for the linear layer, 4 x 4 under no_grad, and 4 x 6 after the branch.
  EXPECT_THAT(OplensJson({"info", kBranches})["cost"]["macsFormula"].get<std::string>(),
              testing::MatchesRegex(R"(64\*s[0-9]+)"));
  EXPECT_EQ(OplensJson({"info", kBranches, "--input-shape", "x=5,4"})["cost"]["macs"], "320");
  EXPECT_EQ((*model)[Must(model->FindNode("reshape"))].control_inputs.count, 1);
}

TEST(Pt2, SymPyIsPrintedAsArithmetic) {
  EXPECT_EQ(pt2::SymbolicSizeText("Add(Mul(Integer(2), Symbol('s0', positive=True, integer=True)), Integer(-1))"),
            "2*s0 - 1");
  EXPECT_EQ(pt2::SymbolicSizeText("Mul(Integer(3), FloorDiv(Add(Symbol('s1'), Integer(1)), Integer(2)))"),
            "3*((s1 + 1)//2)");
  EXPECT_EQ(pt2::SymbolicSizeText("Add(Symbol('a'), Mul(Integer(-1), Symbol('b')))"), "a - b");
  EXPECT_EQ(pt2::SymbolicSizeText("Max(Integer(1), Pow(Symbol('a'), Integer(2)))"), "Max(1, a*a)");
  EXPECT_EQ(pt2::SymbolicSizeText("2*s0 + 1"), "2*s0 + 1");
}

TEST(Pt2, BranchesAndWrappedRegionsAreGraphs) {
  const auto model = Must(OpenModel(kBranches));
  std::vector<std::string> first_ops;
  for (const GraphId graph : model->graphs()) {
    if (graph != kMainGraph) first_ops.emplace_back((*model)[model->op(*model->nodes(graph).begin()).name]);
  }
  EXPECT_THAT(first_ops, ElementsAre("matmul", "sin", "cos"));
  EXPECT_EQ(OplensJson({"info", kBranches}).value("faults", nlohmann::json::array()).size(), 0);
}

TEST(Pt2, WeightsAreRangesOfTheirStorages) {
  for (const std::string& bytes : {ReadFile(kBranches), ZipArchive(MembersOf(kBranches), ZipStyle::kDeflated)}) {
    const Scratch scratch;
    const auto model = Must(OpenModel(scratch.Write("net.pt2", bytes)));
    const std::vector<double> whole = ElementsOf(*model, "fc.weight").value();
    EXPECT_EQ(ElementsOf(*model, "tied"), std::vector(whole.begin() + 8, whole.end()));
    EXPECT_EQ(ElementsOf(*model, "turned"), std::nullopt);  // Stored by columns.
    EXPECT_THAT(ElementsOf(*model, "0.5").value(), ElementsAre(0.5));
  }
}

TEST(Pt2, PickledWeightsAreLeftUnread) {
  const Scratch scratch;
  const std::string bytes =
      Edited("branches/data/weights/model_weights_config.json", R"("use_pickle": false)", R"("use_pickle": true)");
  const auto model = Must(OpenModel(scratch.Write("net.pt2", bytes)));
  EXPECT_EQ(ElementsOf(*model, "fc.weight"), std::nullopt);
  EXPECT_THAT(model->metadata().warnings, ElementsAre(HasSubstr("pickled")));
}

TEST(Pt2, OlderArchivesGiveTheirGraph) {
  const std::string program = absl::StrReplaceAll(MembersOf(kBranches).at(kProgram), {{R"("-Infinity")", "-Infinity"}});
  const auto model = Must(OpenBytes(ZipArchive({{"serialized_exported_program.json", program}}, ZipStyle::kDeflated)));
  EXPECT_EQ(AttributeText(*model, *model->FindAttribute(Must(model->FindNode("masked_fill")), "value")),
            AttributeText(*model, {.kind = AttributeKind::kDouble, .word = ToWord(-INFINITY)}));
}

TEST(Pt2, DamageIsNamed) {
  const auto open = [](string_view from, string_view to) { return OpenBytes(Edited(kProgram, from, to)).status(); };
  EXPECT_TRUE(Fails(open(R"("major": 8)", R"("major": 9)"), StatusCode::kInvalidArgument, "reads up to schema 8"));
  EXPECT_TRUE(Fails(open(R"("target")", R"("tar")"), StatusCode::kInvalidArgument, "key 'target' not found"));
  EXPECT_TRUE(Fails(open(R"({"graph_module")", "["), StatusCode::kInvalidArgument, "not a JSON object"));
  EXPECT_TRUE(Fails(open(R"("guards_code": )", std::string(9999, '[')), StatusCode::kInvalidArgument, "nested"));
  const std::string compiled =
      ZipArchive({{"m/archive_format", "pt2"}, {"m/data/aotinductor/model/a.so", ""}}, ZipStyle::kZip64);
  EXPECT_TRUE(Fails(OpenBytes(compiled).status(), StatusCode::kInvalidArgument, "AOTInductor"));
}

TEST(Pt2, AnOpThatTheCatalogLacksKeepsItsOperands) {
  const auto model = Must(OpenBytes(Edited(kProgram, "aten.linear.default", "mine.dense.default")));
  const NodeId node = Must(model->FindNode("linear"));
  EXPECT_EQ((*model)[model->op(node).domain], "mine");
  EXPECT_EQ(model->inputs(node).size(), 3);
}

TEST(Pt2, DiffMissesNothingThatIsNotRead) {
  const Scratch scratch;
  const auto diff = [&](const std::string& bytes) {
    return Oplens({"diff", scratch.Write("a.pt2", ZipArchive(MembersOf(kBranches), ZipStyle::kZip64)),
                   scratch.Write("b.pt2", bytes)})
        .status;
  };
  EXPECT_EQ(diff(ZipArchive(MembersOf(kBranches), ZipStyle::kZip64)), 0);
  EXPECT_EQ(diff(Edited(kProgram, R"("max_val": 64)", R"("max_val": 65)")), 1);
  EXPECT_EQ(diff(Edited(kProgram, R"("as_float": 0.5)", R"("as_float": 0.6)")), 1);
  for (const auto& [name, contents] : MembersOf(kBranches)) {
    if (!absl::StrContains(name, "/weight_")) continue;
    std::map<std::string, std::string> members = MembersOf(kBranches);
    members[name][0] ^= 1;
    EXPECT_EQ(diff(ZipArchive(members, ZipStyle::kZip64)), 1) << name;
  }
}

}  // namespace
}  // namespace oplens::test
