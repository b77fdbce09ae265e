#include "tests/support/programs.h"

namespace oplens::test {
namespace {

// A Keras export with an open batch, whose Flatten computes its shape at run time.
constexpr char kSample[] = "deploy/samples/mobilenet_int8.tflite";

TEST(LitertGpu, BlamesOneDynamicSizeAndSuggestsFixingIt) {
  EXPECT_TRUE(Prints(Oplens({"support", kSample, "--backend", "litert-gpu@2.4"}), 0,
                     {"Does not run", "RESHAPE (0:40", "[dynamic-size]", "`--input-shape` shows"}));
}

TEST(LitertGpu, ShowsWhatFixedSizesWouldGive) {
  EXPECT_TRUE(Prints(Oplens({"support", kSample, "--backend", "litert-gpu@2.4", "--input-shape", "image=1,48,48,3"}), 0,
                     {"Runs on", "43 of 43 nodes"}));
}

}  // namespace
}  // namespace oplens::test
