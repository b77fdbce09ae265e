#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/ir/tensor_data.h"
#include "core/readers/open_model.h"
#include "core/readers/side_files.h"
#include "tests/support/container_files.h"
#include "tests/support/onnx_file.h"
#include "tests/support/scratch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;

std::string OneOp(const std::string& op) {
  TfliteFile file;
  file.Apply(op, {file.Input("x", "float32[1]")}, "y", "float32[1]");
  return file.Bytes();
}

std::string FirstOpOf(const absl::StatusOr<std::shared_ptr<const Model>>& model) {
  return std::string(model.ok() ? (**model)[(*model)->op(NodeId{0}).name] : model.status().message());
}

std::string AllOf(const File& file) {
  std::string bytes(file.size(), '\0');
  EXPECT_TRUE(file.Read(0, bytes).ok());
  return bytes;
}

TEST(Containers, OneModelNeedsNoMemberAndKeepsItsBytes) {
  const std::string tanh = OneOp("TANH");
  const std::map<std::string, std::string> files = {{"./m/net", tanh}, {"README", "words"}, {"__MACOSX/m/._net", tanh}};
  for (const std::string& bytes :
       {ZipArchive(files), std::string(2, '\0') + ZipArchive(files), ZipArchive(files, ZipStyle::kDeflated),
        ZipArchive(files, ZipStyle::kZip64), Gzip(tanh), Gzip(tanh.substr(0, 9)) + Gzip(tanh.substr(9)),
        CArray("net", tanh), Gzip(CArray("net", tanh)), Litertlm({{"tf_lite_embedder", tanh}}),
        ZipArchive({{"inner.task", ZipArchive(files)}}, ZipStyle::kDeflated)}) {
    const auto model = Must(OpenBytes(bytes));
    EXPECT_EQ(model->format(), "tflite");
    EXPECT_EQ(AllOf(model->files()->main()), tanh);
  }
}

TEST(Containers, AStoredMemberIsReadInPlace) {
  for (const std::string& bytes : {ZipArchive({{"net", OneOp("TANH")}}), Litertlm({{"net", OneOp("TANH")}})}) {
    EXPECT_EQ(Must(OpenBytes(bytes))->files()->bytes_in_memory(), 0);
  }
}

TEST(Containers, SeveralModelsAreListedAndNamed) {
  const Scratch scratch;
  const std::string path = scratch.Write(
      "a#b.task", ZipArchive({{"hands.task", ZipArchive({{"x.tflite", OneOp("TANH")}, {"y#1", OneOp("ABS")}})},
                              {"z.tflite", OneOp("RELU")}}));
  EXPECT_THAT(Must(ListModelsIn(path)), ElementsAre("#hands.task#x.tflite", "#hands.task#y#1", "#z.tflite"));
  EXPECT_THAT(Must(ListModelsIn(path + "#hands.task")), ElementsAre("#x.tflite", "#y#1"));
  EXPECT_EQ(FirstOpOf(OpenModel(path + "#z.tflite")), "RELU");
  EXPECT_EQ(FirstOpOf(OpenModel(path + "#hands.task#y#1")), "ABS");
  EXPECT_TRUE(Fails(OpenModel(path).status(), StatusCode::kInvalidArgument,
                    "3 models; name one: a#b.task#hands.task#x.tflite, "));
  EXPECT_TRUE(Fails(OpenModel(path + "#z").status(), StatusCode::kNotFound, "a#b.task#z.tflite"));
  EXPECT_TRUE(Fails(OpenModel(path + "#z.tflite#q").status(), StatusCode::kNotFound, "is one model"));
  EXPECT_THAT(Must(ListModelsIn(scratch.Write("plain", OneOp("ABS")))), ElementsAre(""));
  EXPECT_THAT(Must(ListModelsIn(scratch.Write("notes", "Some words."))), IsEmpty());
}

TEST(Containers, ADamagedModelIsNotPassedOver) {
  std::string zip = ZipArchive({{"a.tflite", OneOp("TANH")}, {"b.tflite", OneOp("ABS")}});
  zip[zip.rfind("PK\3\4")] = 'x';
  EXPECT_TRUE(Fails(OpenBytes(zip).status(), StatusCode::kInvalidArgument, "2 models"));
}

TEST(Containers, SideFilesAreTheArchivesOwn) {
  const Scratch scratch;
  scratch.Write("w.bin", "outside!");
  const auto whole = Must(OpenModel(scratch.Write("whole.zip", ContainerSeeds()[1])));
  std::string weights(8, '\0');
  EXPECT_TRUE(whole->files()->Read((*whole)[ConstantId{0}].file, 0, weights).ok());
  EXPECT_EQ(weights, "12345678");
  EXPECT_THAT(UsedRanges(*whole), IsEmpty());

  const auto lacking =
      Must(OpenModel(scratch.Write("lacking.zip", ZipArchive({{"net.onnx", AllOf(whole->files()->main())}}))));
  EXPECT_TRUE(
      Fails(CheckSideFilesWhole(*lacking), StatusCode::kFailedPrecondition, "w.bin: no such file in the zip archive"));
}

TEST(Containers, CArraysAreReadAsPeopleWriteThem) {
  const std::string tanh = OneOp("TANH");
  std::string decimal =
      "/* int old[] = {1, 2}; */ const float scales[2] = {0.5f, 2};\r\nalignas(16) const char g_net[kSize] PROGMEM = { "
      "// net\r\n";
  for (const char c : tanh) absl::StrAppend(&decimal, int{static_cast<signed char>(c)}, ",\r\n");
  EXPECT_EQ(FirstOpOf(OpenBytes(decimal + "};")), "TANH");
  const Scratch scratch;
  const std::string two = scratch.Write("two.h", CArray("first", tanh) + CArray("second", OneOp("ABS")));
  EXPECT_EQ(FirstOpOf(OpenModel(two + "#second")), "ABS");
}

TEST(Containers, SayThatTheyAreCutOff) {
  for (const std::string& bytes : ContainerSeeds()) {
    EXPECT_TRUE(
        Fails(OpenBytes(bytes.substr(0, bytes.size() * 3 / 4)).status(), StatusCode::kInvalidArgument, "cut off"));
  }
}

TEST(Containers, AWrongChecksumIsAnError) {
  std::string zip = ZipArchive({{"net", OneOp("TANH")}}, ZipStyle::kDeflated);
  zip[14] ^= 1;
  zip[zip.find("PK\1\2") + 16] ^= 1;
  EXPECT_TRUE(Fails(OpenBytes(zip).status(), StatusCode::kInvalidArgument, "checksum"));
}

TEST(Containers, RefuseToExpandPastTheLimit) {
  const Scratch scratch;
  const std::string padded = OneOp("TANH") + std::string(3 << 20, '\0');
  // The last stream of a gzip file gives only its own size.
  for (const std::string& bytes :
       {Gzip(padded), Gzip(padded) + Gzip("x"), ZipArchive({{"net", padded}}, ZipStyle::kDeflated)}) {
    EXPECT_TRUE(Fails(OpenModel(scratch.Write("net", bytes), {.limits = {.bytes = 2 << 20}}).status(),
                      StatusCode::kResourceExhausted, "expands past the limit of 2 MiB"));
  }
  EXPECT_TRUE(Fails(OpenBytes(Gzip(Gzip(Gzip(Gzip(Gzip(OneOp("TANH"))))))).status(), StatusCode::kResourceExhausted,
                    "inside one another"));
}

}  // namespace
}  // namespace oplens::test
