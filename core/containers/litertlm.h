#pragma once

#include <vector>

#include "core/containers/member.h"

namespace oplens {

inline constexpr string_view kLitertlmMagic = "LITERTLM";

// The TFLite models among a LiteRT-LM bundle's sections, each named for its `model_type`. Throws StatusError.
std::vector<ContainerMember> ListLitertlm(const File& file);

}  // namespace oplens
