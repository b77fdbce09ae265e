#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"
#include "core/lineage/lineage.h"
#include "tests/support/program_files.h"
#include "tests/unit/diff/lines.h"
#include "tests/unit/validation/faults_of.h"

namespace oplens::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> ValueNames(const Model& model, std::span<const ValueId> values) {
  std::vector<std::string> names;
  for (const ValueId value : values) names.emplace_back(value == kNoValue ? "" : model[model[value].name]);
  return names;
}

TEST(Pte, SortsArgumentsIntoOperandsAttributesAndResults) {
  const auto model = Must(OpenBytes(PteSeeds()[0]));
  const NodeId delegate{0}, norm{1}, cat{2};
  EXPECT_EQ(model->format(), "pte");
  EXPECT_TRUE(IsInClass(*model, delegate, "delegate"));
  EXPECT_THAT(ValueNames(*model, model->inputs(delegate)), ElementsAre("value_0"));
  EXPECT_THAT(ValueNames(*model, model->outputs(delegate)), ElementsAre("value_1"));
  EXPECT_THAT(ValueNames(*model, model->inputs(norm)), ElementsAre("value_1", "value_4", ""));
  EXPECT_THAT(ValueNames(*model, model->outputs(norm)), ElementsAre("value_2", "value_5", "value_6"));
  EXPECT_THAT(model->items(*model->FindAttribute(norm, "normalized_shape")), ElementsAre(2));
  EXPECT_THAT(*ReadNumbers(*model, (*model)[model->inputs(norm)[1]].constant), ElementsAre(1, 2));
  EXPECT_THAT(ValueNames(*model, model->inputs(cat)), ElementsAre("value_1", "value_2"));
  EXPECT_THAT(FaultsOf(*model), Sound());
}

TEST(Pte, AComputedSizeIsNotTakenForItsPlaceholder) {
  const auto model = Must(OpenBytes(PteSeeds()[1]));
  const NodeId view{3};
  EXPECT_EQ((*model)[StringId(model->FindAttribute(view, "size")->word)], R"([1,"value_3"])");
  EXPECT_THAT((*model)[(*model)[view].control_inputs], ElementsAre(NodeId{2}));
  EXPECT_THAT(FaultsOf(*model), Sound());
}

TEST(Pte, AChangeInADelegatesProgramIsADifference) {
  const auto with = [](const char* compiled) {
    PteFile file;
    const int x = file.Tensor({1}), y = file.Tensor({1});
    file.Delegate("Backend", {x, y}, compiled);
    return file.Bytes({x}, {y});
  };
  EXPECT_THAT(Lines(with("one"), with("one")), testing::IsEmpty());
  EXPECT_THAT(Lines(with("one"), with("two")), testing::SizeIs(1));
}

// For each node of `made`, its sources' names.
std::vector<std::string> Contents(const std::string& source_bytes, const std::string& made_bytes) {
  const auto source = Must(OpenBytes(source_bytes)), made = Must(OpenBytes(made_bytes));
  const Lineage lineage = Must(Lineage::Trace(*source, *made));
  if (!lineage.mismatch().empty()) return {lineage.mismatch()};
  std::vector<std::string> contents;
  for (const NodeId node : made->nodes()) {
    contents.push_back(absl::StrJoin(lineage.SourcesOf(node), " ", [&](std::string* out, const Lineage::Link& link) {
      absl::StrAppend(out, (*source)[(*source)[link.source].name]);
    }));
  }
  return contents;
}

TEST(Pte, ARealProgramWithStateAndBranchesIsSound) {
  const auto model = Must(OpenBytes(PteSeeds()[2]));
  EXPECT_THAT(FaultsOf(*model), Sound());
  EXPECT_EQ(std::ranges::count_if(model->values(), [&](ValueId value) { return (*model)[value].is_variable; }), 1);
  EXPECT_EQ(TypeText(*model, (*model)[(*model)[(*model)[kMainGraph].inputs][0]].type), "float32[?,?]");
}

// The answers are those of ExecuTorch's own lowered graph.
TEST(CompiledLineage, FindsTheLayersOfARealProgram) {
  const std::vector<std::string> contents =
      Contents(ReadFile("tests/unit/containers/data/gated.pt2"), ReadFile("tests/unit/containers/data/gated.pte"));
  ASSERT_EQ(contents.size(), 20);
  EXPECT_EQ(contents[0], "conv2d batch_norm relu conv2d_1");
  EXPECT_EQ(contents[4], "mish");
  EXPECT_EQ(contents[8], "sigmoid mul add conv2d_2");
  EXPECT_EQ(contents[15], "cumsum_1");
}

TEST(CompiledLineage, CutsTheSourceAtTheNamesThatAreKept) {
  TfliteFile source, made;
  const int x = source.Input("x", "int8[4]");
  const int b = source.Apply("RELU", {source.Apply("ABS", {x}, "a", "int8[4]")}, "b", "int8[4]");
  const int side = source.Apply("NEG", {x}, "side", "int8[4]");
  source.Output(source.Apply("ADD", {source.Apply("SIN", {b}, "c", "int8[4]"), side}, "y", "int8[4]"));
  const int in = made.Input("x", "int8[4]"), scratch = made.Tensor("scratch", "uint8[8]");
  const int c = made.Apply("SIN", {made.Apply("ethos-u", {scratch, in}, "b", "int8[4]")}, "c", "int8[4]");
  made.Output(made.Apply("ethos-u", {scratch, c, in}, "y", "int8[4]"));
  EXPECT_THAT(Contents(source.Bytes(), made.Bytes()), ElementsAre("a b", "c", "side y"));
}

TEST(CompiledLineage, WithoutNamesClaimsOnlyWhatOrderProves) {
  // Slots serve as names, so those of the two programs are kept apart.
  const auto program = [](const std::vector<std::string>& steps, int first_slot, int size = 4) {
    PteFile file;
    for (int i = 0; i < first_slot; ++i) file.Null();
    const int x = file.Tensor({size});
    int last = x;
    for (const std::string& step : steps) {
      const int next = file.Tensor({size});
      step.empty() ? file.Delegate("Backend", {last, next}) : file.Kernel("aten::" + step, "out", {last, next, next});
      last = next;
    }
    return file.Bytes({x}, {last});
  };
  const std::string source = program({"abs", "sin", "exp", "log"}, 0);
  EXPECT_THAT(Contents(source, program({"", "sin", ""}, 10)), ElementsAre("value_1", "value_2", "value_3 value_4"));
  EXPECT_THAT(Contents(source, program({"", ""}, 10)), ElementsAre("", ""));
  EXPECT_THAT(Contents(source, program({""}, 10, 5)), ElementsAre(testing::StartsWith("its input 0 is float32[5]")));
}

}  // namespace
}  // namespace oplens::test
