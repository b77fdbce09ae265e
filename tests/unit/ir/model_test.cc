#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

using enum absl::StatusCode;

TEST(Model, TypesReadBackAndAreInterned) {
  Sketch sketch("onnx");
  ModelBuilder& builder = sketch.builder();
  for (const char* text : {"", "float32", "bool[]", "int64[batch,?,8]", "[2,3]", "sequence<float32[2]>",
                           "map<int64,optional<string[]>>", "sparse<float32[4]>"}) {
    EXPECT_EQ(TypeText(builder.model(), builder.ParseType(text).value()), text);
    EXPECT_EQ(builder.ParseType(text), builder.ParseType(text));
  }
  EXPECT_FALSE(builder.ParseType("float33"));
}

TEST(StringPool, ACopyKeepsItsTextsAndOutlivesTheOriginal) {
  auto original = std::make_unique<StringPool>();
  const StringId first = original->Intern("first");
  StringPool copy(*original);
  original.reset();
  const StringId second = copy.Intern("second");
  StringPool later(copy);
  const StringId third = later.Add("third"), other = copy.Add("other");
  EXPECT_EQ(later.Intern("first"), first);
  EXPECT_EQ(later[first], "first");
  EXPECT_EQ(later[second], "second");
  EXPECT_EQ(later[third], "third");
  EXPECT_EQ(copy[other], "other");
  EXPECT_EQ(later[kEmptyString], "");
}

TEST(Model, FindsNodesByAddressOrName) {
  Sketch sketch("onnx");
  const NodeId first = sketch.Node("Relu", {"x"}, {"first"});
  const NodeId second = sketch.Node("Relu", {"x"}, {"twin"});
  sketch.Node("Relu", {"x"}, {"twin"});
  const auto model = sketch.Finish();
  EXPECT_EQ(Must(model->FindNode("first")), first);
  EXPECT_EQ(Must(model->FindNode("0:1")), second);
  EXPECT_TRUE(Fails(model->FindNode("twin").status(), kInvalidArgument, "0:1, 0:2"));
  EXPECT_TRUE(Fails(model->FindNode("firt").status(), kNotFound, "did you mean \"first\""));
  EXPECT_TRUE(Fails(model->FindNode("0:3").status(), kNotFound, "has 3 nodes"));
  EXPECT_TRUE(Fails(model->FindNode("1:0").status(), kNotFound, "the last graph is 0"));
}

TEST(Model, OrdersNodesByDependencyAndSurvivesACycle) {
  Sketch sketch("onnx");
  const NodeId late = sketch.Node("Add", {"b", "b"}, {"c"});
  const NodeId early = sketch.Node("Relu", {"a"}, {"b"});
  const NodeId loop = sketch.Node("Relu", {"d"}, {"d"});
  const ValueId b = sketch.Value("b");
  const auto model = sketch.Finish();
  EXPECT_EQ(DependencyOrder(*model, kMainGraph), (std::vector{early, late, loop}));
  ASSERT_EQ(model->topology().consumers(b).size(), 1);
  EXPECT_EQ(model->topology().consumers(b)[0], late);
}

TEST(Model, SizesAreExactOrAbsent) {
  Sketch sketch("onnx");
  const auto bytes = [&](const char* type) {
    return DenseBytes(sketch.builder().model(), *sketch.builder().ParseType(type));
  };
  EXPECT_EQ(bytes("float32[]"), 4);
  EXPECT_EQ(bytes("int4[3]"), 2);
  EXPECT_EQ(bytes("float32[?,2]"), std::nullopt);
  EXPECT_EQ(bytes("string[2]"), std::nullopt);
  EXPECT_EQ(bytes("float32[4294967296,4294967296]"), std::nullopt);
}

TEST(Model, ReadsSmallConstantsWithTheirSign) {
  Sketch sketch("tflite");
  const ValueId axes = sketch.Constant("axes:int8[2]", {-1, 2});
  const auto model = sketch.Finish();
  EXPECT_EQ(ReadIntegers(*model, (*model)[axes].constant), (std::vector<int64_t>{-1, 2}));
  EXPECT_EQ(ReadIntegers(*model, (*model)[axes].constant, 1), std::nullopt);
}

TEST(ModelBuilder, RefusesPastItsLimitsAndOnInterruption) {
  const auto fill = [](ModelLimits limits, const Interrupt& interrupt) {
    return CatchStatus([&] {
      ModelBuilder builder(Dialect::Get("onnx"), nullptr, limits, interrupt);
      builder.AddGraph({});
      const OpId op = builder.AddOp({});
      for (int i = 0; i < 100'000; ++i) builder.AddNode({op});
      return std::move(builder).Finish().status();
    });
  };
  EXPECT_TRUE(fill({}, NeverInterrupt).ok());
  EXPECT_TRUE(Fails(fill({.nodes = 10}, NeverInterrupt), kResourceExhausted, "10 nodes"));
  EXPECT_TRUE(Fails(fill({.bytes = 2 << 20}, NeverInterrupt), kResourceExhausted, "2 MiB"));
  int asked = 0;
  EXPECT_TRUE(absl::IsCancelled(fill({}, [&] { return ++asked > 2 ? absl::CancelledError() : absl::OkStatus(); })));
}

}  // namespace
}  // namespace oplens::test
