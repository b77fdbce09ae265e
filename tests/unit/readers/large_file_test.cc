#include <absl/strings/substitute.h>

#include "core/ir/ir_text.h"
#include "tests/support/onnx_file.h"
#include "tests/support/scratch.h"
#include "tests/support/tensorflow_file.h"

// The readers recycle the memory of a large file as they pass over it, so a name that they kept as a view would turn
// into another. In these files every kind of name is needed again long after it was read.
namespace oplens::test {
namespace {

constexpr int kCount = 6000;

std::string Name(string_view kind, int number) { return absl::StrCat(kind, std::string(100, '_'), number % kCount); }

TEST(LargeFile, OnnxKeepsItsNames) {
  using namespace onnx_file;
  std::string graph;
  for (int i = 0; i < kCount; ++i) graph += Input(Name("x", i) + ":float32[2]") + Output(Name("y", i));
  for (int i = 0; i < kCount; ++i) {
    const std::string op = absl::StrCat(i % 2 ? "own::" : "", "Op", i % 1000);
    graph += onnx_file::Node(op, {Name("x", i), Name("y", i + kCount / 2), "missing"}, {Name("y", i)});
  }
  for (int i = 0; i < kCount; ++i) graph += ValueInfo(absl::StrCat(Name("y", i), ":int8[", i, "]"));
  const auto model = Must(OpenBytes(onnx_file::Model(graph)));

  EXPECT_EQ(model->op_count(), 1000);
  EXPECT_EQ(model->value_count(), 2 * kCount + 1);
  for (int i = 0; i < kCount; ++i) {
    const NodeId node{static_cast<uint32_t>(i)};
    const oplens::Model& read = *model;
    ASSERT_EQ(read[read.op(node).name], absl::StrCat("Op", i % 1000));
    ASSERT_EQ(read.inputs(node)[0], read[read[kMainGraph].inputs][i]);
    ASSERT_EQ(Index(read[read.inputs(node)[1]].producer), (i + kCount / 2) % kCount);
    ASSERT_EQ(read.outputs(node)[0], read[read[kMainGraph].outputs][i]);
    ASSERT_EQ(TypeText(read, read[read.outputs(node)[0]].type), absl::StrCat("int8[", i, "]"));
  }
}

TEST(LargeFile, TensorflowKeepsItsNames) {
  std::string text;
  for (int i = 0; i < kCount; ++i) {
    absl::SubstituteAndAppend(&text, R"(node { name: "$0" op: "Op$1" input: "$2" input: "^$3"
                                               attr { key: "a" value { i: $4 } }
                                               experimental_debug_info { original_node_names: "$5" } })",
                              Name("n", i), i % 1000, Name("n", i + kCount / 2), Name("n", i + 1), i / 2000,
                              Name("source", i % 3000));
  }
  const auto model = Must(OpenBytes(TensorflowBinary(text)));

  EXPECT_EQ(model->op_count(), 1000);
  EXPECT_EQ(model->origins().sources().size(), 3000);
  for (int i = 0; i < kCount; ++i) {
    const NodeId node{static_cast<uint32_t>(i)};
    const Model& read = *model;
    ASSERT_EQ(read[read.op(node).name], absl::StrCat("Op", i % 1000));
    ASSERT_EQ(Index(read[read.inputs(node)[0]].producer), (i + kCount / 2) % kCount);
    ASSERT_EQ(Index(read[read[node].control_inputs][0]), (i + 1) % kCount);
    ASSERT_EQ(read.FindAttribute(node, "a")->word, i / 2000);
  }
}

}  // namespace
}  // namespace oplens::test
