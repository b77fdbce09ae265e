#include "core/tensor/statistics.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <thread>

// The loops over all elements are compiled for wide vectors too, and picked at run time.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define OPLENS_VECTORISED [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define OPLENS_VECTORISED
#endif

namespace oplens {
namespace {

struct Totals {
  uint64_t zeros = 0;
  uint64_t nans = 0;
  uint64_t infinities = 0;
  double min = INFINITY;
  double max = -INFINITY;
  long double sum = 0;  // Wide enough for any sum of doubles.

  void Add(double number, uint64_t times) {
    if (!std::isfinite(number)) {
      (std::isnan(number) ? nans : infinities) += times;
      return;
    }
    if (number == 0) zeros += times;
    min = std::min(min, number);
    max = std::max(max, number);
    sum += static_cast<long double>(number) * static_cast<long double>(times);
  }

  void Merge(const Totals& other) {
    zeros += other.zeros;
    nans += other.nans;
    infinities += other.infinities;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    sum += other.sum;
  }
};

// Adds them all, unless their sum is not finite: then this adds none and returns false.
template <typename Real>
OPLENS_VECTORISED bool AddIfFinite(std::span<const Real> numbers, Totals& totals) {
  Real min = INFINITY;
  Real max = -INFINITY;
  double sum = 0;
  uint32_t zeros = 0;
  const Real* const data = numbers.data();
#pragma omp simd reduction(min : min) reduction(max : max) reduction(+ : sum, zeros)
  for (size_t i = 0; i < numbers.size(); ++i) {
    min = data[i] < min ? data[i] : min;
    max = data[i] > max ? data[i] : max;
    sum += data[i];
    zeros += data[i] == 0;
  }
  if (!std::isfinite(sum)) return false;
  totals.min = std::min<double>(totals.min, min);
  totals.max = std::max<double>(totals.max, max);
  totals.sum += sum;
  totals.zeros += zeros;
  return true;
}

class Histogram {
 public:
  // Halved, because the distance between two doubles may be more than a double holds.
  Histogram(double min, double max, uint32_t bins)
      : half_min_(min / 2), half_range_(max / 2 - min / 2), bins_(bins), counts_(kCopies * bins) {}

  void Add(double number, uint64_t times) {
    if (!std::isfinite(number)) return;
    // The file may have changed since its range was taken, so the bin is never trusted to be in range.
    counts_[static_cast<size_t>(std::clamp((number / 2 - half_min_) * (bins_ / half_range_), 0.0, bins_ - 1.0))] +=
        times;
  }

  template <typename Real>
  void AddFinite(std::span<const Real> numbers) {
    found_.resize(numbers.size());
    FindBins(numbers, half_min_, bins_ / half_range_, static_cast<int32_t>(bins_), found_.data());
    uint64_t* const counts = counts_.data();
#pragma GCC unroll 8
    for (const int32_t slot : found_) ++counts[slot];
  }

  void Merge(const Histogram& other) { std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus()); }

  std::vector<uint64_t> Finish() && {
    for (size_t slot = bins_; slot < counts_.size(); ++slot) counts_[slot % bins_] += counts_[slot];
    counts_.resize(bins_);
    return std::move(counts_);
  }

 private:
  // Neighbours count in different copies of the bins, so that one increment need not wait for the last.
  static constexpr int32_t kCopies = 8;

  template <typename Real>
  OPLENS_VECTORISED static void FindBins(std::span<const Real> numbers, double half_min, double scale, int32_t bins,
                                         int32_t* slots) {
    const Real* const data = numbers.data();
    const auto count = static_cast<int32_t>(numbers.size());
    const double last = bins - 1;
#pragma omp simd
    for (int32_t i = 0; i < count; ++i) {
      double bin = (data[i] * 0.5 - half_min) * scale;
      bin = bin > 0 ? bin : 0;
      bin = bin < last ? bin : last;
      slots[i] = static_cast<int32_t>(bin) + (i & (kCopies - 1)) * bins;
    }
  }

  double half_min_;
  double half_range_;
  uint32_t bins_;
  std::vector<uint64_t> counts_;
  std::vector<int32_t> found_;
};

// Scans the parts at once, each into a copy of `empty`, and merges those. `add_all` is the fast way, which returns
// false to leave a chunk to the plain one.
template <typename Target, typename AddAll>
Target ScanAll(std::vector<Tensor>& parts, const Target& empty, AddAll add_all) {
  const auto scan = [&](Tensor* part) {
    Target target = empty;
    const auto add = [&](auto numbers) {
      if (add_all(numbers, target)) return;
      for (const double number : numbers) target.Add(number, 1);
    };
    part->Scan({add, add, [&](double number, uint64_t times) { target.Add(number, times); }});
    return target;
  };
  std::vector<std::future<Target>> others;
  for (size_t i = 1; i < parts.size(); ++i) others.push_back(std::async(std::launch::async, scan, &parts[i]));
  Target all = scan(parts.data());
  for (std::future<Target>& other : others) all.Merge(other.get());
  return all;
}

}  // namespace

Statistics::Statistics(const Tensor& tensor, uint32_t bins) {
  constexpr uint32_t kMostThreads = 4;
  std::vector<Tensor> parts = tensor.Split(std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  const Totals totals =
      ScanAll(parts, Totals(), [](auto numbers, Totals& target) { return AddIfFinite(numbers, target); });
  zeros = totals.zeros;
  nans = totals.nans;
  infinities = totals.infinities;
  finite = tensor.count() - nans - infinities;
  if (finite == 0) return;
  min = totals.min;
  max = totals.max;
  mean = static_cast<double>(totals.sum / static_cast<long double>(finite));
  if (!std::isfinite(bins / (max / 2 - min / 2))) {
    histogram = {finite};
    return;
  }
  const bool all_finite = finite == tensor.count();
  const auto add_all = [&](auto numbers, Histogram& target) {
    if (all_finite) target.AddFinite(numbers);
    return all_finite;
  };
  histogram = ScanAll(parts, Histogram(min, max, bins), add_all).Finish();
}

}  // namespace oplens
