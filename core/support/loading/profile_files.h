#pragma once

#include <memory>
#include <optional>

#include "core/base/embedded_file.h"
#include "core/support/facts/kernel_table.h"

// The files of profiles/, as they are written.
namespace oplens {

std::span<const EmbeddedFile> ProfileFiles();
std::optional<string_view> ProfileFile(string_view name);

// The table that these .jsonl files make up; null for none. Throws StatusError for any other name.
std::shared_ptr<const KernelTable> OpenKernelTable(std::span<const std::string> names);

}  // namespace oplens
