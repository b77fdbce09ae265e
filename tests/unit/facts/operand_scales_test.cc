#include "core/support/rewrite/operand_scales.h"

#include "tests/unit/facts/measure.h"

namespace oplens::test {
namespace {

TEST(OperandScales, GoOnWhatIsQuantizedOrDequantized) {
  Sketch sketch("onnx", 21);
  sketch.Constant("s:float32[]", {1000});
  sketch.Constant("z:int8[]", {5});
  sketch.Constant("rows:float32[2]", {0.5, 2});
  sketch.Node("QuantizeLinear", {"x:float32[4]", "s", "z"}, {"q:int8[4]"});
  sketch.Node("DequantizeLinear", {"w:int8[2,3]", "rows"}, {"a:float32[2,3]"}, R"({"axis": -2})");
  sketch.Node("DequantizeLinear", {"v:int8[64]", "rows"}, {"b:float32[64]"}, R"({"axis": 0, "block_size": 32})");
  sketch.Node("DequantizeLinear", {"u:int8[4]", "fed:float32[]"}, {"c:float32[4]"});
  sketch.Node("DequantizeLinear", {"t:int8[4]", "s", "z"}, {"d:float32[4]"});
  sketch.Node("DequantizeLinear", {"t", "s"}, {"e:float32[4]"});
  const auto file = sketch.Finish();
  const auto model = WithOperandScales(*file, NeverInterrupt);
  Probe(model, 0).Expect({{R"("quantization", "of": ["x", "y"])", "none,per_tensor"},
                          {R"("scales", "of": "y")", "1000"},
                          {R"("zero_points", "of": "y")", "5"}});
  Probe(model, 1).Expect({{R"("scales", "of": "x")", "0.5,2"},
                          {R"("zero_points", "of": "x")", "0,0"},
                          {R"("quantized_axis", "of": "x")", "0"}});
  EXPECT_EQ(Probe(model, 2).Read(R"("block_size", "of": "x")"), "32");
  // One scale is fed, and the readers of the other tensor disagree.
  for (const uint32_t node : {3, 4, 5}) EXPECT_EQ(Probe(model, node).Read(R"("scales", "of": "x")"), "unknown");
}

TEST(OperandScales, CostAModelWithoutThemNoCopy) {
  Sketch sketch("onnx", 21);
  sketch.Node("Relu", {"x:float32[4]"}, {"y:float32[4]"});
  EXPECT_EQ(WithOperandScales(*sketch.Finish(), NeverInterrupt), nullptr);
}

}  // namespace
}  // namespace oplens::test
