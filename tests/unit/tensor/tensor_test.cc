#include <cmath>
#include <numeric>

#include "core/ir/number_formats.h"
#include "core/tensor/statistics.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using Numbers = std::vector<double>;

Tensor Named(const Model& model, const char* name, bool dequantize = false) {
  return Must(Tensor::Open(model, Must(FindConstant(model, name)), dequantize, NeverInterrupt));
}

Numbers Values(const Tensor& tensor, uint64_t first = 0) {
  Numbers numbers;
  for (const Tensor::Element& element : tensor.Slice(first, 100)) numbers.push_back(element.number);
  return numbers;
}

TEST(Tensor, DecodesNarrowFloats) {
  using enum ElementType;
  EXPECT_EQ(ToNumber(kFloat16, 0xC100), -2.5);
  EXPECT_EQ(ToNumber(kFloat16, 0x0001), 0x1p-24);
  EXPECT_EQ(ToNumber(kFloat16, 0x7C00), INFINITY);
  EXPECT_EQ(ToNumber(kBfloat16, 0x3FC0), 1.5);
  EXPECT_EQ(ToNumber(kFloat8E4M3Fn, 0x7E), 448);
  EXPECT_EQ(ToNumber(kFloat8E5M2Fnuz, 0x7F), 57344);
  EXPECT_TRUE(std::isnan(ToNumber(kFloat8E4M3Fnuz, 0x80)));
  EXPECT_EQ(ToNumber(kFloat4E2M1, 0xF), -6);
}

TEST(Tensor, ReadsPackedQuantizedAndSparseConstants) {
  TfliteFile file;
  file.Quantize(file.Constant("packed", "int4[2,2]", "\x2F\x87"), {0.5, 2}, {0, 1}, 0);
  file.tensor(file.Constant("sparse", "float32[2,3]", Pack<float>({1, 2, 3}))).extra.Child(6, SampleSparsity());
  file.Quantize(file.Constant("bias", "int32[2]", Pack<int32_t>({4, 4})), {0.5, 2}, {}, 3);
  file.Constant("text", "string[1]", "anything");
  const auto model = Must(OpenBytes(file.Bytes()));
  EXPECT_EQ(Values(Named(*model, "packed"), 1), (Numbers{2, 7, -8}));
  EXPECT_EQ(Values(Named(*model, "packed", true)), (Numbers{-0.5, 1, 12, -18}));
  EXPECT_EQ(Values(Named(*model, "bias", true)), (Numbers{2, 8}));
  Tensor sparse = Named(*model, "sparse");
  EXPECT_EQ(Values(sparse), (Numbers{1, 0, 0, 0, 2, 3}));
  const Statistics statistics(sparse, 3);
  EXPECT_EQ(statistics.zeros, 3);
  EXPECT_EQ(statistics.mean, 1);
  EXPECT_EQ(statistics.histogram, (std::vector<uint64_t>{3, 1, 2}));
  EXPECT_TRUE(Fails(Tensor::Open(*model, Must(FindConstant(*model, "text")), false, NeverInterrupt).status(),
                    absl::StatusCode::kUnimplemented, "string"));
  EXPECT_TRUE(Fails(FindConstant(*model, "sprase").status(), absl::StatusCode::kNotFound, "did you mean"));
}

TEST(Tensor, RepeatsTheLastStoredValueWithoutExpandingIt) {
  const auto model = Must(OpenBytes(R"(node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
      attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 1000000000000 } } int_val: [-4, 7] } } } })"));
  Tensor tensor = Named(*model, "c");
  EXPECT_EQ(Values(tensor, 999'999'999'998), (Numbers{7, 7}));
  EXPECT_EQ(Statistics(tensor, 2).histogram, (std::vector<uint64_t>{1, 999'999'999'999}));
}

TEST(Tensor, EveryPathGivesTheSameStatistics) {
  Numbers numbers(1'100'003);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i * i % 201) - 100;
  Sketch sketch("onnx");
  const char* types[] = {"float64", "float32", "int32", "int16", "int8"};
  for (const char* type : types) sketch.Constant(absl::StrCat(type, ":", type, "[1100003]"), numbers);
  const auto model = sketch.Finish();
  Tensor first = Named(*model, types[0]);
  const Statistics expected(first, 7);
  EXPECT_EQ(expected.zeros, std::ranges::count(numbers, 0));
  EXPECT_EQ(expected.max, std::ranges::max(numbers));
  EXPECT_DOUBLE_EQ(expected.mean, std::accumulate(numbers.begin(), numbers.end(), 0.0) / 1'100'003);
  for (const char* type : types) {
    Tensor tensor = Named(*model, type);
    const Statistics statistics(tensor, 7);
    EXPECT_EQ(std::tie(statistics.min, statistics.max, statistics.mean, statistics.zeros, statistics.histogram),
              std::tie(expected.min, expected.max, expected.mean, expected.zeros, expected.histogram))
        << type;
  }
}

TEST(Tensor, DequantizesLongTensorsAlongAnyAxis) {
  constexpr size_t kDims[] = {7, 401, 753};
  Numbers stored(kDims[0] * kDims[1] * kDims[2]);
  for (size_t i = 0; i < stored.size(); ++i) stored[i] = static_cast<double>(i * i % 201) - 100;
  for (size_t axis = 0, run = stored.size(); axis < 3; ++axis) {
    run /= kDims[axis];
    std::vector<float> scales(kDims[axis]);
    std::vector<int64_t> zero_points(kDims[axis]);
    std::iota(scales.begin(), scales.end(), 1);
    std::iota(zero_points.begin(), zero_points.end(), -3);
    Numbers real = stored;
    for (size_t i = 0; i < real.size(); ++i) {
      const size_t channel = i / run % kDims[axis];
      real[i] = scales[channel] * (stored[i] - static_cast<double>(zero_points[channel]));
    }
    Sketch sketch("tflite");
    sketch.Constant("c:int8[7,401,753]", stored);
    sketch.Quantize("c", scales, zero_points, static_cast<int>(axis));
    const Statistics statistics(Named(*sketch.Finish(), "c", true), 5);
    EXPECT_EQ(statistics.min, std::ranges::min(real));
    EXPECT_EQ(statistics.zeros, std::ranges::count(real, 0));
    EXPECT_DOUBLE_EQ(statistics.mean,
                     std::accumulate(real.begin(), real.end(), 0.0) / static_cast<double>(real.size()));
  }
}

TEST(Tensor, CountsWhatIsNotFiniteApart) {
  Sketch sketch("onnx");
  sketch.Constant("c:float32[5]", {1, NAN, -INFINITY, 3, INFINITY});
  const auto model = sketch.Finish();
  Tensor tensor = Named(*model, "c");
  const Statistics statistics(tensor, 2);
  EXPECT_EQ(std::tuple(statistics.nans, statistics.infinities, statistics.min, statistics.mean),
            std::tuple(1, 2, 1, 2));
  EXPECT_EQ(statistics.histogram, (std::vector<uint64_t>{1, 1}));
}

}  // namespace
}  // namespace oplens::test
