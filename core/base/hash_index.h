#pragma once

#include <absl/hash/hash.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace oplens {

// A hash table of ids whose keys are stored elsewhere, such as values by name. A slot is 8 bytes and keeps the hash,
// so a lookup reads a key only when it is almost surely the right one, and growing reads none. That makes it several
// times faster than a map from strings once a model's names outgrow the cache.
template <typename Id>
class HashIndex {
 public:
  explicit HashIndex(size_t expected = 0) : slots_(std::bit_ceil(expected + expected / 2 + 8)) {}

  template <typename Key>
  static uint32_t Hash(const Key& key) {
    return static_cast<uint32_t>(absl::Hash<Key>()(key));
  }

  // `matches(id)` tells whether that id's key is the one looked for.
  template <typename Matches>
  std::optional<Id> Find(uint32_t hash, Matches matches) const {
    const Slot& slot = slots_[Probe(hash, matches)];
    return slot.id == kEmpty ? std::nullopt : std::optional(Id{slot.id});
  }

  // Returns the id that the key already has, or else adds and returns `make()`.
  template <typename Matches, typename Make>
  Id FindOrAdd(uint32_t hash, Matches matches, Make make) {
    if (size_ >= slots_.size() / 4 * 3) Grow();
    Slot& slot = slots_[Probe(hash, matches)];
    if (slot.id == kEmpty) {
      slot = {hash, static_cast<uint32_t>(make())};
      ++size_;
    }
    return Id{slot.id};
  }

  // Starts fetching the slot of a lookup that will come soon.
  void Prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  size_t bytes() const { return slots_.size() * sizeof(Slot); }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;
  struct Slot {
    uint32_t hash = 0;
    uint32_t id = kEmpty;
  };

  template <typename Matches>
  size_t Probe(uint32_t hash, Matches matches) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at].id != kEmpty && !(slots_[at].hash == hash && matches(Id{slots_[at].id}))) at = (at + 1) & mask;
    return at;
  }

  void Grow() {
    std::vector<Slot> old(slots_.size() * 2);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.id != kEmpty) slots_[Probe(slot.hash, [](Id) { return false; })] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace oplens
