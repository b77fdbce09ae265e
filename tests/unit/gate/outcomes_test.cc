// The gate, and the commands, on models that do not run.
#include <nlohmann/json.hpp>

#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

class GateOutcomes : public testing::Test {
 protected:
  // A RELU, and then this op.
  std::string Model(const std::string& op, const std::string& type = "float32[1,4]") {
    TfliteFile file;
    const int active = file.Apply("RELU", {file.Input("x", "float32[1,4]")}, "net/relu", "float32[1,4]");
    file.Output(active);
    file.Output(file.Apply(op, {file.Input("y", type)}, "net/head/op", type));
    return scratch_.Write(absl::StrCat("model", count_++, ".tflite"), file.Bytes());
  }
  Finished Check(const std::string& model, string_view members) {
    const std::string policy = absl::StrCat(R"({"backends": ["xnnpack"], )", members, "}");
    return Oplens({"check", model, "--policy", scratch_.Write("policy.json", policy)});
  }
  int Excusing(const std::string& model, string_view keys) {
    return Check(model, absl::StrCat(R"("exceptions": [{"reason": "r", )", keys, "}]")).status;
  }

  Scratch scratch_;
  int count_ = 0;
  std::string falls_back_ = Model("SIGN");
  std::string has_no_kernel_ = Model("SIGN", "int64[1,4]");
};

TEST_F(GateOutcomes, FallingBackCanBeAllowedButFailingCannot) {
  EXPECT_TRUE(Prints(Check(falls_back_, R"("allow_fallback": true)"), 0, {"runs, with 1 of 2 nodes falling back"}));
  EXPECT_TRUE(Prints(Check(has_no_kernel_, R"("allow_fallback": true)"), 1,
                     {"with 1 finding", "does not run", "0:1 SIGN", "Stops the model", "net/head"}));
}

TEST_F(GateOutcomes, OnlyAnExceptionThatNamesACustomOpExcusesAFailure) {
  EXPECT_EQ(Excusing(falls_back_, R"("op": "*")"), 0);
  for (const string_view keys : {R"("op": "*")", R"("op": "SIGN")", R"("origin": "net")"}) {
    EXPECT_EQ(Excusing(has_no_kernel_, keys), 1) << keys;
  }
  const std::string custom = Model("MyOp");
  EXPECT_EQ(Excusing(custom, R"("op": "MyOp")"), 0);
  EXPECT_EQ(Excusing(custom, R"("op": "*")"), 1);
  EXPECT_EQ(Excusing(custom, R"("op": "custom.*")"), 1);
  EXPECT_EQ(Excusing(Model("FlexErf"), R"("op": "Flex*")"), 0);
}

TEST_F(GateOutcomes, ABaselineThatFellBackDoesNotExcuseAFailure) {
  EXPECT_EQ(Oplens({"check", has_no_kernel_, "--backend", "xnnpack", "--baseline", falls_back_}).status, 1);
}

TEST_F(GateOutcomes, AReportLeadsWithTheOutcomeAndTheLayer) {
  EXPECT_TRUE(Oplens({"support", has_no_kernel_, "--backend", "xnnpack@2.4"})
                  .out.starts_with("Does not run on xnnpack@2.4 (XNNPACK in LiteRT 2.4): SIGN (0:1, in net/head)"));
  EXPECT_TRUE(Oplens({"support", falls_back_, "--backend", "litert@2.4"}).out.starts_with("Runs on litert@2.4"));
}

TEST_F(GateOutcomes, AStackMayStartWithAFile) {
  const std::string npu = scratch_.Write("npu.json", R"({"name": "npu", "formats": ["tflite"], "ops": ["RELU"]})");
  const auto reply = OplensJson({"support", Model("ABS"), "--backend", npu + "+tflite-micro@2026.10"});
  EXPECT_EQ(reply["summary"]["backend"], "npu+tflite-micro@2026.10");
  EXPECT_EQ(reply["summary"]["outcome"], "OUTCOME_FALLS_BACK");
  EXPECT_EQ(reply["nodes"][1]["runsOn"], "tflite-micro@2026.10");
  EXPECT_EQ(OplensJson({"support", falls_back_, "--backend", npu + "+tflite-micro"})["summary"]["outcome"],
            "OUTCOME_FAILS");
}

TEST_F(GateOutcomes, RequiresNamesTheOldestReleaseAndWhatKeepsOlderOnesOut) {
  TfliteFile file;
  file.Output(
      file.Apply("STABLEHLO_ADD", {file.Input("x", "float32[4]"), file.Input("y", "float32[4]")}, "sum", "float32[4]"));
  const std::string model = scratch_.Write("new.tflite", file.Bytes());
  EXPECT_TRUE(
      Prints(Oplens({"requires", model, "--backend", "tflite"}), 0, {"tflite: needs 2.", "2.14", "STABLEHLO_ADD"}));
  EXPECT_EQ(OplensJson({"requires", falls_back_, "--backend", "tflite"})["runtimes"][0]["oldest"], "tflite@2.14");
}

TEST_F(GateOutcomes, AnUnknownReleaseListsTheKnownOnesAndSuggestsNone) {
  const Finished finished = Oplens({"support", falls_back_, "--backend", "tflite@2.9"});
  EXPECT_TRUE(Prints(finished, 2, {"tflite@2.19", "tflite@2.14"}));
  EXPECT_EQ(finished.err.find("mean"), std::string::npos);
}

}  // namespace
}  // namespace oplens::test
