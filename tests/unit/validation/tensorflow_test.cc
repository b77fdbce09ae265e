#include "tests/support/tensorflow_file.h"
#include "tests/unit/validation/faults_of.h"

namespace oplens::test {
namespace {

std::string Node(string_view name, string_view op, string_view rest) {
  return absl::StrCat("node { name: '", name, "' op: '", op, "' ", rest, " }\n");
}
const std::string kFloat = " attr { key: 'T' value { type: DT_FLOAT } }";

auto In(const std::string& nodes) {
  return FaultsOf(TensorflowBinary(Node("x", "Placeholder", "attr { key: 'dtype' value { type: DT_FLOAT } }") + nodes));
}

TEST(TensorflowFaults, Nodes) {
  EXPECT_THAT(In(Node("y", "Relu", "input: 'x' attr { key: 'newer' value { i: 1 } }" + kFloat)), Sound());
  EXPECT_THAT(In(Node("y", "Relu", "input: 'x'")), Only("missing-attribute at 0:1"));
  EXPECT_THAT(In(Node("y", "Relu", "input: 'x' attr { key: 'T' value { i: 1 } }")), Only("attribute-type at 0:1"));
  EXPECT_THAT(In(Node("y", "Relu", "input: 'x' attr { key: 'T' value { type: DT_HALF } }")),
              Only("input-type at 0:1: features \"x\" is float32, but its attribute T says float16"));
  EXPECT_THAT(In(Node("y", "AddN", "input: ['x', 'x'] attr { key: 'N' value { i: 3 } }" + kFloat)),
              Only("missing-input at 0:1"));
  EXPECT_THAT(In(Node("y", "AddN", "input: ['x', 'x'] attr { key: 'N' value { i: 1 } }" + kFloat)),
              Only("extra-input at 0:1"));
}

TEST(TensorflowFaults, Names) {
  EXPECT_THAT(In(Node("y", "Relu", "input: 'x:1'" + kFloat)), Only("undefined-input at 0:1"));
  EXPECT_THAT(In(Node("y", "NoOp", "input: '^ghost'")), Only("undefined-input at 0:1"));
  EXPECT_THAT(In(Node("x", "NoOp", "")), Only("duplicate-node-name at 0:1"));
}

TEST(TensorflowFaults, OrderIsFreeAndOnlyLoopsFormCycles) {
  const auto closed_by = [](string_view op) {
    return In(Node("m", "Merge", "input: ['x', 'next'] attr { key: 'N' value { i: 2 } }" + kFloat) +
              Node("next", op, "input: 'm'" + kFloat));
  };
  EXPECT_THAT(In(Node("z", "Relu", "input: 'y'" + kFloat) + Node("y", "Relu", "input: 'x'" + kFloat)), Sound());
  EXPECT_THAT(closed_by("NextIteration"), Sound());
  EXPECT_THAT(closed_by("Identity"), Only("cycle"));
  EXPECT_THAT(In(Node("a", "NoOp", "input: '^b'") + Node("b", "NoOp", "input: '^a'")), Only("cycle"));
}

TEST(TensorflowFaults, Data) {
  const auto constant = [](string_view data) {
    return In(Node("c", "Const",
                   absl::StrCat("attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { tensor { ",
                                "dtype: DT_FLOAT tensor_shape { dim { size: 2 } } ", data, " } } }")) +
              Node("y", "Relu", "input: 'c'" + kFloat));
  };
  EXPECT_THAT(constant("float_val: 1"), Sound());  // The last value repeats.
  EXPECT_THAT(constant("tensor_content: '1234'"), Only("short-data at 0:2"));
}

}  // namespace
}  // namespace oplens::test
