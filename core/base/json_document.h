#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/base/text.h"

namespace oplens {

inline constexpr size_t kMostDocumentBytes = 1 << 20;

// Parses JSON that a person wrote, such as a profile or a policy. Throws StatusError, with a phrase that can follow
// the file's name.
nlohmann::json ParseJsonDocument(string_view text);

}  // namespace oplens
