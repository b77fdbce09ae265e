#include "core/ir/origin_table.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace oplens {
namespace {

std::vector<uint32_t> Ids(const OriginTable& table, OriginId origin) {
  std::vector<uint32_t> ids;
  for (const SourceId source : table.Sources(origin)) ids.push_back(table[source].id);
  return ids;
}

TEST(OriginTable, CompositeIsAUnionByAscendingId) {
  OriginTable table;
  const OriginId seven = table.Single({.id = 7});
  const OriginId two = table.Single({.id = 2});
  const OriginId both = *table.Composite(std::array{seven, kNoOrigin, two, seven});
  EXPECT_EQ(Ids(table, both), (std::vector<uint32_t>{2, 7}));
  EXPECT_EQ(Ids(table, seven), std::vector<uint32_t>{7});
}

TEST(OriginTable, NoOriginIsEverEmpty) {
  OriginTable table;
  EXPECT_FALSE(table.Composite({}).ok());
  EXPECT_EQ(*table.Composite(std::array{kNoOrigin, kNoOrigin}), kNoOrigin);
  const OriginId one = table.Single({.id = 1});
  EXPECT_EQ(table.Add(one, kNoOrigin), one);
  EXPECT_EQ(table.Add(kNoOrigin, one), one);
}

TEST(OriginTable, DeepCompositionTakesLinearSpace) {
  constexpr uint32_t kDepth = 100'000;
  OriginTable table;
  OriginId origin = kNoOrigin;
  for (uint32_t id = 0; id < kDepth; ++id) {
    // Each level reaches the one below by two paths.
    origin = table.Add(origin, table.Add(origin, table.Single({.id = id})));
  }
  EXPECT_EQ(table.Sources(origin).size(), kDepth);
  EXPECT_LT(table.bytes(), kDepth * 200);
}

TEST(OriginTable, AgreesWithPlainSets) {
  std::mt19937 random(1);
  OriginTable table;
  std::vector<std::pair<OriginId, std::set<uint32_t>>> origins;
  origins.reserve(360);
  for (uint32_t id = 0; id < 60; ++id) origins.push_back({table.Single({.id = id}), {id}});
  for (int step = 0; step < 300; ++step) {
    auto [origin, ids] = origins[random() % origins.size()];
    const auto [other, other_ids] = origins[origins.size() - 1 - random() % 50];
    ids.insert(other_ids.begin(), other_ids.end());
    origins.emplace_back(table.Add(origin, other), ids);
  }
  const std::vector<bool> holding = table.Holding([](const Source& source) { return source.id == 30; });
  for (const auto& [origin, ids] : origins) {
    EXPECT_EQ(Ids(table, origin), std::vector<uint32_t>(ids.begin(), ids.end()));
    EXPECT_EQ(holding[Index(origin)], ids.contains(30));
  }
}

}  // namespace
}  // namespace oplens
