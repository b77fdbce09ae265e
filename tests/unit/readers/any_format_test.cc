#include "core/readers/open_model.h"
#include "tests/support/container_files.h"
#include "tests/support/onnx_file.h"
#include "tests/support/scratch.h"
#include "tests/support/tensorflow_file.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using namespace std::string_literals;

TEST(AnyFormat, GoesByContentWhateverTheName) {
  const Scratch scratch;
  for (const std::string& bytes : {TfliteSeeds()[0], OnnxSeeds()[0], TensorflowSeeds()[0]}) {
    const auto plain = Must(OpenBytes(bytes));
    for (const char* name : {"a.TFLITE", "b.onnx", "mon modèle/réseau 1", "c.pb"}) {
      const auto model = Must(OpenModel(scratch.Write(name, bytes)));
      EXPECT_EQ(&model->dialect(), &plain->dialect());
      EXPECT_EQ(model->node_count(), plain->node_count());
    }
  }
}

TEST(AnyFormat, SaysWhatElseAFileIs) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"},
      {"\n\n<!DOCTYPE html>\n<html><body>404</body></html>", "an HTML page"},
      {R"({"error": "not found"})", "a JSON document"},
      {ZipArchive({{"net/data.pkl", "x"}}), "save it with torch.export.save"},
      {"\x80\x02\x8a\x0al\xfc\x9c", "PyTorch"},
      {ZipArchive({{"config.json", "{}"}, {"model.weights.h5", ""}}), "a Keras model"},
      {"\x89HDF\r\n\x1a\n\0\0"s, "Keras"},
      {"\x38\0\0\0\0\0\0\0"s + R"({"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}  1234)", "safetensors"},
      {ZipArchive({{"config.json", "{}"}, {"model.weights.h5", ""}}), "keras.saving.load_model('FILE').export("},
      {"{\n  \"ir_version\": \"8\"}", "an ONNX model as JSON; convert it with: python"},
      {"<\n   ir_version: 8\n>\ng () => () {}", "format='onnxtxt'"},
      {"ir_version: 8\ngraph {\n  node { op_type: \"Relu\" }\n}", "format='textproto'"},
      {"\x08\x04\x12\0\xa2\x1f\0"s, "a Core ML model"},
      {"\x08\x07\x12\0\xb2\x1f\0"s, "a Core ML model"},
      {Gzip("net.onnx" + std::string(249, '\0') + "ustar"), "once expanded, a tar archive; unpack it"},
      {"GGUF\3\0\0\0"s, "GGUF"},
      {"Just some notes about a model.\n", "not a model of a known format"},
  };
  for (const auto& [bytes, kind] : cases) {
    EXPECT_TRUE(Fails(OpenBytes(bytes).status(), absl::StatusCode::kInvalidArgument, kind));
  }
}

TEST(AnyFormat, SaysThatADownloadWasCutOff) {
  for (const std::string& bytes : {TfliteSeeds()[0], OnnxSeeds()[0], TensorflowBinary(TensorflowLoopText())}) {
    EXPECT_TRUE(
        Fails(OpenBytes(bytes.substr(0, bytes.size() / 2)).status(), absl::StatusCode::kInvalidArgument, "cut off"));
  }
}

TEST(AnyFormat, AFolderWithoutAModelIsNone) {
  const Scratch scratch;
  EXPECT_TRUE(Fails(OpenModel(scratch.path()).status(), absl::StatusCode::kInvalidArgument, "a folder"));
}

}  // namespace
}  // namespace oplens::test
