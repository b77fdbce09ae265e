#include <random>

#include "tests/fuzz/every_query.h"
#include "tests/support/container_files.h"
#include "tests/support/onnx_file.h"
#include "tests/support/program_files.h"
#include "tests/support/pt2_file.h"
#include "tests/support/scratch.h"
#include "tests/support/tensorflow_file.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

constexpr int kMutantsOfEachFormat = 600;

std::string Mutate(std::string bytes, std::mt19937& random) {
  if (random() % 8 == 0) return bytes.substr(0, random() % bytes.size());
  for (uint32_t edits = 1 + random() % 3; edits > 0; --edits) {
    const size_t at = random() % bytes.size();
    constexpr uint32_t kEdgeWords[] = {0, 1, 2, 0x7f, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff};
    const uint32_t word = kEdgeWords[random() % std::size(kEdgeWords)];
    switch (random() % 4) {
      case 0:
        bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
        break;
      case 1:
        bytes[at] = static_cast<char>(bytes[at] + random() % 5 - 2);
        break;
      case 2:
        bytes[at] = static_cast<char>(random());
        break;
      default:
        bytes.replace(at & ~size_t{3}, sizeof word, reinterpret_cast<const char*>(&word), sizeof word);
    }
  }
  return bytes;
}

void QueryMutantsOf(const std::vector<std::string>& seeds) {
  const Scratch scratch;
  std::mt19937 random(1);
  std::vector<std::pair<std::string, std::string>> mutants;
  for (size_t i = 0; i < seeds.size(); ++i) {
    const std::string seed = scratch.Write(absl::StrCat("seed", i), seeds[i]);
    ASSERT_TRUE(RunEveryQuery(seed, seed));
    for (size_t n = 0; n < kMutantsOfEachFormat / seeds.size(); ++n) {
      mutants.emplace_back(scratch.Write(absl::StrCat("mutant", i, "-", n), Mutate(seeds[i], random)), seed);
    }
  }
  size_t loaded = 0;
  for (const auto& [mutant, seed] : mutants) EXPECT_NO_THROW(loaded += RunEveryQuery(mutant, seed)) << mutant;
  // Both paths must be taken, or the test shows nothing.
  EXPECT_GT(loaded, mutants.size() / 10);
  EXPECT_LT(loaded, mutants.size() * 9 / 10);
}

TEST(Mutation, TfliteAndCircle) { QueryMutantsOf(TfliteSeeds()); }
TEST(Mutation, Containers) { QueryMutantsOf(ContainerSeeds()); }
TEST(Mutation, Ort) { QueryMutantsOf(OrtSeeds()); }
TEST(Mutation, Pte) { QueryMutantsOf(PteSeeds()); }
TEST(Mutation, Pt2) { QueryMutantsOf(Pt2Seeds()); }
TEST(Mutation, Onnx) { QueryMutantsOf(OnnxSeeds()); }
TEST(Mutation, Tensorflow) { QueryMutantsOf(TensorflowSeeds()); }

}  // namespace
}  // namespace oplens::test
