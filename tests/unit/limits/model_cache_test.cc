#include "server/models/model_cache.h"

#include <thread>

#include "server/models/memory_budget.h"
#include "tests/support/chain_model.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

TEST(ModelCache, ACancelledLoadStopsAndIsNotKept) {
  const Scratch scratch;
  const std::string model = scratch.Write("net.onnx", ChainOf("Abs"));
  ModelCache cache(Locator::Anywhere(), {});
  const auto once_it_has_begun = [&] { return cache.loads() > 0 ? absl::CancelledError("") : absl::OkStatus(); };
  EXPECT_TRUE(absl::IsCancelled(cache.Open(model, {}, once_it_has_begun).status()));
  EXPECT_EQ(cache.size(), 0);
}

TEST(ModelCache, CallsThatWaitForLoadsLeaveRoomForOthers) {
  const Scratch scratch;
  const std::string warm = scratch.Write("warm.onnx", ChainOf("Abs"));
  const std::string cold = scratch.Write("cold.onnx", ChainOf("Neg"));
  ModelCache cache(Locator::Anywhere(), {.waiting = 1});
  Must(cache.Open(warm, {}, NeverInterrupt));
  Must(cache.Open(cold, {}, [&] {
    EXPECT_TRUE(cache.Open(warm, {}, NeverInterrupt).ok());
    EXPECT_TRUE(Fails(cache.Open(cold + "2", {}, NeverInterrupt).status(), absl::StatusCode::kResourceExhausted,
                      "wait for a model"));
    return absl::OkStatus();
  }));
}

// A short soak without gRPC, so that ThreadSanitizer can follow it.
TEST(ModelCache, StaysRightWhileModelsAreEvictedAndRewritten) {
  constexpr int kModels = 6;
  constexpr size_t kBudget = 1 << 20;
  const Scratch scratch;
  const auto write = [&](int number) { return scratch.Write(absl::StrCat(number), ChainOf("Abs", 100 + number)); };
  for (int number = 0; number < kModels; ++number) write(number);
  ModelCache cache(Locator::Anywhere(), {.memory_bytes = kBudget});

  const auto ask = [&](int number) {
    const auto loaded = cache.Open(scratch.path() / absl::StrCat(number), {}, NeverInterrupt);
    if (!loaded.ok()) return number == 0;  // The one that is being rewritten.
    const Model& model = (*loaded)->model();
    const auto bulky = Must((*loaded)->Derived<std::vector<uint32_t>>(
        "", NeverInterrupt, [&] { return std::vector(kBudget / 2, model.node_count()); }));
    cache.StayInBudget();
    return bulky->back() == 100U + number && model.FindNode("v7").ok();
  };
  std::vector<std::jthread> callers(8);
  for (int first = 0; std::jthread& caller : callers) {
    caller = std::jthread([&, start = first++] {
      for (int i = start; i < start + 30; ++i) EXPECT_TRUE(ask(i % kModels));
    });
  }
  for (int i = 0; i < 20; ++i, std::this_thread::sleep_for(std::chrono::milliseconds(5))) write(0);
  callers.clear();
  EXPECT_GT(cache.memory().evictions(), 0) << "derived results should count";
}

}  // namespace
}  // namespace oplens::test
