#include <protozero/pbf_writer.hpp>

#include "core/ir/tensor_data.h"
#include "tests/unit/tensorflow/describe.h"

namespace oplens::test {
namespace {

using Numbers = std::vector<double>;

ConstantId FirstConstant(const Model& model) { return model[model.outputs(NodeId{0})[0]].constant; }

std::string ConstText(string_view tensor) {
  return absl::StrCat("node { name: 'c' op: 'Const' attr { key: 'value' value { tensor { ", tensor, " } } } }");
}

std::string Field(uint32_t number, const std::string& bytes) {
  std::string field;
  protozero::pbf_writer(field).add_bytes(number, bytes);
  return field;
}

// A GraphDef of one node with a `value`. It spells out the field numbers, so it also checks the reader's table.
std::string NodeBytes(const std::string& op, const std::string& attr_value) {
  return Field(1, Field(1, "c") + Field(2, op) + Field(5, Field(1, "value") + Field(2, attr_value)));
}

TEST(TensorflowConstant, ReadsEachFieldInTextAndBinary) {
  const std::pair<string_view, Numbers> cases[] = {
      {"dtype: DT_FLOAT float_val: 0.5", {0.5, 0.5, 0.5}},
      {"dtype: DT_DOUBLE double_val: [1, 2]", {1, 2, 2}},
      {"dtype: DT_FLOAT", {0, 0, 0}},
      {"dtype: DT_FLOAT int_val: 1", {0, 0, 0}},
      {"dtype: DT_INT8 int_val: [-1, 2, -3]", {-1, 2, -3}},
      {"dtype: DT_QUINT8 int_val: 200", {200, 200, 200}},
      {"dtype: DT_INT64 int64_val: -5000000000", {-5e9, -5e9, -5e9}},
      {"dtype: DT_UINT32 uint32_val: 4000000000", {4e9, 4e9, 4e9}},
      {"dtype: DT_UINT64 uint64_val: 7", {7, 7, 7}},
      {"dtype: DT_BOOL bool_val: [false, true]", {0, 1, 1}},
      {R"(dtype: DT_INT16 tensor_content: "\1\0\2\0\377\377" int_val: 9)", {1, 2, -1}},
  };
  for (const auto& [fields, expected] : cases) {
    const std::string text = ConstText(absl::StrCat(fields, " tensor_shape { dim { size: 3 } }"));
    for (const auto& model : {Must(OpenBytes(text)), OpenAsBinary(text)}) {
      EXPECT_EQ(ReadNumbers(*model, FirstConstant(*model)), expected) << fields;
    }
  }
}

TEST(TensorflowConstant, LeavesElementsInTheFile) {
  const auto model =
      OpenAsBinary(ConstText("dtype: DT_HALF half_val: 15360 tensor_shape { dim { size: 4000000000 } }"));
  EXPECT_EQ(OutputsOf(*model, "c"), "c=float16[4000000000]");
  const Constant& constant = (*model)[FirstConstant(*model)];
  EXPECT_EQ(constant.file, kMainFile);
  EXPECT_EQ(constant.bytes.size, 2);
  EXPECT_EQ(constant.encoding, Encoding::kVarints);
  EXPECT_TRUE(constant.repeats_last);
}

TEST(TensorflowConstant, DoesNotDecodeStringsOrUnpackedNibbles) {
  for (const string_view fields : {"dtype: DT_STRING string_val: ['a', 'b']", "dtype: DT_INT4 tensor_content: 'a'"}) {
    const auto model = OpenAsBinary(ConstText(fields));
    EXPECT_EQ((*model)[FirstConstant(*model)].encoding, Encoding::kOpaque) << fields;
  }
}

TEST(TensorflowConstant, JoinsNumbersThatAreNotPacked) {
  const std::string shape = Field(2, Field(2, "\x08\x03"));
  std::string floats = "\x08\x01" + shape, integers = "\x08\x03" + shape + Field(7, "\x01\x02");
  for (const float number : {1.0F, 2.0F, 3.0F}) protozero::pbf_writer(floats).add_float(5, number);
  protozero::pbf_writer(integers).add_int32(7, 3);
  for (const std::string& tensor : {floats, integers}) {
    const auto model = Must(OpenBytes(NodeBytes("Const", Field(8, tensor))));
    EXPECT_EQ(ReadNumbers(*model, FirstConstant(*model)), (Numbers{1, 2, 3}));
  }
}

TEST(TensorflowConstant, LeavesACompiledModuleInTheFile) {
  const auto model = Must(OpenBytes(NodeBytes("TRTEngineOp", Field(2, std::string(2 << 20, 'x')))));
  EXPECT_EQ(AttributeOf(*model, "c", "value"), "string[]");
  EXPECT_LT(model->bytes(), 1 << 20);
}

TEST(TensorflowConstant, NotesADataTypeNewerThanTheCatalog) {
  EXPECT_EQ(GapOf(*Must(OpenBytes(NodeBytes("Const", "\x30\x63"))), "c"), "data type 99 is not in the catalog");
}

}  // namespace
}  // namespace oplens::test
