#include "core/base/settings_file.h"

#include <fstream>

namespace oplens {

absl::StatusOr<std::string> ReadSettingsFile(const std::string& path) {
  constexpr size_t kMostBytes = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char chunk[16 << 10]; text.size() <= kMostBytes && file.read(chunk, sizeof chunk).gcount() > 0;) {
    text.append(chunk, file.gcount());
  }
  if (text.size() > kMostBytes)
    return absl::InvalidArgumentError(absl::StrCat(path, ": larger than the limit of 1 MiB"));
  if (!file.eof()) return absl::NotFoundError(absl::StrCat(path, ": ", std::generic_category().message(errno)));
  if (text.empty()) return absl::InvalidArgumentError(absl::StrCat(path, ": the file is empty"));
  return text;
}

}  // namespace oplens
