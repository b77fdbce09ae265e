#include "tests/support/programs.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

TEST(SupportReport, CountsAllOfABorderThatIsCutShort) {
  TfliteFile file;
  const int before = file.Apply("RELU", {file.Input("x", "float32[1]")}, "before", "float32[1]");
  const int split = file.Apply("SIGN", {before}, "net/split/sign", "float32[1]");
  for (int i = 0; i <= 10'000; ++i) file.Output(file.Apply("RELU", {split}, absl::StrCat("y", i), "float32[1]"));
  const Scratch scratch;
  EXPECT_TRUE(Prints(Oplens({"support", scratch.Write("wide.tflite", file.Bytes()), "--backend", "xnnpack"}), 0,
                     {"out: 10,001 tensors, 40.0 kB", "0:1  SIGN  net/split\n"}));
}

TEST(SupportReport, DoesNotPromiseThatAModelWithWrongResultsRuns) {
  TfliteFile file;
  const int x = file.Input("x", "float32[1]");
  file.Output(file.Apply("RELU", {file.Apply("ABS", {x}, "y", "float32[1]")}, "z", "float32[1]"));
  const Scratch scratch;
  const auto report = [&](string_view other_rule) {
    const std::string profile =
        absl::StrCat(R"({"name": "npu", "formats": ["tflite"], "ops": ["ABS", "RELU"], "rules": [
        {"id": "misread", "ops": ["ABS"], "refuse": true, "effect": "wrong_results", "says": "No."})",
                     other_rule, "]}");
    return Oplens(
        {"support", scratch.Write("m.tflite", file.Bytes()), "--backend", scratch.Write("npu.json", profile)});
  };
  EXPECT_TRUE(Prints(report(""), 0, {"Gives wrong results on npu"}));
  EXPECT_TRUE(
      Prints(report(R"(, {"id": "open", "ops": ["RELU"], "refuse": true, "otherwise": "unknown", "says": "No."})"), 0,
             {"Gives wrong results, or does not run on npu"}));
}

}  // namespace
}  // namespace oplens::test
