#pragma once

#include "server/models/model_cache.h"

// For answers that depend on more than one model.
namespace oplens {

// Stands for the model in the key of something cached with another.
inline const std::string& CacheKeyOf(const LoadedModel& loaded) { return loaded.cache_key(); }

}  // namespace oplens
