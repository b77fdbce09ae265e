#include "core/base/stable_hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace oplens {

uint64_t StableHashOf(string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace oplens
