#pragma once

#include "server/models/model_cache.h"

// For answers that depend on more than one model.
namespace oplens {

// For page tokens: like each version, it is the same on every server. Combining with 0 first changes nothing.
inline uint64_t CombineVersions(uint64_t first, uint64_t second) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return first * kOddMultiplier + second;
}

// Stands for the model in the key of something cached with another. Its version would not do: that leaves out side
// files, and two files of one size that were written in one tick of the clock share it.
std::string CacheKeyOf(const LoadedModel& loaded);

}  // namespace oplens
