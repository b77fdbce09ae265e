#include "core/support/place/mends.h"

#include <random>

#include "tests/unit/support/trial.h"

namespace oplens::test {
namespace {

struct Step {
  bool taken;
  bool has_effect;
  std::vector<size_t> reads;
};

Trial Judge(const std::vector<Step>& steps, string_view settings = "") {
  Sketch sketch("tflite");
  for (size_t i = 0; i < steps.size(); ++i) {
    std::vector<std::string> inputs{"x:int8[3]"};
    for (const size_t earlier : steps[i].reads) inputs.push_back(absl::StrCat("v", earlier, ":int8[3]"));
    constexpr string_view kOps[2][2] = {{"PACK", "WHILE"}, {"ADD_N", "IF"}};
    sketch.Node(kOps[steps[i].taken][steps[i].has_effect], inputs, {absl::StrCat("v", i, ":int8[3]")});
  }
  return {sketch.Finish({absl::StrCat("v", steps.size() - 1)}),
          TryProfile(absl::StrCat(settings, R"("ops": ["ADD_N", "IF"], "ordered_ops": ["IF", "WHILE"])"))};
}

// The runtime's own way: sweep the nodes again and again for those of one side that are ready.
std::vector<uint32_t> Sweep(const std::vector<Step>& steps) {
  std::vector<uint32_t> partitions(steps.size(), kNoPartition);
  std::vector<bool> done(steps.size());
  uint32_t count = 0;
  for (bool side = steps[0].taken; std::ranges::count(done, false) > 0; count += side, side = !side) {
    bool effects_done = true;
    for (size_t i = 0; i < steps.size(); ++i) {
      const bool is_ready = std::ranges::all_of(steps[i].reads, [&](size_t earlier) { return done[earlier]; });
      if (!done[i] && is_ready && steps[i].taken == side && (effects_done || !steps[i].has_effect)) {
        done[i] = true;
        if (side) partitions[i] = count;
      }
      effects_done &= done[i] || !steps[i].has_effect;
    }
  }
  return partitions;
}

uint32_t CountBySweeping(const std::vector<Step>& steps) {
  uint32_t count = 0;
  for (const uint32_t partition : Sweep(steps)) count = std::max(count, partition + 1);
  return count;
}

TEST(Partitions, AgreeWithSweepingOnRandomGraphs) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  size_t single_nodes = 0;
  for (int round = 0; round < 400; ++round) {
    std::vector<Step> steps(1 + random() % 12);
    for (size_t i = 0; i < steps.size(); ++i) {
      steps[i] = {random() % 3 != 0, random() % 6 == 0};
      for (int reads = random() % 4; i > 0 && reads > 0; --reads)
        steps[i].reads.push_back(i - 1 - random() % std::min<size_t>(i, 3));
    }
    const Trial trial = Judge(steps);
    const Partitions partitions = FormPartitions(trial.report);
    ASSERT_EQ(partitions.of_node, Sweep(steps)) << round;
    const auto saved_by = [&](const std::vector<NodeId>& nodes) {
      std::vector<Step> mended = steps;
      for (const NodeId node : nodes) mended[Index(node)].taken = true;
      return static_cast<int>(partitions.groups.size()) - static_cast<int>(CountBySweeping(mended));
    };
    const Mends mends = FindMends(trial.report, {});
    std::vector<NodeId> expected;
    for (const NodeId node : trial.model->nodes()) {
      if (saved_by({node}) > 0) expected.push_back(node);
    }
    ASSERT_EQ(mends.single_nodes, expected) << round;
    for (const Mend& mend : mends.by_cause) EXPECT_EQ(mend.partitions_saved, saved_by(mend.nodes)) << round;
    single_nodes += expected.size();
  }
  EXPECT_GT(single_nodes, 50);
}

TEST(Partitions, FollowTheProfilesSetting) {
  const std::vector<Step> steps{{true}, {false}, {true, false, {0}}};
  EXPECT_EQ(FormPartitions(Judge(steps).report).groups.size(), 1);
  EXPECT_EQ(FormPartitions(Judge(steps, R"("partitioning": "runs", )").report).groups.size(), 2);
  EXPECT_EQ(FormPartitions(Judge(steps, R"("partitioning": "none", )").report).groups.size(), 0);
  const std::vector<Step> side_input{{true}, {false}, {true, false, {0, 1}}};
  EXPECT_EQ(FormPartitions(Judge(side_input).report).groups.size(), 2);
  EXPECT_EQ(FormPartitions(Judge(side_input, R"("partitioning": "cpu_first", )").report).groups.size(), 1);
}

TEST(Partitions, SurviveNodesOutOfOrderAndCycles) {
  EXPECT_EQ(FormPartitions(Judge({{true, false, {1}}, {false, false, {2}}, {true}}).report).groups.size(), 2);
  EXPECT_EQ(FormPartitions(Judge({{true, false, {1}}, {true, false, {0}}}).report).groups.size(), 1);
}

TEST(Partitions, BordersCountEachValueOnce) {
  const Trial trial = Judge({{true}, {false, false, {0, 0}}, {true, false, {0, 1}}});
  const std::vector<Border> borders = FindBorders(trial.report, FormPartitions(trial.report));
  ASSERT_EQ(borders.size(), 2);
  EXPECT_EQ(borders[0].in.bytes, 3);
  EXPECT_EQ(borders[0].out.bytes, 3);
  EXPECT_EQ(borders[1].in.bytes, 9);
  EXPECT_EQ(borders[1].out.values.size(), 1);
}

}  // namespace
}  // namespace oplens::test
