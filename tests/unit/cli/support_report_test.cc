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

}  // namespace
}  // namespace oplens::test
