#include <random>

#include "core/ir/tensor_data.h"
#include "core/readers/open_model.h"
#include "tests/unit/tflite/read_back.h"

namespace oplens::test {
namespace {

using testing::ElementsAre;
using testing::Optional;

const Value& ValueAt(const Model& model, int index) { return model[ValueId(index)]; }
const Constant& ConstantAt(const Model& model, int index) { return model[ValueAt(model, index).constant]; }
const Quantization& QuantizationAt(const Model& model, int index) { return model[ValueAt(model, index).quantization]; }

TEST(Types, ComeFromTheSignatureAndStartFromTheShape) {
  TfliteFile file;
  file.Input("batch", "int8[?,3]");
  file.Input("scalar", "float32[]");
  file.Input("other scalar", "bool[]");
  const auto model = Open(file);
  EXPECT_EQ(TypeText(*model, ValueAt(*model, 0).type), "int8[?,3]");
  EXPECT_EQ(TypeText(*model, ValueAt(*model, 0).initial_type), "int8[1,3]");
  EXPECT_THAT(ElementCount(*model, ValueAt(*model, 1).type), Optional(1));
  EXPECT_EQ(TypeText(*model, ValueAt(*model, 2).type), "bool[]");
}

TEST(Types, AreNumberedByEachFormat) {
  for (const auto& [dialect, number] : {std::pair("tflite", 20), std::pair("circle", -1)}) {
    TfliteFile file{dialect};
    file.tensor(file.Input("x", "float32[2]")).extra.Set<int8_t>(1, number);
    const auto model = Open(file);
    EXPECT_EQ(TypeText(*model, ValueAt(*model, 0).type), "uint4[2]");
  }
}

TEST(Constants, AreTheTensorsWithData) {
  TfliteFile file;
  file.Constant("computed", "float32[2]", "");
  file.Constant("without elements", "int32[0]", "");
  file.Constant("text", "string[1]", "abcd");
  file.tensor(file.Tensor("same text", "string[1]")).extra.Set(2, 3);
  file.tensor(file.Tensor("state", "float32[2]")).extra.Set<uint8_t>(5, 1);
  const auto model = Open(file);
  EXPECT_EQ(ValueAt(*model, 0).constant, kNoConstant);
  EXPECT_NE(ValueAt(*model, 1).constant, kNoConstant);
  EXPECT_EQ(ConstantAt(*model, 2).encoding, Encoding::kOpaque);
  EXPECT_EQ(ValueAt(*model, 3).constant, ValueAt(*model, 2).constant);
  EXPECT_TRUE(ValueAt(*model, 4).is_variable);
}

TEST(Constants, AndCustomOptionsMayFollowTheFlatBuffer) {
  TfliteFile file = Chain("Mixer");
  file.data_outside = true;
  file.last_op().custom_options = SampleFlexBuffer();
  const int axes = file.Constant("axes", "int32[2]", Pack<int32_t>({7, -8}));
  const auto model = Open(file);
  EXPECT_THAT(ReadIntegers(*model, ValueAt(*model, axes).constant), Optional(ElementsAre(7, -8)));
  EXPECT_EQ(ConstantAt(*model, axes).bytes.size, 8);
  EXPECT_EQ(Option(*model, "count"), "-7");

  file.last_op().extra.Set<uint64_t>(9, UINT64_MAX - 3);
  EXPECT_TRUE(IsRefused(file, "cut off"));
}

TEST(Constants, OutsideTheFlatBufferShowInTheVersion) {
  TfliteFile file = Chain("Mixer");
  file.data_outside = true;
  EXPECT_EQ(Open(file)->metadata().version, "3");
  file.last_op().custom_options = SampleFlexBuffer();
  EXPECT_EQ(Open(file)->metadata().version, "3, with buffers outside the FlatBuffer");

  TfliteFile mixed;
  mixed.Constant("inside", "int32[1]");
  EXPECT_EQ(Open(mixed)->metadata().version, "3");
  mixed.tensor(mixed.Tensor("beside", "int32[1]")).extra.Set(10, 1);
  mixed.extra.Children(8, {FlatTable().Text(0, "weights.bin")});
  mixed.extra.Children(9, {FlatTable().Set(0, 1).Set<uint64_t>(3, 4)});
  EXPECT_EQ(Open(mixed)->metadata().version, "3, with some buffers outside the FlatBuffer");
}

TEST(Constants, MayLieBeyondFourGigabytes) {
  constexpr uint64_t kOffset = uint64_t{5} << 30;
  TfliteFile file;
  file.Constant("far", "int32[2]");
  file.extra.Children(4, {FlatTable(), FlatTable().Set<uint64_t>(1, kOffset).Set<uint64_t>(2, 8)});
  const Scratch scratch;
  const auto path = scratch.Write("model", file.Bytes());
  std::filesystem::resize_file(path, kOffset + 8);  // A hole, which takes no space.
  const auto model = Must(OpenModel(path));
  EXPECT_EQ(ConstantAt(*model, 0).bytes.offset, kOffset);
  std::filesystem::resize_file(path, kOffset + 7);
  EXPECT_TRUE(Fails(OpenModel(path).status(), absl::StatusCode::kInvalidArgument, "cut off"));
}

TEST(Constants, MayBeInOtherFiles) {
  TfliteFile file;
  file.tensor(file.Tensor("present", "int32[1]")).extra.Set(10, 41);
  file.tensor(file.Tensor("missing", "int32[1]")).extra.Set(10, 42);
  file.tensor(file.Tensor("past the end", "int32[1]")).extra.Set(10, 43);
  const auto buffer = [](int id, int group, uint64_t offset) {
    return FlatTable().Set(0, id).Set(1, group).Set(2, offset).Set<uint64_t>(3, 4);
  };
  file.extra.Children(8, {FlatTable().Text(0, "gone.bin"), FlatTable().Text(0, "weights.bin")});
  file.extra.Children(9, {buffer(42, 0, 0), buffer(41, 1, 4), buffer(43, 1, 6)});
  const Scratch scratch;
  scratch.Write("weights.bin", Pack<int32_t>({5, 6}));
  const auto model = Must(OpenModel(scratch.Write("model", file.Bytes())));
  EXPECT_THAT(ReadIntegers(*model, ValueAt(*model, 0).constant), Optional(ElementsAre(6)));
  EXPECT_FALSE(model->files()->side_file(ConstantAt(*model, 1).file).status.ok());
  EXPECT_EQ(ConstantAt(*model, 2).encoding, Encoding::kOpaque);  // It is cut off.
}

TEST(Constants, ThatCircleCompressedAreOpaque) {
  TfliteFile file{"circle"};
  file.tensor(file.Constant("w", "int8[8]", "abc")).extra.Set<uint8_t>(10, 1);
  const auto model = Open(file);
  EXPECT_EQ(ConstantAt(*model, 0).encoding, Encoding::kOpaque);
  EXPECT_EQ(ConstantAt(*model, 0).bytes.size, 3);
}

TEST(Constants, HaveStoredAndDenseSizes) {
  TfliteFile file;
  file.tensor(file.Constant("sparse", "float16[2,3]", "aabbcc")).extra.Child(6, SampleSparsity());
  file.Constant("narrow", "int4[3,3]");
  const auto model = Open(file);
  const Constant& sparse = ConstantAt(*model, 0);
  EXPECT_EQ(sparse.bytes.size, 6);
  EXPECT_THAT(DenseBytes(*model, sparse.type), Optional(12));
  const Sparsity& sparsity = (*model)[sparse.sparsity];
  EXPECT_THAT(sparsity.traversal_order, ElementsAre(0, 1));
  ASSERT_EQ(sparsity.levels.size(), 2);
  EXPECT_EQ(sparsity.levels[0].dense_size, 2);
  EXPECT_THAT(ReadIntegers(*model, sparsity.levels[1].segments), Optional(ElementsAre(0, 1, 3)));
  EXPECT_THAT(ReadIntegers(*model, sparsity.levels[1].indices), Optional(ElementsAre(0, 1, 2)));
  EXPECT_EQ(ConstantAt(*model, 1).bytes.size, 5);
  EXPECT_THAT(DenseBytes(*model, ConstantAt(*model, 1).type), Optional(5));
}

TEST(Quantization, IsAffineWhereThereAreScales) {
  TfliteFile file;
  file.Quantize(file.Constant("w", "int8[1,2]"), {0.5F, 2}, {-1, 3}, 1);
  file.tensor(file.Input("only a range", "float32[2]")).extra.Child(4, FlatTable().Vector<float>(0, {-1}));
  const auto model = Open(file);
  const Quantization& quantization = QuantizationAt(*model, 0);
  EXPECT_EQ(quantization.kind, QuantizationKind::kAffine);
  EXPECT_EQ(quantization.axis, 1);
  EXPECT_TRUE(std::ranges::equal((*model)[quantization.scales], std::array{0.5F, 2.0F}));
  EXPECT_TRUE(std::ranges::equal((*model)[quantization.zero_points], std::array{-1, 3}));
  EXPECT_EQ(ValueAt(*model, 1).quantization, kNoQuantization);
}

TEST(Quantization, DetailsAreNumberedByEachFormat) {
  for (const auto& [dialect, blockwise, other] : {std::tuple("tflite", 2, 3), std::tuple("circle", 3, 2)}) {
    TfliteFile file{dialect};
    file.Input("x", "float32[1]");
    file.Subgraph("second");
    const FlatTable details = FlatTable().Set(0, 3).Set(1, -1).Set(2, 32);
    for (const int member : {blockwise, other, 9}) {
      file.tensor(file.Constant("w", "int4[1,32]")).extra.Child(4, FlatTable().Union(4, member, details));
    }
    file.Constant("scales", "float16[1,1]");
    const auto model = Open(file);
    const Quantization& blocks = QuantizationAt(*model, 1);
    EXPECT_EQ(blocks.kind, QuantizationKind::kBlockwise);
    EXPECT_EQ(blocks.block_size, 32);
    EXPECT_EQ(Text(*model, (*model)[blocks.scale_tensor].name), "scales");
    EXPECT_EQ(blocks.zero_point_tensor, kNoValue);
    EXPECT_EQ(QuantizationAt(*model, 2).kind, QuantizationKind::kOther);
    EXPECT_EQ(Text(*model, QuantizationAt(*model, 3).description), "unknown scheme 9");
  }
}

TEST(DamagedFiles, AreRefusedWhenCutOff) {
  const std::string bytes = Chain("RELU", 3).Bytes();
  for (size_t size = 8; size + 8 < bytes.size(); size += 11) {  // Padding comes last.
    EXPECT_TRUE(Fails(OpenBytes(bytes.substr(0, size)).status(), absl::StatusCode::kInvalidArgument, "cut off"))
        << size;
  }
}

TEST(DamagedFiles, LoadOrBlameTheFile) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const Scratch scratch;
  int loaded = 0;
  for (const std::string& seed : TfliteSeeds()) {
    EXPECT_THAT(Must(OpenBytes(seed))->metadata().warnings, testing::IsEmpty());
    for (int round = 0; round < 100; ++round) {
      std::string bytes = seed;
      for (int i = 0; i <= round % 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
      const absl::Status status = OpenModel(scratch.Write(absl::StrCat(seed.size(), "-", round), bytes)).status();
      EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status)) << status;
      loaded += status.ok();
    }
  }
  EXPECT_GT(loaded, 100);
}

}  // namespace
}  // namespace oplens::test
