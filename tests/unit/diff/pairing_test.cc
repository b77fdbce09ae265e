#include "core/diff/pairing.h"

#include "tests/support/recipe.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

using Names = Recipe::Names;

// How many new nodes are paired with another than the old node of the same id.
int CountMispaired(const Recipe::Built& before, const Recipe::Built& after) {
  const Pairing pairing = Must(Pairing::Find(*before.model, *after.model));
  int count = 0;
  for (const NodeId node : after.model->nodes()) {
    const auto same = std::ranges::find(before.ids, after.ids[Index(node)]);
    count += pairing.OldOf(node) != (same == before.ids.end() ? kNoNode : NodeId(same - before.ids.begin()));
  }
  return count;
}

// An edit that has one explanation: what it inserts or removes is unlike its neighbours.
void Edit(Recipe& recipe, std::mt19937& random) {
  const size_t at = random() % recipe.layers.size();
  const int weights = static_cast<int>(random() >> 2) + 1;
  Recipe::Layer& layer = recipe.layers[at];
  switch (random() % 4) {
    case 0:
      recipe.InsertAfter(at, "CONV_2D", weights);
      break;
    case 1:
      recipe.InsertAfter(at, "EXP");
      break;
    case 2:
      if (layer.weights != 0 && at + 1 < recipe.layers.size()) recipe.Remove(at);
      break;
    default:
      if (layer.op == "CONV_2D") layer.options = R"({"fused_activation_function": "RELU6"})";
  }
}

class PairingTest : public testing::TestWithParam<Names> {};

TEST_P(PairingTest, RecoversRandomEdits) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Recipe recipe = Recipe::Random(random, 60);
    const Recipe::Built before = recipe.Build(GetParam() == Names::kScrambled ? Names::kStable : GetParam());
    for (int edits = seed % 5; edits > 0; --edits) Edit(recipe, random);
    EXPECT_EQ(CountMispaired(before, recipe.Build(GetParam(), seed % 2 ? &random : nullptr)), 0) << "seed " << seed;
  }
}

TEST_P(PairingTest, StepsOverEditsInIdenticalBlocks) {
  Recipe recipe;
  for (int& id = recipe.next_id; id < 3000; id += 3) {
    recipe.layers.insert(recipe.layers.end(),
                         {{id, "CONV_2D", {id - 1}, 1}, {id + 1, "TANH", {id}}, {id + 2, "ADD", {id + 1, id - 1}}});
  }
  const Recipe::Built before = recipe.Build(GetParam() == Names::kScrambled ? Names::kStable : GetParam());
  recipe.InsertAfter(2501, "EXP");
  recipe.Remove(1501);
  recipe.layers[700].op = "LOGISTIC";
  recipe.InsertAfter(302, "CONV_2D", 2);
  EXPECT_EQ(CountMispaired(before, recipe.Build(GetParam())), 0);
}

INSTANTIATE_TEST_SUITE_P(AllNames, PairingTest,
                         testing::Values(Names::kStable, Names::kCounted, Names::kScrambled, Names::kNone));

TEST(Pairing, StopsWhenInterrupted) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  const auto first = Recipe::Random(random, 20).Build(Names::kStable).model;
  const auto second = Recipe::Random(random, 20).Build(Names::kStable).model;
  const auto cancelled = [] { return absl::CancelledError("stop"); };
  EXPECT_TRUE(Fails(Pairing::Find(*first, *second, cancelled).status(), absl::StatusCode::kCancelled, "stop"));
}

}  // namespace
}  // namespace oplens::test
