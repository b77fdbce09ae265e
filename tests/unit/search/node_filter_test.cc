#include "core/search/node_filter.h"

#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

namespace oplens::test {
namespace {

using Positions = std::vector<uint32_t>;

Positions Matching(const Model& model, NodeQuery query) {
  const NodeFilter filter = Must(NodeFilter::Make(model, std::move(query)));
  Positions positions;
  for (const NodeId node : model.nodes()) {
    if (filter.Matches(node)) positions.push_back(Index(node));
  }
  return positions;
}

std::shared_ptr<const Model> SmallNet() {
  Sketch sketch("tflite");
  sketch.Node("CONV_2D", {"x:float32"}, {"net/block1/relu;net/stem/conv:float32"});
  sketch.Node("DEPTHWISE_CONV_2D", {"x"}, {"net/block10/conv:float32"});
  sketch.Node("QUANTIZE", {"x"}, {"net/block1/q:int8"});
  return sketch.Finish();
}

TEST(NodeFilter, FieldsIntersectAndListsUnite) {
  const auto model = SmallNet();
  EXPECT_EQ(Matching(*model, {}), (Positions{0, 1, 2}));
  EXPECT_EQ(Matching(*model, {.ops = {"conv_2d", "tflite.QUANTIZE"}}), (Positions{0, 2}));
  EXPECT_EQ(Matching(*model, {.ops = {"SOFTMAX"}}), Positions{});
  EXPECT_EQ(Matching(*model, {.name_pattern = "conv$"}), (Positions{0, 1}));
  EXPECT_EQ(Matching(*model, {.scope = "net/block1"}), (Positions{0, 2}));
  EXPECT_EQ(Matching(*model, {.classes = {"convolution"}, .scope = "net/block1/"}), Positions{0});
  EXPECT_EQ(Matching(*model, {.element_types = {"int8"}, .graph = "main"}), Positions{2});
  EXPECT_EQ(Matching(*model, {.origin = "net/stem/conv"}), Positions{0});
}

TEST(NodeFilter, OneClassFindsConvolutionsInEveryDialect) {
  for (const auto& [dialect, convolution, other] :
       {std::array{"circle", "TRANSPOSE_CONV", "ADD"}, std::array{"onnx", "Conv", "Add"},
        std::array{"tensorflow", "DepthwiseConv2dNative", "AddV2"}}) {
    Sketch sketch(dialect);
    sketch.Node(other, {}, {"a"});
    sketch.Node(convolution, {}, {"b"});
    EXPECT_EQ(Matching(*sketch.Finish(), {.classes = {"convolution"}}), Positions{1}) << dialect;
  }
}

TEST(NodeFilter, AClassCanDependOnAnAttribute) {
  Sketch sketch("tensorflow");
  sketch.Node("Add", {}, {"a"}, R"({"T": "float32"})");
  sketch.Node("Add", {}, {"b"}, R"({"T": "string"})");
  sketch.Node("IdentityN", {}, {"c"}, R"({"T": ["float32"]})");
  sketch.Node("IdentityN", {}, {"d"}, R"({"T": ["float32", "bool"]})");
  EXPECT_EQ(Matching(*sketch.Finish(), {.classes = {"Add", "IdentityNSingleInput"}}), (Positions{0, 2}));
}

TEST(NodeFilter, AMisspeltNameIsAnErrorRatherThanAnEmptyAnswer) {
  const auto model = SmallNet();
  const auto error = [&](NodeQuery query) { return NodeFilter::Make(*model, std::move(query)).status(); };
  constexpr auto kNotFound = absl::StatusCode::kNotFound;
  EXPECT_TRUE(Fails(error({.ops = {"Conv2D"}}), kNotFound, "did you mean \"CONV_2D\""));
  EXPECT_TRUE(Fails(error({.classes = {"convolutions"}}), kNotFound, "did you mean \"convolution\""));
  EXPECT_TRUE(Fails(error({.element_types = {"flot32"}}), kNotFound, "did you mean \"float32\""));
  EXPECT_TRUE(Fails(error({.origin = "net/stem/cnv"}), kNotFound, "did you mean \"net/stem/conv\""));
  EXPECT_TRUE(Fails(error({.graph = "2"}), kNotFound, "no graph 2"));
  EXPECT_TRUE(Fails(error({.name_pattern = "("}), absl::StatusCode::kInvalidArgument, "regular expression"));
}

}  // namespace
}  // namespace oplens::test
