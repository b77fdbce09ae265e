// What Vela drops, absorbs or fixes before it judges the nodes.
#include "core/support/place/partitions.h"
#include "tests/unit/ethos/net.h"

namespace oplens::test::ethos {
namespace {

TEST(EthosU55, DropsWhatOnlyComputesTheShapeOfAReshapeThatItTakes) {
  const auto reshape = [](const std::string& type, bool is_shared) {
    Net net;
    const std::string x = net.Add({type});
    const std::string shape = net.Node("SHAPE", {x}, "int32[2]");
    const std::string reshaped = net.Node("RESHAPE", {x, net.Node("ABS", {shape}, "int32[2]")}, type);
    if (is_shared) net.Node("NEG", {shape}, "int32[2]");
    return net.Judge({reshaped});
  };
  EXPECT_EQ(reshape("int8[1,4]", false), Strings(3, "ok"));
  EXPECT_EQ(reshape("int8[1,4]", true), (Strings{"op-listed", "ok", "ok", "ok"}));
  EXPECT_EQ(reshape("float32[1,4]", false), (Strings{"op-listed", "no-32-bit", "feature-map-type"}));
}

// A dilated convolution over one axis, as TensorFlow spells it.
enum class Sharer : uint8_t { kNone, kUsed, kUnused };
Strings JudgeDilation(string_view activation, Sharer sharer, const std::string& input = "int8[1,8,1]") {
  Net net;
  const std::string block = net.Add({"int32[1]", {2}});
  const std::string edges = net.Add({"int32[1,2]", {0}});
  const std::string batched = net.Node("SPACE_TO_BATCH_ND", {net.Add({input}), block, edges}, "int8[2,4,1]");
  const std::string image = net.Node("RESHAPE", {batched}, "int8[2,1,4,1]");
  const std::string fused = absl::StrFormat(R"(, "fused_activation_function": "%s")", activation);
  const std::string result =
      net.Node("CONV_2D", {image, net.Add({Image(1, 3), {1}})}, "int8[2,1,2,1]", Window("VALID", 1, fused));
  const std::string output =
      net.Node("BATCH_TO_SPACE_ND", {net.Node("SQUEEZE", {result}, "int8[2,2,1]"), block, edges}, "int8[1,4,1]");
  if (sharer != Sharer::kNone) net.Node("RELU", {batched}, "int8[2,4,1]");
  if (sharer == Sharer::kUnused) net.Node("RELU", {output}, "int8[1,4,1]");
  return net.Judge({output});
}

TEST(EthosU55, AbsorbsBatchOpsAroundAConvolution) {
  using enum Sharer;
  EXPECT_EQ(JudgeDilation("NONE", kNone), Strings(5, "ok"));
  EXPECT_EQ(JudgeDilation("RELU", kNone), (Strings{"op-listed", "ok", "ok", "ok", "op-listed"}));
  EXPECT_EQ(JudgeDilation("NONE", kUsed), (Strings{"op-listed", "ok", "ok", "ok", "op-listed", "ok"}));
  EXPECT_EQ(JudgeDilation("NONE", kUnused), Strings(7, "ok"));
  EXPECT_EQ(JudgeDilation("NONE", kNone, "int8[~1,8,1]"), Strings(5, "ok"));
  EXPECT_EQ(JudgeDilation("NONE", kNone, "int8[1,~8,1]"),
            (Strings{"dilation-input-shape", "ok", "ok", "ok", "op-listed"}));
}

// Each node's partition, or -1, then the number of values that enter each partition.
std::vector<int> Placement(Net& net, const Strings& outputs) {
  const std::shared_ptr<const Model> model = net.sketch().Finish(outputs);
  const std::shared_ptr<const Profile> profile = Must(FindBuiltinProfile("ethos-u55"));
  const SupportReport report = Must(Analyze(*model, Alone(profile), {}));
  const Partitions partitions = FormPartitions(report);
  std::vector<int> placement(partitions.of_node.begin(), partitions.of_node.end());
  for (const Border& border : FindBorders(report, partitions)) placement.push_back(std::ssize(border.in.values));
  return placement;
}

TEST(EthosU55, LeavesUnusedNodesOutOfPartitions) {
  for (const bool takes_any : {true, false}) {
    Net net;
    const std::string first = net.Node(takes_any ? "RELU" : "COS", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    const std::string output = net.Node("COS", {first}, "int8[1,4]");
    net.Node("RELU", {output}, "int8[1,4]");
    EXPECT_EQ(Placement(net, {output}), (takes_any ? std::vector{0, -1, -1, 1} : std::vector{-1, -1, -1}));
  }
}

TEST(EthosU55, DoesNotWaitForASizeThatItNeverReads) {
  for (const bool is_output : {true, false}) {
    Net net;
    const std::string x = net.Node("RELU", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    const std::string size = net.Node("SHAPE", {x}, "int32[2]");
    const std::string y = net.Node("RESHAPE", {x, size}, "int8[1,4]");
    EXPECT_EQ(Placement(net, is_output ? Strings{y, size} : Strings{y}), (std::vector{0, -1, 0, 1}));
  }
}

TEST(EthosU55, DropsAnUnusedNodeOnlyAfterReadingTheModel) {
  const auto beside = [](string_view op, const std::vector<Operand>& operands, const std::string& output) {
    Net net;
    Strings inputs;
    for (const Operand& operand : operands) inputs.push_back(net.Add(operand));
    net.Node(op, inputs, output);
    net.Node("RELU", {net.Add({"int8[1,4]"})}, "int8[1,4]");
    return net.Judge();
  };
  EXPECT_EQ(beside("COS", {{"float32[4]"}}, "float32[4]"), Strings(2, "ok"));
  EXPECT_EQ(beside("LOGICAL_NOT", {{"bool[4]"}}, "bool[4]"), Strings(2, "ok"));
  EXPECT_EQ(beside("TILE", {{"int8[4]"}, {"int32[1]"}}, "int8[8]"), Strings(2, "ok"));
  EXPECT_EQ(beside("HARD_SWISH", {{"float32[4]"}}, "float32[4]"), (Strings{"8-bit-only", "ok"}));
}

TEST(EthosU55, TakesADynamicBatchAsOne) {
  const Operand last = {"int32[1]", {-1}};
  EXPECT_EQ(Judge("SOFTMAX", {{"int8[~65537,2]"}}, "int8[~65537,2]"), "ok");
  EXPECT_EQ(Judge("SOFTMAX", {{"int8[65537,2]"}}, "int8[65537,2]"), "softmax-area");
  EXPECT_EQ(Judge("MEAN", {{"int8[~2,2,2]"}, last}, "int8[~2,2]"), "ok");
  EXPECT_EQ(Judge("ARG_MAX", {{"int8[~2,2,2,4]"}, last}, "int32[~2,2,2]"), "ok");
  EXPECT_EQ(Judge("ARG_MAX", {{"int8[2,2,2,4]"}, last}, "int32[2,2,2]"), "arg-max-batch");
  EXPECT_EQ(Judge("LOG", {{"int8[~2,3]"}}, "int8[2,3]"), "table-shape");
  EXPECT_EQ(Judge("FULLY_CONNECTED", {{"int8[2,4]"}, {"int8[1,8]", {1}}}, "int8[1,1]"), "ok");
  EXPECT_EQ(Judge("FULLY_CONNECTED", {{"int8[~2,4]"}, {"int8[1,8]", {1}}}, "int8[1,1]"), "dense-input-size");
}

}  // namespace
}  // namespace oplens::test::ethos
