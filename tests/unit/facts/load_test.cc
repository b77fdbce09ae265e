#include <gmock/gmock.h>

#include "core/support/loading/load_profile.h"

namespace oplens::test {
namespace {

std::string Error(string_view formats, string_view ops, string_view test) {
  return std::string(ParseProfile(absl::StrCat(R"({"name": "npu", "formats": [)", formats, R"(], "ops": [)", ops,
                                               R"(], "rules": [{"id": "r", "says": "S.", "ops": [)", ops,
                                               R"(], "require": [{"fact": )", test, "}]}]}"),
                                  "npu.json")
                         .status()
                         .message());
}

TEST(Load, RefusesAFactThatTheFormatOrTheOpCannotSupply) {
  using testing::HasSubstr;
  EXPECT_EQ(Error(R"("onnx")", R"("Conv")", R"("window_padding", "max": 0)"), "");
  EXPECT_THAT(Error(R"("onnx")", R"("Conv", "Relu")", R"("window_padding", "max": 0)"), HasSubstr("Relu"));
  EXPECT_THAT(Error(R"("onnx")", R"("Relu")", R"("shape", "of": "X", "at": "height", "max": 1)"),
              HasSubstr("by its role"));
  EXPECT_THAT(Error(R"("onnx")", R"("Relu")", R"("lacks_options", "is": false)"), HasSubstr("onnx models"));
  EXPECT_THAT(Error(R"("tensorflow")", R"("Relu")", R"("scales", "of": "inputs", "max": 1)"),
              HasSubstr("tensorflow models"));
  EXPECT_THAT(Error(R"("tflite")", R"("ADD")", R"("imported_opset", "name": "ai.onnx", "max": 1)"),
              HasSubstr("tflite models"));
}

TEST(Load, RefusesAKeyThatMakesNoSense) {
  const std::pair<string_view, string_view> cases[] = {
      {R"("shape", "of": "x", "at": "heigth")", "height"},
      {R"("values", "of": "x", "at": "height")", "a number for this fact"},
      {R"("shape", "of": "x", "reduce": "mean")", "mean"},
      {R"("shape", "of": "x", "reduce": {"fact": "op"})", "unknown reduce"},
      {R"("shape", "of": "x", "at": 0, "from": 1)", "only one of"},
      {R"("shape", "of": "x", "times": [])", "must be a number"},
      {R"("shape", "of": "x", "times": {"fact": "op"})", "gives numbers"},
      {R"("shape", "of": "x", "times": {"fact": "rank", "of": "z"})", "no operand"},
      {R"("type", "of": "x", "plus": 1)", "takes no \"plus\""},
      {R"("rank", "of": "x", "batch": 1)", "takes no \"batch\""},
      {R"("rank", "of": "x", "ignoring": "axis")", "no attribute"},
      {R"("rank", "of": "inputs[each]")", "needs a rule with"},
      {R"("rank", "of": "inputs[1:2]")", "is not an operand"},
      {R"("rank", "of": "body.inputs")", "no attribute"},
      {R"("version", "plus": {"fact": "version", "plus": {"fact": "version", "plus": {"fact": "version"}}})", "nested"},
  };
  for (const auto& [measure, expected] : cases) {
    EXPECT_THAT(Error(R"("tflite")", R"("ADD")", absl::StrCat(measure, R"(, "max": 1)")),
                testing::HasSubstr(std::string(expected)))
        << measure;
  }
}

}  // namespace
}  // namespace oplens::test
