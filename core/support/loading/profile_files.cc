#include "core/support/loading/profile_files.h"

#include "core/base/status.h"

namespace oplens {

std::optional<string_view> ProfileFile(string_view name) {
  const auto file = std::ranges::find(ProfileFiles(), name, &EmbeddedFile::name);
  return file == ProfileFiles().end() ? std::nullopt : std::optional(file->contents);
}

std::shared_ptr<const KernelTable> OpenKernelTable(std::span<const std::string> names) {
  std::vector<string_view> files;
  for (const std::string& name : names) {
    const std::optional<string_view> lines = ProfileFile(name);
    if (!lines || !name.ends_with(".jsonl")) ThrowMalformed("no built-in kernel table \"", name, "\"");
    // Only the last mention of a file counts, so that repeating its name costs nothing.
    std::erase_if(files, [&](string_view file) { return file.data() == lines->data(); });
    files.push_back(*lines);
  }
  return files.empty() ? nullptr : std::make_shared<KernelTable>(files);
}

}  // namespace oplens
