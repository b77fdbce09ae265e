#pragma once

#include "core/support/support.h"

namespace oplens {

inline string_view VerdictWord(Verdict verdict) {
  return verdict == Verdict::kSupported ? "supported" : verdict == Verdict::kUnsupported ? "unsupported" : "unknown";
}

}  // namespace oplens
