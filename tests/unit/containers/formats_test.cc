#include <gmock/gmock.h>

#include "core/compiled/compiled.h"
#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "tests/support/container_files.h"
#include "tests/support/onnx_file.h"
#include "tests/support/program_files.h"
#include "tests/unit/validation/faults_of.h"

namespace oplens::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Ort, IsAnOnnxGraphInAnyOrder) {
  const auto model = Must(OpenBytes(OrtSeeds()[0]));
  EXPECT_EQ(model->format(), "ort");
  EXPECT_EQ(model->dialect().name(), "onnx");
  EXPECT_THAT(model->metadata().opsets, ElementsAre(FieldsAre("", 21)));
  ASSERT_EQ(model->node_count(), 5);
  EXPECT_EQ(ToDouble(model->FindAttribute(NodeId{0}, "alpha")->word), 0.5);
  EXPECT_EQ((*model)[model->inputs(NodeId{0})[0]].producer, NodeId{1});
  EXPECT_EQ(model->inputs(NodeId{3})[0], model->outputs(NodeId{0})[0]);
  EXPECT_THAT(*ReadNumbers(*model, (*model)[model->inputs(NodeId{1})[1]].constant), ElementsAre(1, 2));
  EXPECT_EQ(TypeText(*model, (*model)[model->outputs(NodeId{2})[0]].type), "float32[n,2]");
  EXPECT_THAT(FaultsOf(*model), Sound());
}

TEST(TfliteMetadata, DescribesInputsAndOutputs) {
  const auto model = Must(OpenBytes(DescribedModel()));
  const auto none = testing::IsEmpty();
  EXPECT_THAT(
      model->metadata().port_notes,
      ElementsAre(
          FieldsAre(ValueId{0}, "image", "", "RGB image", ElementsAre(127.5), ElementsAre(1, 2), "", none),
          FieldsAre(ValueId{1}, "score", "Of each animal.", "", none, none, "labels.txt", ElementsAre("cat", "dog"))));
  EXPECT_THAT(model->metadata().properties, testing::Contains(FieldsAre("license", "MIT", 3)));
}

TEST(Compiled, SaysForWhat) {
  const auto target = [](const std::string& bytes) {
    const auto model = Must(OpenBytes(bytes));
    const std::vector<CompiledPart> parts = CompiledParts(*model);
    return parts.empty() ? "" : std::string(parts[0].target.name);
  };
  const auto vela = [](const std::vector<uint32_t>& words) {
    TfliteFile file;
    file.Apply("ethos-u", {file.Constant("stream", "uint8[12]", "COP1" + Pack(words))}, "y", "int8[1]");
    return file.Bytes();
  };
  EXPECT_EQ(target(vela({0, 0x1807})), "Ethos-U55-128");
  EXPECT_EQ(target(vela({0, 0x10006009})), "Ethos-U65-512");
  EXPECT_EQ(target(vela({0, 0x2000251a})), "Ethos-U85-1024");
  EXPECT_EQ(target(vela({0, 0x7000000a})), "an Ethos-U NPU");
  EXPECT_EQ(target(onnx_file::Model(
                onnx_file::Node("com.microsoft::EPContext", {}, {"y"}, onnx_file::Text("source", "QNN")))),
            "QNN");
  EXPECT_EQ(target(DescribedModel()), "");
}

}  // namespace
}  // namespace oplens::test
