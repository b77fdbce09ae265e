#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

constexpr char kSample[] = "deploy/samples/mobilenet_int8.tflite";

class Firmware : public testing::Test {
 protected:
  std::string Chain(const std::vector<std::string>& ops) {
    TfliteFile file;
    int last = file.Input("x", "float32[1,1000]");
    for (const std::string& op : ops) last = file.Apply(op, {last}, absl::StrCat("net/op", last), "float32[1,1000]");
    file.Output(last);
    return scratch_.Write(absl::StrCat("model", count_++, ".tflite"), file.Bytes());
  }
  Finished Check(const std::string& model, string_view members) {
    return Oplens({"check", model, "--policy", scratch_.Write("policy.json", absl::StrCat("{", members, "}"))});
  }
  static Finished Resolver(std::vector<std::string> models) {
    models.insert(models.begin(), {"export", "--format", "micro-resolver"});
    return Oplens(models);
  }

  Scratch scratch_;
  int count_ = 0;
};

TEST_F(Firmware, SupportGivesTheArenaAndItsPeak) {
  const nlohmann::json arena = OplensJson({"support", kSample, "--backend", "tflite-micro"})["summary"]["arena"];
  EXPECT_EQ(arena["bytes32"], "94304");
  EXPECT_EQ(arena["bytes64"], "97440");
  EXPECT_FALSE(arena["peakBuffers"][0]["origins"].empty());
  EXPECT_TRUE(Prints(Oplens({"support", Chain({"RELU", "NEG"}), "--backend", "tflite-micro"}), 0,
                     {"Tensor arena", "the reference kernels", "in RELU (0:0)", "0:0 RELU  net"}));
  EXPECT_FALSE(OplensJson({"support", kSample, "--backend", "xnnpack"})["summary"].contains("arena"));
}

TEST_F(Firmware, TheArenaIsUnknownUnlessThisFileIsWhatRuns) {
  const auto why = [](std::vector<std::string> arguments) -> std::string {
    arguments.insert(arguments.begin(), "support");
    const nlohmann::json arena = OplensJson(arguments)["summary"]["arena"];
    return arena.contains("bytes32") ? "known" : arena["unknownBecause"];
  };
  EXPECT_THAT(why({kSample, "--backend", "ethos-u55+tflite-micro"}), testing::HasSubstr("the compiled file"));
  EXPECT_EQ(why({Chain({"SIGN"}), "--backend", "tflite-micro"}), "the model does not run");
  EXPECT_THAT(why({Chain({"MyOp"}), "--backend", "tflite-micro"}), testing::HasSubstr("MyOp (0:0)"));
  EXPECT_EQ(why({Chain({"ethos-u"}), "--backend", "tflite-micro"}), "known");
}

TEST_F(Firmware, APolicyLimitsTheArena) {
  const std::string model = Chain({"RELU"});
  EXPECT_EQ(Check(model, R"("backends": "tflite-micro", "max_arena_bytes": 9000)").status, 0);
  EXPECT_TRUE(Prints(Check(model, R"("backends": "tflite-micro", "max_arena_bytes": 8000)"), 1,
                     {"at most 8000 bytes of tensor arena"}));
  EXPECT_TRUE(Prints(Check(model, R"("max_arena_bytes": 9000)"), 2, {"no backend that was named has one"}));
  EXPECT_TRUE(Prints(Check(Chain({"MyOp"}), R"("backends": "tflite-micro", "max_arena_bytes": 9000)"), 2, {"MyOp"}));
}

TEST_F(Firmware, APolicyNamesItsOps) {
  const std::string model = Chain({"RELU", "NEG"});
  EXPECT_EQ(Check(model, R"("firmware_ops": ["RELU", "NEG", "ADD"])").status, 0);
  EXPECT_TRUE(Prints(Check(model, R"("firmware_ops": ["RELU"])"), 1, {"0:1 NEG", "does not register"}));
  EXPECT_EQ(Check(model, R"("firmware_ops": [])").status, 1);
  EXPECT_EQ(Check(model, R"("firmware_ops": ["RELU"], "exceptions": [{"op": "*", "reason": "r"}])").status, 1);
  EXPECT_TRUE(Prints(Check(model, R"("firmware_ops": ["RELLU"])"), 2, {"did you mean"}));
}

TEST_F(Firmware, AResolverHasEachOpOfAllModelsOnce) {
  EXPECT_TRUE(Prints(Resolver({Chain({"RELU", "NEG", "RELU"}), Chain({"NEG", "SignalRfft"}), Chain({"NEG"})}), 0,
                     {"MicroMutableOpResolver<3>",
                      "{\n  TF_LITE_ENSURE_STATUS(resolver.AddNeg());\n  TF_LITE_ENSURE_STATUS(resolver.AddRelu());\n"
                      "  TF_LITE_ENSURE_STATUS(resolver.AddRfft());\n  return"}));
  EXPECT_TRUE(Prints(Resolver({Chain({"RELU"}), Chain({"SIGN"})}), 2, {"model4.tflite", "SIGN (0:0)"}));
  EXPECT_TRUE(Prints(Oplens({"export", kSample, kSample}), 2, {"only micro-resolver"}));
}

TEST_F(Firmware, ACustomOpsNameStaysText) {
  const Finished finished = Resolver({Chain({"a\"); evil(); //\n$calls", "my-op", "my op"})});
  EXPECT_TRUE(Prints(finished, 0,
                     {R"(AddCustom("a\042\051\073 evil\050\051\073 \057\057\012\044calls", Register_a_evil_calls()))",
                      R"(AddCustom("my op", Register_my_op()))", R"(AddCustom("my-op", Register_my_op2()))"}));
  EXPECT_THAT(finished.err, testing::HasSubstr("must supply the custom op my-op"));
}

}  // namespace
}  // namespace oplens::test
