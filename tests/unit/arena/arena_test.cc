// Each pair of sizes is the least in which TFLite Micro starts that model: a 32-bit build, and the Python package.
#include "core/arena/arena.h"

#include <gmock/gmock.h>

#include <random>

#include "core/arena/planner.h"
#include "core/support/loading/load_profile.h"
#include "tests/support/scratch.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using testing::HasSubstr;
using Sizes = std::array<uint64_t, 2>;

const Interpreter& Micro() { return *Must(FindInterpreter("tflite-micro@2026.10")); }
absl::StatusOr<TensorArena> ArenaOf(const TfliteFile& file) {
  return SizeArena(*Must(OpenBytes(file.Bytes())), Micro());
}
Sizes SizesOf(const TfliteFile& file) { return Must(ArenaOf(file)).bytes; }
std::string WhyUnknown(const TfliteFile& file) { return std::string(ArenaOf(file).status().message()); }

// Four tensors in a row.
TfliteFile Relus(const std::string& type) {
  TfliteFile file;
  int last = file.Input("x", type);
  for (const char* name : {"a", "b", "c"}) last = file.Apply("RELU", {last}, name, type);
  file.Output(last);
  return file;
}

TEST(Arena, EveryOpOfTheProfileHasAnEntryUnlessItsSourceIsUnpublished) {
  std::vector<string_view> lacking;
  for (const string_view key : Must(FindBuiltinProfile("tflite-micro"))->ListedOps()) {
    if (!Micro().kernels.contains(key.substr(key.find('.') + 1))) lacking.push_back(key);
  }
  EXPECT_THAT(lacking, testing::ElementsAre(HasSubstr("BasicClassifier")));
}

TEST(Arena, TensorsShareMemory) {
  const TfliteFile file = Relus("float32[1,1000]");
  EXPECT_EQ(SizesOf(file), (Sizes{8480, 9040}));
  EXPECT_EQ(Must(ArenaOf(file)).planned_bytes, 8000);
}

TEST(Arena, ASmallModelNeedsMostWhileItIsPlanned) {
  const TfliteFile file = Relus("float32[1]");
  EXPECT_EQ(SizesOf(file), (Sizes{784, 1376}));
  const TensorArena arena = Must(ArenaOf(file));
  EXPECT_GT(arena.bytes[0], arena.planned_bytes + arena.persistent_bytes + 16);
}

TEST(Arena, AWideFilterNeedsMostWhileItIsPrepared) {
  TfliteFile file;
  const int x = file.Quantize(file.Input("x", "int8[1,1,1,1]"), {1});
  const int w = file.Quantize(file.Constant("w", "int8[256,1,1,1]"), std::vector<float>(256, 1));
  const int y = file.Apply("CONV_2D", {x, w}, "y", "int8[1,1,1,256]", {{"stride_w", 1}, {"stride_h", 1}});
  file.Output(file.Quantize(y, {1}));
  EXPECT_EQ(SizesOf(file), (Sizes{4880, 5600}));
}

TEST(Arena, ScratchMemoryIsPlannedWithTheTensors) {
  TfliteFile file;
  const int x = file.Quantize(file.Input("x", "int8[2,1000]"), {1});
  file.Output(file.Quantize(file.Apply("MEAN", {x, file.Constant("axis", "int32[1]")}, "y", "int8[1000]"), {1}));
  EXPECT_EQ(SizesOf(file), (Sizes{7440, 7952}));
  const TensorArena arena = Must(ArenaOf(file));
  ASSERT_EQ(arena.peak.size(), 5);
  EXPECT_EQ(arena.peak[0].value, kNoValue);
  EXPECT_EQ(arena.peak[0].bytes, 4000);
}

TEST(Arena, AKernelMayEnlargeItsResult) {
  TfliteFile file;
  file.Output(file.Apply("SPACE_TO_DEPTH", {file.Input("x", "float32[1,32,32,1]")}, "y", "float32[1,?,?,4]",
                         {{"block_size", 2}}));
  EXPECT_EQ(SizesOf(file), (Sizes{8528, 8976}));
}

TEST(Arena, VariablesAreKept) {
  TfliteFile file = Relus("float32[1,1000]");
  const int handle = file.Apply("VAR_HANDLE", {}, "handle", "resource[]", {{"shared_name", "v"}});
  for (const int value : {1, 2}) file.Op("ASSIGN_VARIABLE", {handle, value}, {});
  file.tensor(file.Tensor("state", "float32[500]")).extra.Set<uint8_t>(5, 1);
  EXPECT_EQ(SizesOf(file), (Sizes{18672, 19408}));
  // Only the first output is the handle.
  file.graphs[0].operators[3].outputs.push_back(file.Tensor("spare", "float32[5000]"));
  EXPECT_GE(Must(ArenaOf(file)).planned_bytes, 20000);
}

TEST(Arena, BranchesShareMemoryWithEachOtherButNotWithTheirNode) {
  TfliteFile file;
  const std::vector inputs = {file.Input("c", "bool[]"), file.Input("x", "float32[1000]")};
  file.Output(file.Apply("IF", inputs, "y", "float32[1000]", {{"then_subgraph_index", 1}, {"else_subgraph_index", 2}}));
  for (const char* name : {"then", "else"}) {
    file.Subgraph(name);
    file.Output(file.Apply("NEG", {file.Input("x", "float32[1000]")}, "y", "float32[1000]"));
  }
  EXPECT_EQ(SizesOf(file), (Sizes{16528, 17152}));
  file.graphs[0].operators[0].options["else_subgraph_index"] = 0;
  EXPECT_THAT(WhyUnknown(file), HasSubstr("a graph runs itself"));
}

TEST(Arena, AnOfflinePlanIsFollowed) {
  TfliteFile file = Relus("float32[1,1000]");
  file.metadata = {{"OfflineMemoryAllocation", Pack<int32_t>({1, 0, 4, 20000, -1, 0, -1})}};
  EXPECT_EQ(SizesOf(file), (Sizes{24480, 25040}));
  EXPECT_TRUE(Must(ArenaOf(file)).has_offline_plan);
  file.metadata[0].second = Pack<int32_t>({1, 0, 3, 0, 0, 0});
  EXPECT_EQ(WhyUnknown(file), "its offline plan is not for its 4 tensors");
}

TEST(Arena, WhatCannotBeCountedIsUnknown) {
  TfliteFile file = Relus("float32[1]");
  file.last_op().op = "MyOp";
  EXPECT_EQ(WhyUnknown(file), "what the kernel of MyOp (0:2) needs is not described");
  file.last_op().op = "CONV_2D";
  EXPECT_THAT(WhyUnknown(file), HasSubstr("CONV_2D (0:2) do not tell"));
  EXPECT_THAT(WhyUnknown(Relus("float32[65536,65536]")), HasSubstr("larger than the interpreter can count"));
  file = Relus("float32[1]");
  file.metadata = {{"COMPRESSION_METADATA", "tables"}};
  EXPECT_THAT(WhyUnknown(file), HasSubstr("COMPRESSION_METADATA"));
  EXPECT_THAT(WhyUnknown(Relus("string[1]")), HasSubstr("no known size"));
}

TEST(Planner, NoTwoBuffersThatAreAliveTogetherOverlap) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 50; ++round) {
    std::vector<PlannedBuffer> buffers(40);
    for (PlannedBuffer& buffer : buffers) {
      buffer = {1 + random() % 64, static_cast<int32_t>(random() % 20)};
      buffer.last = buffer.first + static_cast<int32_t>(random() % 5);
    }
    const uint64_t end = PlaceGreedily(buffers);
    for (const PlannedBuffer& a : buffers) {
      const uint64_t start = a.offset.value_or(end);
      EXPECT_LE(start + a.bytes, end);
      for (const PlannedBuffer& b : buffers) {
        if (&a == &b || a.last < b.first || b.last < a.first) continue;
        EXPECT_TRUE(b.offset < start || b.offset >= start + a.bytes);
      }
    }
  }
}

}  // namespace
}  // namespace oplens::test
