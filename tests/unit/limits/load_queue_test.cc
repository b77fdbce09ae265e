#include "server/models/load_queue.h"

#include <sys/mman.h>

#include <latch>
#include <thread>

#include "server/models/limits.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

using Result = absl::StatusOr<OnceCache::Value>;
constexpr size_t kLarge = 1 << 30;
constexpr size_t kBlock = 24 << 20;

// Memory that the kernel counts at once, and takes back at once, whatever the allocator.
OnceCache::Value Block() {
  void* block = mmap(nullptr, kBlock, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  return {block, [](void* start) { munmap(start, kBlock); }};
}

Result Nothing(const Interrupt&) { return nullptr; }

// There is room for two blocks and a half.
class Loads : public testing::Test {
 protected:
  OnceCache::Value Cached(const std::string& key) {
    return Must(cache_.Get(key, [](const void*) { return true; }, [] { return Result(Block()); }, NeverInterrupt));
  }

  OnceCache cache_{100};
  MemoryBudget memory_{kBlock * 5 / 2, cache_, [](const void*) { return kBlock; }};
};

TEST_F(Loads, EvictsTheLeastRecentlyUsedThatIsIdle) {
  const OnceCache::Value in_use = Cached("oldest");
  Cached("idle");
  Cached("newest");
  EXPECT_TRUE(memory_.MakeRoom());
  EXPECT_FALSE(cache_.Peek("idle"));
  EXPECT_TRUE(cache_.Peek("oldest") && cache_.Peek("newest"));
}

TEST_F(Loads, ASmallFileDoesNotWaitForLargeOnesAndAWaiterHeedsItsDeadline) {
  LoadQueue queue(1, memory_);
  Must(queue.Run(kLarge, NeverInterrupt, [&](const Interrupt&) {
    EXPECT_TRUE(queue.Run(1, NeverInterrupt, Nothing).ok());
    int polls = 0;
    const auto deadline = [&] { return ++polls < 3 ? absl::OkStatus() : absl::DeadlineExceededError(""); };
    EXPECT_TRUE(absl::IsDeadlineExceeded(queue.Run(kLarge, deadline, Nothing).status()));
    return Result(nullptr);
  }));
}

TEST_F(Loads, OneThatCannotFitIsRefused) {
  LoadQueue queue(1, memory_);
  const Result result = queue.Run(kLarge, NeverInterrupt, [](const Interrupt& check) -> Result {
    for (std::vector<OnceCache::Value> blocks; blocks.size() < 5; blocks.push_back(Block())) {
      OPLENS_RETURN_IF_ERROR(check());
    }
    return nullptr;
  });
  EXPECT_TRUE(Fails(result.status(), absl::StatusCode::kResourceExhausted, "memory budget"));
}

TEST_F(Loads, TwoThatDoNotFitTogetherTakeTurns) {
  LoadQueue queue(2, memory_);
  std::latch both_hold_memory(2);
  std::atomic<int> starts = 0;
  std::atomic<bool> one_gave_way = false;
  const auto load = [&](const Interrupt& check) -> Result {
    const bool is_first_try = ++starts <= 2;
    while (starts < 2) std::this_thread::yield();
    const OnceCache::Value blocks[] = {Block(), Block()};
    if (is_first_try) both_hold_memory.arrive_and_wait();
    const absl::Status status = check();
    if (!status.ok()) one_gave_way = true;
    return status.ok() ? Result(nullptr) : status;
  };
  std::jthread other([&] { EXPECT_TRUE(queue.Run(kLarge, NeverInterrupt, load).ok()); });
  EXPECT_TRUE(queue.Run(kLarge, NeverInterrupt, load).ok());
  other.join();
  EXPECT_TRUE(one_gave_way);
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
