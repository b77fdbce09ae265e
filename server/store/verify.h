#pragma once

#include <filesystem>

#include "core/base/interrupt.h"
#include "core/base/text.h"

namespace oplens {

// Reads a stored model's files through. DATA_LOSS unless they have this digest, and agree with their record.
absl::Status VerifyModelFolder(const std::filesystem::path& folder, string_view digest, const Interrupt& interrupt);

}  // namespace oplens
