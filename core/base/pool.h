#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

namespace oplens {

// Ids are `enum class X : uint32_t {}`: indices that do not convert to one another.
template <typename Id>
constexpr uint32_t Index(Id id) {
  return static_cast<uint32_t>(id);
}

// The ids from `first` up to, but not including, `last`.
template <typename Id>
constexpr auto IdRange(uint32_t first, uint32_t last) {
  return std::views::iota(first, last) | std::views::transform([](uint32_t index) { return Id{index}; });
}

// A run in a pool of T.
template <typename T>
struct Slice {
  uint32_t first = 0;
  uint32_t count = 0;
};

// Pool's slow path: raises `capacity` to at least `needed` items, and returns the block, which may have moved.
void* GrowPool(void* block, size_t item_bytes, size_t needed, uint32_t& capacity, uint32_t& allocated);

// An array that grows with realloc, which remaps a large block where std::vector would copy it, so
// each page is touched once and memory never doubles.
template <typename T>
class Pool {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Pool() = default;
  Pool(Pool&& other) noexcept
      : items_(std::exchange(other.items_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)),
        allocated_(std::exchange(other.allocated_, 0)) {}
  Pool(const Pool& other) { AddAll(other.all()); }
  Pool& operator=(Pool other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(allocated_, other.allocated_);
    return *this;
  }
  ~Pool() { std::free(items_); }

  uint32_t size() const { return size_; }
  size_t bytes() const { return size_t{size_} * sizeof(T); }
  const T* data() const { return items_; }
  std::span<const T> all() const { return {items_, size_}; }
  const T& operator[](uint32_t index) const { return items_[index]; }
  T& operator[](uint32_t index) { return items_[index]; }
  std::span<const T> operator[](Slice<T> run) const { return {items_ + run.first, run.count}; }
  std::span<T> operator[](Slice<T> run) { return {items_ + run.first, run.count}; }

  uint32_t Add(T item) {
    if (size_ == capacity_) Grow(1);
    items_[size_] = item;
    return size_++;
  }

  void Truncate(uint32_t size) { size_ = std::min(size_, size); }

  // `items` may be a run of this pool.
  Slice<T> AddAll(std::span<const T> items) {
    if (items.size() > capacity_ - size_) {
      const bool own = !std::less<>()(items.data(), items_) && std::less<>()(items.data(), items_ + size_);
      const size_t offset = own ? items.data() - items_ : 0;
      Grow(items.size());
      if (own) items = {items_ + offset, items.size()};
    }
    std::copy_n(items.data(), items.size(), items_ + size_);
    const auto count = static_cast<uint32_t>(items.size());
    return {std::exchange(size_, size_ + count), count};
  }

 private:
  void Grow(size_t extra) {
    items_ = static_cast<T*>(GrowPool(items_, sizeof(T), size_ + extra, capacity_, allocated_));
  }

  T* items_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;  // What can be added without calling Grow.
  uint32_t allocated_ = 0;
};

}  // namespace oplens
