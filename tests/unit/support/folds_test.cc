#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

TEST(Folds, Chain) {
  Sketch sketch("tflite");
  sketch.Node("SHAPE", {"x:int8[4]"}, {"a:int32[1]"});
  sketch.Constant("c:int32[1]");
  sketch.Node("MUL", {"a", "c"}, {"b:int32[1]"});
  sketch.Node("MUL", {"b", "fed:int32[1]"}, {"d:int32[1]"});
  const Trial trial(sketch.Finish(),
                    TryProfile(R"("folds": [{"name": "f", "ops": ["SHAPE"]}, {"name": "f", "taken": true,
      "ops": ["MUL"], "when": [{"fact": "folds_to_constant", "of": "inputs", "name": "f", "is": true}]}])"));
  EXPECT_EQ(trial.Rules(0), "op-listed");
  EXPECT_EQ(trial.Rules(1), "");
  EXPECT_EQ(trial.Rules(2), "op-listed");
}

}  // namespace
}  // namespace oplens::test
