#include "server/models/work_queue.h"

#include <sys/mman.h>

#include <latch>
#include <thread>

#include "server/models/limits.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

constexpr size_t kBlock = 24 << 20;

// Memory that the kernel counts at once, and takes back at once, whatever the allocator.
OnceCache::Value Block() {
  void* block = mmap(nullptr, kBlock, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  return {block, [](void* start) { munmap(start, kBlock); }};
}

absl::Status Ask(const Interrupt& interrupt) {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));  // Memory is not looked at twice in a row.
  return interrupt();
}

// There is room for two blocks and a half.
class Work : public testing::Test {
 protected:
  OnceCache::Value Cached(const std::string& key) {
    const auto make = [] { return absl::StatusOr<OnceCache::Value>(Block()); };
    return Must(cache_.Get(key, [](const void*) { return true; }, make, NeverInterrupt));
  }
  absl::Status Run(MemoryEstimate need, absl::FunctionRef<absl::Status(const Interrupt&)> work,
                   const Interrupt& interrupt = NeverInterrupt, size_t models_held = 0) {
    return queue_.Run({work, [&] { return need; }, [&] { return models_held; }}, interrupt);
  }

  OnceCache cache_{100};
  MemoryBudget memory_{kBlock * 5 / 2, cache_, [](const void*) { return kBlock; }};
  WorkQueue queue_{memory_, 100};
};

TEST_F(Work, EvictsTheLeastRecentlyUsedThatIsIdle) {
  const OnceCache::Value in_use = Cached("oldest");
  Cached("idle");
  Cached("newest");
  EXPECT_TRUE(memory_.MakeRoom());
  EXPECT_FALSE(cache_.Peek("idle"));
  EXPECT_TRUE(cache_.Peek("oldest") && cache_.Peek("newest"));
}

TEST_F(Work, OnlyLongWorkThatWouldNotFitWaitsAndItHeedsItsDeadline) {
  const MemoryEstimate large{2 * kBlock, true};
  const auto first = [&](const Interrupt& interrupt) {
    OPLENS_RETURN_IF_ERROR(interrupt());
    EXPECT_TRUE(Run({2 * kBlock, false}, Ask).ok());
    EXPECT_TRUE(Run({kBlock / 4, true}, Ask).ok());
    EXPECT_TRUE(Run(large, [](const Interrupt&) { return absl::OkStatus(); }).ok());
    int polls = 0;
    const auto deadline = [&] { return ++polls < 3 ? absl::OkStatus() : absl::DeadlineExceededError(""); };
    EXPECT_TRUE(absl::IsDeadlineExceeded(Run(large, Ask, deadline)));
    return absl::OkStatus();
  };
  EXPECT_TRUE(Run(large, first).ok());
}

TEST_F(Work, ThatCannotFitIsRefusedEvenIfItIgnoresTheError) {
  const absl::Status status = Run({kBlock, true}, [](const Interrupt& interrupt) {
    for (std::vector<OnceCache::Value> blocks; blocks.size() < 5 && Ask(interrupt).ok();) blocks.push_back(Block());
    return absl::OkStatus();
  });
  EXPECT_TRUE(Fails(status, absl::StatusCode::kResourceExhausted, "memory budget"));
}

TEST_F(Work, IsNotRefusedForWhatEarlierCallsLeftWithItsModel) {
  const auto bloated = [] {
    return absl::StatusOr<OnceCache::Value>(
        std::make_shared<std::array<OnceCache::Value, 2>>(std::array{Block(), Block()}));
  };
  Must(cache_.Get("model", [](const void*) { return true; }, bloated, NeverInterrupt));
  const auto work = [&](const Interrupt& interrupt) {
    const OnceCache::Value model = Cached("model");
    OPLENS_RETURN_IF_ERROR(Ask(interrupt));
    const OnceCache::Value result = Block();
    return Ask(interrupt);
  };
  EXPECT_TRUE(Run({kBlock, true}, work, NeverInterrupt, 1).ok());
}

TEST_F(Work, TwoThatDoNotFitTogetherTakeTurns) {
  std::latch both_started(2);
  std::latch both_hold_memory(2);
  std::atomic<int> starts = 0;
  const auto work = [&](const Interrupt& interrupt) {
    OPLENS_RETURN_IF_ERROR(interrupt());
    const bool is_first_try = ++starts <= 2;
    if (is_first_try) both_started.arrive_and_wait();
    const OnceCache::Value blocks[] = {Block(), Block()};
    if (is_first_try) both_hold_memory.arrive_and_wait();
    return Ask(interrupt);
  };
  std::jthread other([&] { EXPECT_TRUE(Run({kBlock, true}, work).ok()); });
  EXPECT_TRUE(Run({kBlock, true}, work).ok());
  other.join();
  EXPECT_EQ(starts, 3);
}

TEST(Quota, RefusesUntilAPlaceIsGivenBack) {
  Quota quota(1, "things");
  auto place = Must(quota.Take());
  EXPECT_TRUE(Fails(quota.Take().status(), absl::StatusCode::kResourceExhausted, "limit of 1 things"));
  place.reset();
  EXPECT_TRUE(quota.Take().ok());
}

}  // namespace
}  // namespace oplens::test
